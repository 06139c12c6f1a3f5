// Usage: scenarios NAME
// Each scenario is one way for a program to make a profiler's life hard. A line that ends in "site: NAME" must be
// found in that scenario's profile.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

__global__ void add_one(int* data) { atomicAdd(data, 1); }

__global__ void add_two(int* data) { atomicAdd(data, 2); }

__global__ void stop() { __trap(); }

__global__ void never_launched(int* data) { *data = 0; }

// Gives up after a few seconds, so that a profiler that holds the host back shows as a wrong result.
__global__ void wait_for_host(volatile int* flag, int* data) {
  const long start = clock64();
  while (*flag == 0 && clock64() - start < 6000000000L) {
  }
  *data += *flag;
}

__global__ void lopsided(int* data, int steps) {
  if (threadIdx.x >= 32) return;
  float value = data[1];
  for (int step = 0; step < steps; ++step) value = value * 0.999f + 0.5f;
  data[1] = value < 0;
}

__global__ void histogram(int* data) {
  int bins[64] = {};
  for (int item = 0; item < 256; ++item) ++bins[(item * 7 + data[1] + threadIdx.x) % 64];
  atomicAdd(data, bins[data[1] % 64]);
}

static int* data;

static void graph() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_one<<<4, 32, 0, stream>>>(data);  // site: graph
  add_two<<<8, 64, 0, stream>>>(data);  // site: graph
  cudaGraph_t captured;
  cudaStreamEndCapture(stream, &captured);
  void* arguments[] = {&data};
  const cudaKernelNodeParams added{reinterpret_cast<void*>(add_two), dim3(5), dim3(96), 0, arguments};
  cudaGraphNode_t node;
  cudaGraphAddKernelNode(&node, captured, nullptr, 0, &added);  // site: graph
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, captured, 0);
  for (int replay = 0; replay < 100; ++replay) cudaGraphLaunch(executable, stream);
}

static void driver() {
  cudaFunction_t function;
  cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(add_one));
  void* arguments[] = {&data};
  cuLaunchKernel(function, 3, 1, 1, 96, 1, 1, 0, nullptr, arguments, nullptr);    // site: driver
  cuLaunchKernel(function, 3, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr);  // site: driver
}

static void some_work() {
  for (int launch = 0; launch < 1000; ++launch) add_one<<<2, 32>>>(data);  // site: killed; site: quits; site: forks
  cudaDeviceSynchronize();
}

static void killed() {
  some_work();
  std::raise(SIGKILL);
}

static void quits() {
  some_work();
  _exit(0);
}

static void forks() {
  some_work();
  if (fork() == 0) std::exit(0);
  if (fork() == 0) execl("/proc/self/exe", "scenarios", "driver", nullptr);
  while (wait(nullptr) > 0) {
  }
}

static void hurries() {
  lopsided<<<4096, 1024>>>(data, 200000);  // site: hurries
  std::exit(0);
}

static void resets() {
  add_one<<<1, 32>>>(data);  // site: resets
  cudaDeviceReset();
  cudaMalloc(&data, 1 << 20);
  cudaMemset(data, 0, 1 << 20);
  add_two<<<7, 32>>>(data);  // site: resets
}

static void faults() {
  add_one<<<1, 32>>>(data);
  stop<<<1, 1>>>();  // site: faults; site: blocks
  cudaDeviceSynchronize();
  add_two<<<1, 32>>>(data);
}

// The variable is read when CUDA starts, so the program has to start again.
static void blocks() {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  execl("/proc/self/exe", "scenarios", "faults", nullptr);
}

static void memory() {
  void* block;
  cudaMalloc(&block, 255 << 20);
  cudaFree(block);
  cudaMalloc(&block, 64 << 20);
  cudaMalloc(&block, size_t{1} << 42);
  cudaGetLastError();
  add_one<<<1, 32>>>(data);  // site: memory
}

static void shapes() {
  for (int blocks = 1; blocks <= 3000; ++blocks) add_one<<<blocks, 32>>>(data);  // site: shapes
}

static void counted() {
  int* flag;
  cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped);
  *flag = 0;
  add_one<<<1, 32>>>(data);
  wait_for_host<<<1, 1>>>(flag, data);  // site: counted
  *static_cast<volatile int*>(flag) = 1000;
  lopsided<<<4096, 1024>>>(data, 20000);  // site: counted
  histogram<<<1056, 256>>>(data);         // site: counted
  some_work();
  std::thread beside(some_work);
  for (int blocks = 1; blocks <= 4; ++blocks) add_two<<<blocks, 32>>>(data);
  beside.join();
  graph();
}

int main(int count, char** words) {
  const std::map<std::string, void (*)()> scenarios{{"graph", graph},   {"hurries", hurries}, {"blocks", blocks},
                                                    {"driver", driver}, {"killed", killed},   {"quits", quits},
                                                    {"forks", forks},   {"resets", resets},   {"faults", faults},
                                                    {"memory", memory}, {"shapes", shapes},   {"counted", counted}};
  if (count != 2 || scenarios.count(words[1]) == 0) return 2;
  cudaMalloc(&data, 1 << 20);
  cudaMemset(data, 0, 1 << 20);
  scenarios.at(words[1])();
  cudaDeviceSynchronize();
  int result = 0;
  const cudaError_t status = cudaMemcpy(&result, data, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%s: %d, %s\n", words[1], result, cudaGetErrorName(status));
}
