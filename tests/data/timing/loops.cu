// Each kernel's work is naps of the longest length, so its estimate counts them. `naps` is the number that its
// longest thread takes.
__device__ void nap() { __nanosleep(1000000); }

__global__ void up(int n) {
  for (int i = 0; i < n; ++i) nap();
}

__global__ void down_by_seven(long n) {
  for (long i = n; i >= -70; i -= 7) nap();
}

__global__ void until_equal(unsigned n) {
  unsigned i = 4000000000u;
  do nap();
  while (++i != n);
}

__global__ void wrapping(unsigned n) {
  for (unsigned i = n - 1; i < n; --i) nap();
}

__global__ void narrow(int n) {
  for (short i = 0; i < n; i += 3) nap();
}

__global__ void by_pointer(const float* data, int n) {
  for (const float* at = data; at != data + n; ++at) nap();
}

__global__ void by_real(int n) {
  for (double x = 0; x < n; x += 0.125) nap();
}

__global__ void to_the_root(long n) {
  for (long i = 1; i * i <= n; ++i) nap();
}

__global__ void meeting(int n) {
  for (int low = 0, high = n; low < high; low += 3, high -= 2) nap();
}

__global__ void two_tests(int n, int m) {
  for (int i = 0; i < n; ++i) {
    nap();
    if (2 * i >= m) break;
  }
}

__global__ void box(int a, int b, int c) {
  for (int i = 0; i < a; ++i)
    for (int j = 0; j < b; ++j)
      for (int k = 0; k < c; ++k) nap();
}

__global__ void triangle(int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j) nap();
}

__global__ void pyramid(int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j)
      for (int k = 0; k < j; ++k) nap();
}

__global__ void grid_stride(size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) nap();
}

__global__ void halving(long n) {
  for (long half = n / 2; half > 0; half /= 2) nap();
}

__global__ void doubling_rows(int n) {
  for (int width = 1; width < n; width *= 2)
    for (int i = 0; i < width; ++i) nap();
}

__global__ void counted_doubling(int levels) {
  long width = 1;
  for (int level = 0; level < levels; ++level, width *= 3)
    for (long i = 0; i < width; ++i) nap();
}

__global__ void second_half(int n) {
  for (int i = 0; i < n; ++i) {
    if (i < n / 2) continue;
    nap();
  }
}

__device__ __noinline__ int naps_of(int n) {
  for (int i = 0; i < n; ++i) nap();
  return 2 * n;
}

__global__ void calling(int n) { naps_of(naps_of(n)); }

__global__ void one_thread(int n) {
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  for (int i = 0; i < n; ++i) nap();
}

__global__ void by_lane(int n) {
  for (int i = 0; i < n * threadIdx.x; ++i) nap();
}

__global__ void by_mode(int mode, int n) {
  switch (mode) {
    case 0:
      naps_of(n);
      break;
    case 1:
      naps_of(10 * n);
      break;
    case 2:
      nap();
      break;
    default:
      naps_of(1000 * n);
  }
}

struct Options {
  float rate;
  int outer;
  short inner;
};

__device__ __noinline__ void follow(const Options& options) {
  for (int i = 0; i < options.outer; ++i) naps_of(options.inner);
}

__global__ void by_struct(Options options) { follow(options); }

void run(const float* data) {
  up<<<1, 1>>>(2000000001);                // naps: 2000000001
  up<<<1, 1>>>(3);                         // naps: 3
  down_by_seven<<<1, 1>>>(7000000000000);  // naps: 1000000000000
  until_equal<<<1, 1>>>(5);                // naps: 294967296
  wrapping<<<1, 1>>>(100000);              // naps: 100000
  narrow<<<1, 1>>>(30000);                 // naps: 10000
  by_pointer<<<1, 1>>>(data, 50000);       // naps: 50000
  by_real<<<1, 1>>>(100000);               // naps: 800000
  to_the_root<<<1, 1>>>(1000000000000);    // naps: 1000000
  meeting<<<1, 1>>>(500000);               // naps: 100000
  two_tests<<<1, 1>>>(1000000, 5000);      // naps: 2501
  box<<<1, 1>>>(1001, 2002, 3003);         // naps: 6018018006
  triangle<<<1, 1>>>(100000);              // naps: 5000000000
  pyramid<<<1, 1>>>(3000);                 // naps: 4500000000
  grid_stride<<<100, 64>>>(64000000);      // naps: 10000
  halving<<<1, 1>>>(1099511627776);        // naps: 40
  doubling_rows<<<1, 1>>>(1048576);        // naps: 1048575
  counted_doubling<<<1, 1>>>(20);          // naps: 1743392200
  second_half<<<1, 1>>>(1000000);          // naps: 500000
  calling<<<1, 1>>>(1000);                 // naps: 3000
  one_thread<<<100000, 256>>>(7000);       // naps: 7000
  by_lane<<<1, 64>>>(1000);                // naps: 63000
  by_mode<<<1, 1>>>(1, 500);               // naps: 5000
  by_struct<<<1, 1>>>({0.5f, 20, 9000});   // naps: 180000
}
