// args: --device h200 --watchdog 2
// judge: watchdog-risk
// The second trial of the run-time model: launches written after it was last changed, timed on an H200 by
// benchmarks/timing/measure.py. "missed" marks a time that the estimate is not within a factor of two of.
#include <cstdint>

__device__ size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ size_t thread_count() { return size_t(gridDim.x) * blockDim.x; }
__device__ uint64_t rotate(uint64_t x, int bits) { return (x << bits) | (x >> (64 - bits)); }

__global__ void fill(uint32_t* keys, float* reals, size_t count) {
  for (size_t i = thread_index(); i < count; i += thread_count()) {
    const uint64_t x = rotate(i * 0xda942042e4dd58b5ull, 29) * 0x2545f4914f6cdd1dull;
    keys[i] = x >> 32;
    reals[i] = (x >> 41) / 8388608.0f;
  }
}

__global__ void sip_rounds(uint64_t* out, int rounds) {
  uint64_t a = thread_index(), b = 11, c = 12, d = 13;
  for (int round = 0; round < rounds; ++round) {
    a += b, c += d, b = rotate(b, 13) ^ a, d = rotate(d, 16) ^ c, a = rotate(a, 32);
    c += b, a += d, b = rotate(b, 17) ^ c, d = rotate(d, 21) ^ a, c = rotate(c, 32);
  }
  out[thread_index()] = a ^ b ^ c ^ d;
}

__global__ void tiny_cipher(uint2* blocks, uint32_t key, int passes) {
  uint2 v = blocks[thread_index()];
  for (int pass = 0; pass < passes; ++pass) {
    for (uint32_t round = 0, sum = pass; round < 32; ++round) {
      sum += 0x9e3779b9u;
      v.x += ((v.y << 4) + key) ^ (v.y + sum) ^ ((v.y >> 5) + 2 * key);
      v.y += ((v.x << 4) + 3 * key) ^ (v.x + sum) ^ ((v.x >> 5) + 5 * key);
    }
  }
  blocks[thread_index()] = v;
}

__global__ void hamming(const uint32_t* keys, int* nearest, int count) {
  const uint32_t mine = keys[thread_index()];
  int best = 32;
  for (int i = 0; i < count; ++i) best = min(best, __popc(mine ^ keys[i] ^ i));
  nearest[thread_index()] = best;
}

__global__ void orbits(double* out, int steps) {
  double x = 1 + 1e-7 * thread_index(), y = 0, vx = 0, vy = 1;
  for (int step = 0; step < steps; ++step) {
    const double square = x * x + y * y, pull = 1e-3 / (square * sqrt(square));
    vx -= pull * x, vy -= pull * y, x += 1e-3 * vx, y += 1e-3 * vy;
  }
  out[thread_index()] = x + y;
}

__global__ void legendre(double* out, int degree) {
  const double x = thread_index() / double(thread_count());
  double before = 1, now = x;
  for (int n = 1; n < degree; ++n) {
    const double next = ((2 * n + 1) * x * now - n * before) / (n + 1);
    before = now, now = next;
  }
  out[thread_index()] = now;
}

__global__ void matrix_vector(const double* matrix, const double* vector, double* out, int columns) {
  const size_t row = thread_index() / 32;
  double sum = 0;
  for (int column = threadIdx.x % 32; column < columns; column += 32) sum += matrix[row * columns + column] * vector[column];
  for (int reach = 16; reach > 0; reach /= 2) sum += __shfl_xor_sync(~0u, sum, reach);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

__global__ void fourier(const float* signal, float2* out, int length) {
  const float frequency = thread_index() * 1e-6f;
  float2 sum = {0, 0};
  for (int t = 0; t < length; ++t) {
    float sine, cosine;
    sincosf(frequency * t, &sine, &cosine);
    sum.x += signal[t] * cosine, sum.y -= signal[t] * sine;
  }
  out[thread_index()] = sum;
}

__global__ void log_sums(const float* in, double* out, int terms) {
  double sum = in[thread_index()];
  for (int i = 0; i < terms; ++i) sum = log1p(exp(-sum)) + 0.5 * atan(sum + i);
  out[thread_index()] = sum;
}

__global__ void random_walks(float* out, int steps) {
  uint32_t state = thread_index() * 2654435761u + 1;
  float price = 1;
  for (int step = 0; step < steps; ++step) {
    const float u = (((state = state * 1664525u + 1013904223u) >> 8) + 1) / 16777217.0f;
    const float v = ((state = state * 1664525u + 1013904223u) >> 8) / 16777216.0f;
    price *= __expf(1e-3f * sqrtf(-2 * __logf(u)) * __cosf(6.2831853f * v));
  }
  out[thread_index()] = price;
}

__global__ void tiled_bodies(const float4* bodies, float4* out, int count) {
  __shared__ float4 tile[128];
  const float4 me = bodies[thread_index()];
  float4 pull = {};
  for (int start = 0; start < count; start += 128) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 128; ++j) {
      const float dx = tile[j].x - me.x, dy = tile[j].y - me.y, dz = tile[j].z - me.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f), s = tile[j].w * inverse * inverse * inverse;
      pull.x += s * dx, pull.y += s * dy, pull.z += s * dz;
    }
    __syncthreads();
  }
  out[thread_index()] = pull;
}

__global__ void shortest_paths(float* distances, int n, int repeats) {
  __shared__ float tile[32][33];
  const size_t at = size_t(blockIdx.y * 32 + threadIdx.y) * n + blockIdx.x * 32 + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = distances[at];
  for (int k = 0; k < 32 * repeats; ++k) {
    __syncthreads();
    const float via = tile[threadIdx.y][k % 32] + tile[k % 32][threadIdx.x];
    __syncthreads();
    tile[threadIdx.y][threadIdx.x] = fminf(tile[threadIdx.y][threadIdx.x], via);
  }
  distances[at] = tile[threadIdx.y][threadIdx.x];
}

__global__ void heat_in_tiles(float* rod, int steps) {
  __shared__ float cells[2][258];
  cells[0][threadIdx.x + 1] = rod[thread_index()];
  if (threadIdx.x < 4) cells[threadIdx.x / 2][threadIdx.x % 2 * 257] = 0;
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    const float* old = cells[step & 1] + threadIdx.x;
    cells[~step & 1][threadIdx.x + 1] = 0.25f * old[0] + 0.5f * old[1] + 0.25f * old[2];
  }
  rod[thread_index()] = cells[steps & 1][threadIdx.x + 1];
}

__global__ void sobel(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (x >= n - 1 || y >= n - 1) return;
  const float* p = in + size_t(y) * n + x;
  const float across = p[1 - n] + 2 * p[1] + p[1 + n] - p[-1 - n] - 2 * p[-1] - p[n - 1];
  const float down = p[n - 1] + 2 * p[n] + p[n + 1] - p[-1 - n] - 2 * p[-n] - p[1 - n];
  out[size_t(y) * n + x] = sqrtf(across * across + down * down);
}

__global__ void wave_step(const float* now, float* next, int n) {
  const size_t i = (size_t(blockIdx.z + 2) * n + blockIdx.y + 2) * n + blockIdx.x * blockDim.x + threadIdx.x;
  float sum = -7.5f * now[i];
  for (int reach = 1; reach <= 2; ++reach) {
    const size_t row = size_t(reach) * n, plane = row * n;
    sum += (now[i - reach] + now[i + reach] + now[i - row] + now[i + row] + now[i - plane] + now[i + plane]) / reach;
  }
  next[i] = 2 * now[i] - next[i] + 0.1f * sum;
}

__global__ void bilateral(const float* in, float* out, int n, int radius) {
  const size_t i = size_t(blockIdx.y * blockDim.y + threadIdx.y + radius) * n + blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0, weights = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = 0; dx <= 2 * radius; ++dx) {
      const float value = in[i + dy * n + dx], weight = __expf(-fabsf(value - in[i]) - 0.01f * dy * dy);
      sum += weight * value, weights += weight;
    }
  }
  out[i] = sum / weights;
}

__global__ void bloom_insert(const uint32_t* keys, unsigned* bits, uint32_t words) {
  uint32_t hash = keys[thread_index()];
  for (int probe = 0; probe < 4; ++probe) {
    hash = hash * 0x01000193u + 0x811c9dc5u;
    atomicOr(&bits[(hash >> 5) % words], 1u << (hash & 31));
  }
}

__global__ void column_totals(const float* in, float* totals, int rows, int columns) {
  for (int row = blockIdx.x; row < rows; row += gridDim.x)
    for (int column = threadIdx.x; column < columns; column += blockDim.x)
      atomicAdd(&totals[column], in[size_t(row) * columns + column]);
}

__global__ void weighted_bins(const uint32_t* keys, const float* weights, float* bins, size_t count) {
  __shared__ float local[512];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (size_t i = thread_index(); i < count; i += thread_count()) atomicAdd(&local[keys[i] >> 23], weights[i]);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__global__ void serial_modular(uint32_t* out, uint32_t modulus, int count) {
  uint32_t before = 0, now = 1;
  for (int i = 0; i < count; ++i) {
    const uint32_t next = (before + now) % modulus;
    before = now, now = next;
  }
  *out = now;
}

__global__ void serial_pendulum(float* out, int steps) {
  float angle = 1, speed = 0;
  for (int step = 0; step < steps; ++step) speed -= 1e-3f * sinf(angle), angle += 1e-3f * speed;
  *out = angle;
}

__global__ void serial_smoothing(const float* in, float* out, int count) {
  float level = 0;
  for (int i = 0; i < count; ++i) out[i] = level = 0.9f * level + 0.1f * in[i];
}

int main() {
  const size_t count = size_t(1) << 30;
  uint32_t* keys;
  float *in, *out;
  cudaMalloc(&keys, count * 4);
  cudaMalloc(&in, count * 4);
  cudaMalloc(&out, count * 4);
  fill<<<4096, 256>>>(keys, in, count);
  sip_rounds<<<2048, 256>>>((uint64_t*)out, 100000);  // seconds: 0.0663
  tiny_cipher<<<8192, 128>>>((uint2*)out, 0x1234567, 3000);  // seconds: 0.0409
  hamming<<<2048, 256>>>(keys, (int*)out, 500000);  // seconds: 0.0692
  orbits<<<1024, 128>>>((double*)out, 200000);  // seconds: 0.064
  legendre<<<4096, 256>>>((double*)out, 30000);  // seconds: 0.0347
  matrix_vector<<<4096, 256>>>((double*)in, (double*)keys, (double*)out, 16384);  // seconds: 0.000995
  fourier<<<2048, 256>>>(in, (float2*)out, 65536);  // seconds: 0.0498
  log_sums<<<2048, 256>>>(in, (double*)out, 10000);  // seconds: 0.0355
  random_walks<<<4096, 256>>>(out, 50000);  // seconds: 0.0877
  tiled_bodies<<<2048, 128>>>((float4*)in, (float4*)out, 262144);  // seconds: 0.0484
  shortest_paths<<<dim3(128, 128), dim3(32, 32)>>>(out, 4096, 50);  // seconds: 0.0153
  heat_in_tiles<<<4096, 256>>>(out, 50000);  // seconds: 0.0294
  sobel<<<dim3(1024, 4096), dim3(32, 8)>>>(in, out, 32768);  // seconds: 0.00415
  wave_step<<<dim3(4, 1020, 1019), 256>>>(in, out, 1024);  // seconds: 0.0051
  bilateral<<<dim3(256, 1000), dim3(32, 8)>>>(in, out, 8192, 10);  // seconds: 0.0128
  bloom_insert<<<262144, 256>>>(keys, (unsigned*)out, 100000007);  // seconds: 0.015
  column_totals<<<1024, 256>>>(in, out, 500000, 2048);  // seconds: 0.00672
  weighted_bins<<<528, 512>>>(keys, in, out, count);  // seconds: 0.0034
  serial_modular<<<1, 1>>>((uint32_t*)out, 1000000007, 5000000);  // seconds: 0.164
  serial_pendulum<<<1, 1>>>(out, 3000000);  // seconds: 0.152
  serial_smoothing<<<1, 1>>>(in, out, 5000000);  // seconds: 0.237
  cudaDeviceSynchronize();
}
