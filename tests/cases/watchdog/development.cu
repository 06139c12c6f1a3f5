// args: --device h100 --watchdog 2
// judge: watchdog-risk
// Launches that the run-time model was developed against, timed on an H100 SXM by benchmarks/timing/measure.py.
#include <cstdint>

__device__ size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ size_t thread_count() { return size_t(gridDim.x) * blockDim.x; }
__device__ uint32_t rotate(uint32_t x, int bits) { return (x << bits) | (x >> (32 - bits)); }

__device__ uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x85ebca6bu;
  x = (x ^ (x >> 13)) * 0xc2b2ae35u;
  return x ^ (x >> 16);
}

__global__ void fill(uint32_t* keys, float* reals, size_t count) {
  for (size_t i = thread_index(); i < count; i += thread_count()) {
    keys[i] = mix(i + 1);
    reals[i] = (keys[i] >> 8) / 16777216.0f;
  }
}

__global__ void quarter_rounds(uint32_t* out, int rounds) {
  uint32_t a = thread_index(), b = 1, c = 2, d = 3;
  for (int round = 0; round < rounds; ++round) {
    a += b, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
    a += b, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
  }
  out[thread_index()] = a ^ b ^ c ^ d;
}

__global__ void split_mix(uint64_t* out, int rounds) {
  uint64_t x = thread_index();
  for (int round = 0; round < rounds; ++round) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebull + round;
  }
  out[thread_index()] = x;
}

__global__ void power_modulo(uint64_t* out, uint64_t modulus, int rounds) {
  uint64_t x = thread_index() + 100000;
  for (int round = 0; round < rounds; ++round) x = (x * x + 1) % modulus;
  out[thread_index()] = x;
}

__global__ void integrate(double* out, long steps) {
  double sum = 0;
  for (long i = thread_index(); i < steps; i += thread_count()) {
    const double x = (i + 0.5) / steps;
    sum += 4.0 / (1.0 + x * x);
  }
  out[thread_index()] = sum;
}

__global__ void waves(const float* in, float* out, int steps) {
  float x = in[thread_index()];
  for (int i = 0; i < steps; ++i) x = sinf(x) + expf(-x * x);
  out[thread_index()] = x;
}

__global__ void waves64(const float* in, double* out, int steps) {
  double x = in[thread_index()];
  for (int i = 0; i < steps; ++i) x = cos(x) + log(2.0 + x) + sqrt(x * x + 1.0) * 0.1;
  out[thread_index()] = x;
}

__global__ void fast_waves(float* out, int steps) {
  float x = threadIdx.x;
  for (int i = 0; i < steps; ++i) x = __sinf(x) + __cosf(x);
  out[thread_index()] = x;
}

__global__ void tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float left[32][32], right[32][32];
  const int row = blockIdx.y * 32 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < n; start += 32) {
    left[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void transpose(const float* in, float* out, int n) {
  const size_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

__global__ void five_point(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const size_t i = size_t(y) * width + x;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

__global__ void box_blur(const float* in, float* out, int size, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += in[min(max(y + dy, 0), size - 1) * size + min(max(x + dx, 0), size - 1)];
  out[y * size + x] = sum;
}

__global__ void total(const float* in, float* sum, size_t count) {
  for (size_t i = thread_index(); i < count; i += thread_count()) atomicAdd(sum, in[i]);
}

__global__ void count_up(unsigned* counter, int rounds) {
  for (int i = 0; i < rounds; ++i) atomicAdd(counter, 1u);
}

__global__ void histogram(const uint32_t* keys, unsigned* bins, size_t count) {
  for (size_t i = thread_index(); i < count; i += thread_count()) atomicAdd(&bins[keys[i] % 1024], 1u);
}

__global__ void shared_histogram(const uint32_t* keys, unsigned* bins, size_t count) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (size_t i = thread_index(); i < count; i += thread_count()) atomicAdd(&local[keys[i] & 255], 1u);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__global__ void gather(const uint32_t* keys, const float* table, float* out, uint32_t mask) {
  out[thread_index()] = table[keys[thread_index()] & mask];
}

__global__ void tree_sum(const float* in, float* out) {
  __shared__ float part[256];
  part[threadIdx.x] = in[thread_index()];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half >>= 1) {
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

__global__ void row_sums(const float* in, float* out, int width) {
  float sum = 0;
  for (int x = 0; x < width; ++x) sum += in[thread_index() * width + x];
  out[thread_index()] = sum;
}

__global__ void passes(float* data, size_t count, int rounds) {
  for (int round = 0; round < rounds; ++round)
    for (size_t i = thread_index(); i < count; i += thread_count()) data[i] = data[i] * 0.5f + round;
}

__global__ void serial_sum(const float* in, float* out, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += in[i];
  *out = sum;
}

__global__ void serial_prefix(const float* in, float* out, int count) {
  for (int i = 1; i < count; ++i) out[i] = out[i - 1] + in[i];
}

__global__ void serial_random(uint32_t* out, int count) {
  uint32_t x = *out | 1;
  for (int i = 0; i < count; ++i) x ^= x << 13, x ^= x >> 17, x ^= x << 5;
  *out = x;
}

__global__ void pairs(const float* in, float* out, int count) {
  const int i = thread_index();
  if (i >= count) return;
  float sum = 0;
  for (int j = i + 1; j < count; ++j) sum += fabsf(in[i] - in[j]);
  out[i] = sum;
}

__global__ void escape(int* out, int size, int most) {
  const int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
  const float cx = 3.0f * px / size - 2.0f, cy = 3.0f * py / size - 1.5f;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < most && x * x + y * y < 4.0f; ++steps) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy, x = next;
  }
  out[py * size + px] = steps;
}

struct Schedule {
  float rate;
  int outer;
  short inner;
};

__device__ __noinline__ float relax(float x, const Schedule& schedule) {
  for (int i = schedule.inner; i > 0; i -= 3) x = x * schedule.rate + 1.0f / (x + 2.0f);
  return x;
}

__global__ void anneal(float* out, Schedule schedule) {
  float x = threadIdx.x;
  for (int i = 0; i < schedule.outer; ++i) x = relax(x, schedule);
  out[thread_index()] = x;
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {}
}

__global__ void doze(int naps) {
  for (int i = 0; i < naps; ++i) __nanosleep(100000);
}

int main() {
  const size_t count = size_t(1) << 30;
  uint32_t* keys;
  float *in, *out;
  cudaMalloc(&keys, count * 4);
  cudaMalloc(&in, count * 4);
  cudaMalloc(&out, count * 4);
  fill<<<4096, 256>>>(keys, in, count);  // seconds: 0.00298
  quarter_rounds<<<4096, 256>>>((uint32_t*)out, 100000);  // seconds: 0.0544
  split_mix<<<4096, 256>>>((uint64_t*)out, 50000);  // seconds: 0.0432
  power_modulo<<<2048, 128>>>((uint64_t*)out, 4294967291ull, 20000);  // seconds: 0.0209
  integrate<<<2048, 256>>>((double*)out, 20000000000);  // seconds: 0.0369
  waves<<<4096, 256>>>(in, out, 20000);  // seconds: 0.0277
  waves64<<<4096, 256>>>(in, (double*)out, 3000);  // seconds: 0.0182
  fast_waves<<<4096, 256>>>(out, 50000);  // seconds: 0.0272
  tiled<<<dim3(256, 256), dim3(32, 32)>>>(in, in + count / 2, out, 8192);  // seconds: 0.12
  transpose<<<dim3(1024, 4096), dim3(32, 8)>>>(in, out, 32768);  // seconds: 0.0225
  five_point<<<dim3(2048, 2048), dim3(16, 16)>>>(in, out, 32768, 32768);  // seconds: 0.00429
  box_blur<<<dim3(256, 1024), dim3(32, 8)>>>(in, out, 8192, 15);  // seconds: 0.0208
  total<<<1024, 256>>>(in, out, 1 << 25);  // seconds: 0.0589
  count_up<<<1024, 256>>>((unsigned*)out, 2000);  // seconds: 0.012
  histogram<<<1024, 256>>>(keys, (unsigned*)out, count / 4);  // seconds: 0.0227
  shared_histogram<<<1024, 256>>>(keys, (unsigned*)out, count);  // seconds: 0.00188
  gather<<<count / 1024, 256>>>(keys, in, out, count - 1);  // seconds: 0.00947
  tree_sum<<<count / 256, 256>>>(in, out);  // seconds: 0.00477
  row_sums<<<256, 256>>>(in, out, 16000);  // seconds: 0.00417
  passes<<<1056, 256>>>(out, count / 4, 50);  // seconds: 0.0477
  serial_sum<<<1, 1>>>(in, out, 20000000);  // seconds: 0.494
  serial_prefix<<<1, 1>>>(in, out, 2000000);  // seconds: 0.0764
  serial_random<<<1, 1>>>((uint32_t*)out, 10000000);  // seconds: 0.149
  pairs<<<4096, 256>>>(in, out, 500000);  // seconds: 0.0245
  escape<<<dim3(256, 256), dim3(16, 16)>>>((int*)out, 4096, 50000);  // seconds: 0.052
  anneal<<<2048, 256>>>(out, Schedule{0.5f, 20, 9000});  // seconds: 0.0141
  spin<<<2000, 1024>>>(20000000);  // seconds: 0.0809
  doze<<<1, 32>>>(1000);  // seconds: 0.131
  cudaDeviceSynchronize();
}
