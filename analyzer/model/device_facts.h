#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/location.h"
#include "model/occupancy.h"

namespace kernlint {

// One kernel as ptxas or nvlink reported it, with the functions that it calls counted in.
struct CompiledKernel {
  std::string symbol;
  std::string architecture;  // empty in the oldest logs
  Location where;            // from line information, where there is any
  KernelResources resources;
  std::int64_t stack_bytes = 0;  // also the 'lmem' of old logs
  std::int64_t spill_store_bytes = 0;
  std::int64_t spill_load_bytes = 0;
  std::optional<int> max_threads;  // from its launch bounds
  std::optional<int> min_blocks;
  bool uses_tensor_cores = false;
  bool final_figures = true;  // false where a device link can still change them
};

struct DeviceFacts {
  std::string architecture;
  std::vector<CompiledKernel> kernels;
  std::vector<std::string> problems;  // why facts are missing or not final
};

}  // namespace kernlint
