#pragma once

#include <algorithm>

#include "hardware/occupancy.h"
#include "model/device_facts.h"

namespace kernlint {

// The highest occupancy of any block size that the kernel's launch bounds allow.
inline double best_occupancy_of(const Architecture& architecture, const CompiledKernel& kernel) {
  double best = 0;
  int threads = std::min(kernel.max_threads.value_or(architecture.threads_per_block), architecture.threads_per_block);
  for (; threads > 0 && best < 1; threads -= warp_size) {
    best = std::max(best, compute_occupancy(architecture, kernel.resources, threads, 0).ratio);
  }
  return best;
}

}  // namespace kernlint
