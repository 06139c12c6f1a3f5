// Flawed (local-memory): registers cannot be indexed, so an array with a run-time index is kept in local memory, which
// is as far away as global memory.
#include "../example.cuh"

constexpr int faces = 32;
constexpr int block = 128;

// Each thread rolls a die many times, and keeps the count of the face that came up most.
__global__ void most_frequent(int* result, int rolls) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int counts[faces] = {};
  unsigned random = i;
  for (int roll = 0; roll < rolls; ++roll) {
    random = random * 1664525u + 1013904223u;
    ++counts[random >> 27];
  }
  int most = 0;
  for (int face = 0; face < faces; ++face) most = max(most, counts[face]);
  result[i] = most;
}

int main() {
  constexpr int count = 1 << 20;
  int* result;
  check(cudaMalloc(&result, count * sizeof(int)));
  Stopwatch stopwatch;
  while (stopwatch.another_run()) {
    most_frequent<<<count / block, block>>>(result, 1000);
    check(cudaGetLastError());
  }
  print_checksum(result, count * sizeof(int));
}
