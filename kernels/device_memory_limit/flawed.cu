// Flawed (device-memory-limit): all 256 frames of 1 GiB are allocated at once. Device memory does not overflow into
// system RAM: the allocation fails.
#include "../example.cuh"

constexpr size_t pixels = size_t(1) << 28;
constexpr int frames = 256;

__global__ void paint(int* frame, int shade) { frame[size_t(blockIdx.x) * blockDim.x + threadIdx.x] = shade; }

int main() {
  int* film;
  check(cudaMalloc(&film, frames * pixels * sizeof(int)));
  for (int shade = 0; shade < frames; ++shade) {
    paint<<<pixels / 256, 256>>>(film + shade * pixels, shade);
    check(cudaGetLastError());
  }
  return expect_on_device(film + (frames - 1) * pixels, frames - 1);
}
