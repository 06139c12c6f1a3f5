// Flawed (unbounded-stack): the depth of the recursion is unknown to the compiler, so the stack may be too small, and
// every level pays for a call.
#include "../example.cuh"

__device__ unsigned power(unsigned base, unsigned exponent) {
  if (exponent == 0) return 1;
  const unsigned half = power(base, exponent / 2);
  return half * half * (exponent % 2 == 1 ? base : 1);
}

__global__ void powers(unsigned* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  result[i] = power(2 * i + 1, i % 4096);
}

int main() {
  constexpr int count = 1 << 24;
  unsigned* result;
  check(cudaMalloc(&result, count * sizeof(unsigned)));
  Stopwatch stopwatch;
  while (stopwatch.another_run()) {
    powers<<<count / 256, 256>>>(result);
    check(cudaGetLastError());
  }
  print_checksum(result, count * sizeof(unsigned));
}
