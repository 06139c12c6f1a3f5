// args: --device h100
// judge: host-pointer-on-device
#include <array>
#include <cstdlib>
#include <vector>

__global__ void add(const float* from, float* to) { to[threadIdx.x] += from[threadIdx.x]; }

static float table[256];
__managed__ float shared_table[256];

static void run(const float* from, float* to) { add<<<1, 256>>>(from, to); }  // expect: host-pointer-on-device

void from_the_host(float* to, const std::vector<float>& values) {
  const std::array<float, 256> local{};
  add<<<1, 256>>>(local.data(), to);  // expect: host-pointer-on-device
  add<<<1, 256>>>(table, to);         // expect: host-pointer-on-device
  add<<<1, 256>>>(&values[1], to);    // expect: host-pointer-on-device
  run(to, to);
  run(static_cast<float*>(std::calloc(256, sizeof(float))), to);
}

void reachable_from_the_device(const float* unknown, float* to) {
  add<<<1, 256>>>(unknown, to);
  add<<<1, 256>>>(shared_table, to);
  float* data = static_cast<float*>(std::malloc(1024));
  std::free(data);
  cudaHostAlloc(&data, 1024, cudaHostAllocMapped);
  add<<<1, 256>>>(data, to);
}
