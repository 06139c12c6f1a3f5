#pragma once

template <int Bins>
__global__ void histogram(const int* keys, int* out) {
  int counts[Bins] = {};
  for (int i = 0; i < 1000; ++i) counts[keys[i] % Bins]++;
  out[threadIdx.x] = counts[keys[threadIdx.x] % Bins];
}
