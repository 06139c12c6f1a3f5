// Flawed (watchdog-risk): the search is one long launch that nothing can stop, even once the key is found.
#include "../example.cuh"

using Key = unsigned long long;

constexpr int keys_per_thread = 1 << 16;
constexpr int blocks = 1 << 17;

__host__ __device__ Key scramble(Key key) {
  key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ull;
  return (key ^ key >> 27) * 0x94d049bb133111ebull;
}

__global__ void search(Key wanted, Key* found) {
  const Key first = (Key(blockIdx.x) * blockDim.x + threadIdx.x) * keys_per_thread;
  for (int k = 0; k < keys_per_thread; ++k) {
    if (scramble(first + k) == wanted) *found = first + k;
  }
}

int main() {
  const Key wanted = scramble(Key(blocks) * 256 * keys_per_thread / 4);  // a quarter of the way in
  Key* found;
  check(cudaMalloc(&found, sizeof(Key)));
  Stopwatch stopwatch(1);
  while (stopwatch.another_run()) {
    search<<<blocks, 256>>>(wanted, found);
    check(cudaGetLastError());
  }
  print_checksum(found, sizeof(Key));
}
