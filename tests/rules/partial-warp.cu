// args: --device h100
// judge: partial-warp
__global__ void touch(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] += 1.0f; }

void run(float* data, int count, int threads) {
  touch<<<count, 1>>>(data);                    // expect: partial-warp
  touch<<<count, 16>>>(data);                   // expect: partial-warp
  touch<<<(count + 32) / 33, 33>>>(data);       // expect: partial-warp
  touch<<<dim3(64, 64), dim3(10, 10)>>>(data);  // expect: partial-warp

  touch<<<count, dim3(8, 4)>>>(data);  // warps run across rows
  touch<<<count, 250>>>(data);
  touch<<<count, 1000>>>(data);
  touch<<<count, threads>>>(data);
  touch<<<1, 1>>>(data);
  touch<<<1, 100>>>(data);
  touch<<<4, 4>>>(data);  // too small to matter
  touch<<<count, 0>>>(data);
}
