// What the examples share: a status check, a timer and a checksum.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Drives a loop: `while (stopwatch.another_run()) { launch; }` prints the time of the fastest run when it ends.
class Stopwatch {
 public:
  explicit Stopwatch(int runs = 6) : runs_(runs) {
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }

  bool another_run() {
    if (started_ > 0) finish_run();
    if (started_++ == runs_) {
      std::printf("milliseconds: %.4f\n", fastest_);
      return false;
    }
    check(cudaEventRecord(start_));
    return true;
  }

 private:
  void finish_run() {
    float milliseconds = 0;
    check(cudaEventRecord(stop_));
    check(cudaEventSynchronize(stop_));
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    if (started_ == 1 || milliseconds < fastest_) fastest_ = milliseconds;
  }

  int runs_;
  int started_ = 0;
  float fastest_ = 0;
  cudaEvent_t start_{};
  cudaEvent_t stop_{};
};

// Shows that both versions of an example compute the same.
inline void print_checksum(const void* device_data, std::size_t bytes) {
  auto* words = static_cast<unsigned*>(std::malloc(bytes));
  check(cudaMemcpy(words, device_data, bytes, cudaMemcpyDeviceToHost));
  unsigned sum = 0;
  for (std::size_t i = 0; i < bytes / sizeof(unsigned); ++i) sum = sum * 1000003u + words[i] % 65521u;
  std::printf("checksum: %08x\n", sum);
  std::free(words);
}

// The exit status of an example that is about a right answer, not about speed.
template <class Value>
int expect_on_device(const Value* device_value, Value expected) {
  Value found{};
  check(cudaMemcpy(&found, device_value, sizeof(Value), cudaMemcpyDeviceToHost));
  std::puts(found == expected ? "right answer" : "wrong answer");
  return found == expected ? 0 : 1;
}
