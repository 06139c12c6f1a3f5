#pragma once

// A stand-in for the driver and CUPTI together, so that the real probe can be run without a GPU. Its kernels end at
// once, and take the time that their launch names.

#include <cstddef>
#include <cstdint>

namespace fake_cuda {

// Loads the library that CUDA_INJECTION64_PATH names, as cuInit does.
void start();

// A block of over 1,024 threads is refused.
int launch(const char* symbol, unsigned blocks, unsigned threads, std::uint64_t nanoseconds = 1000);

// Through cuLaunchKernelEx, with blocks of 32 threads.
void launch_clusters(const char* symbol, unsigned blocks, unsigned blocks_in_cluster);

// The kernel never ends, and the next wait returns the error.
void launch_fatal(const char* symbol, int error);

int wait();

// Over 1 GiB fails.
std::uint64_t allocate(std::size_t bytes);
void release(std::uint64_t address);

// Returns a graph of one node.
std::uint64_t capture(const char* symbol);
void launch_graph(std::uint64_t graph, const char* symbol);

}  // namespace fake_cuda
