// args: --device h100
// judge: unsynchronized-timing
#include <chrono>
#include <ctime>

__global__ void touch(float* data) { data[threadIdx.x] += 1.0f; }

using Clock = std::chrono::high_resolution_clock;
void finish_frame();

long synchronised_too_late(float* data) {
  const auto start = Clock::now();
  touch<<<4096, 256>>>(data);  // expect: unsynchronized-timing
  cudaGetLastError();
  const auto stop = Clock::now();
  cudaDeviceSynchronize();
  return std::chrono::duration_cast<std::chrono::microseconds>(stop - start).count();
}

double only_the_last_is_missed(float* data) {
  const std::time_t start = std::time(nullptr);
  touch<<<4096, 256>>>(data);
  cudaDeviceSynchronize();
  touch<<<4096, 256>>>(data);  // expect: unsynchronized-timing
  return std::difftime(std::time(nullptr), start);
}

long in_each_round(float* data, int rounds, bool wait) {
  const auto start = Clock::now();
  for (int i = 0; i < rounds; ++i) {
    touch<<<4096, 256>>>(data);
    if (wait) cudaDeviceSynchronize();
  }
  return (Clock::now() - start).count();
}

long out_of_sight(float* data) {
  const auto start = Clock::now();
  touch<<<4096, 256>>>(data);
  finish_frame();
  return (Clock::now() - start).count();
}

struct Timer {
  void start() { began = std::clock(); }
  long stop() const { return std::clock() - began; }
  std::clock_t began = 0;
};

long the_cost_of_the_call(float* data, Timer& launch_calls, Timer& kernels) {
  launch_calls.start();
  touch<<<4096, 256>>>(data);
  const long call = launch_calls.stop();
  kernels.start();
  touch<<<4096, 256>>>(data);  // expect: unsynchronized-timing
  return call + kernels.stop();
}

void as_seeds(float* data, long* seeds) {
  seeds[0] = std::clock();
  touch<<<4096, 256>>>(data);
  seeds[1] = std::clock();
}
