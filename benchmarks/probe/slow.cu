// The work is only known at run time, so nothing but a profile can show that this launch nears a watchdog's limit.
#include <cstdlib>

__global__ void settle(float* data, long steps) {
  float value = data[threadIdx.x];
  for (long step = 0; step < steps; ++step) value = value * 0.999f + 0.5f;
  data[threadIdx.x] = value;
}

int main(int count, char** words) {
  const long steps = count > 1 ? std::atol(words[1]) : 1100000000;
  const int threads = count > 2 ? std::atoi(words[2]) : 64;
  float* data;
  cudaMalloc(&data, 4096);
  settle<<<1, threads>>>(data, 1000);
  settle<<<1, threads>>>(data, steps);
  return cudaDeviceSynchronize();
}
