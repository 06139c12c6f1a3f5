// args: --device h100
// judge: local-memory

// The closure holds two references, and so has the size of the array.
__global__ void shuffle_tiles(int* out, const int* in, int tiles) {
  auto shuffle = [&](int tile) {
    int order[4] = {in[tile], 2, 1, 3};  // expect: local-memory name=order bytes=16 cause=dynamic-index
    order[in[tile + 1] % 4] += 1;
    out[tile] = order[threadIdx.x % 4];
  };
  for (int tile = 0; tile < tiles; ++tile) {
    shuffle(tile);
  }
}
