#include <cstdlib>

#include "histogram.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "this file is parsed for an architecture that the project does not build"
#endif

__managed__ float scale = 2;

__global__ void stream(const float* in, float* out) { __stcs(out + threadIdx.x, scale * __ldcs(in + threadIdx.x)); }

cudaError_t run(const float* in, float* out, int* keys, int rows) {
  stream<<<4096, dim3(TILE, TILE)>>>(in, out);
  stream<<<4096, 40>>>(in, out);
  stream<<<4096, 2048>>>(in, out);  // NOLINT(kernlint-invalid-launch)
  stream<<<dim3(1, rows), max(TILE, 256)>>>(in, out);
  histogram<TILE><<<4096, 256>>>(keys, keys);
  return cudaGetLastError();
}

float read_back() {
  float* data = nullptr;
  cudaMalloc(&data, 100ULL << 30);
  return data[0];
}
