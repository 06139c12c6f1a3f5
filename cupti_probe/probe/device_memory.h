#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// Follows the program's own device allocations, for their peak and their failures.
class DeviceMemory {
 public:
  explicit DeviceMemory(Tally& tally) : tally_(tally) {}

  void allocate(std::uint64_t handle, Number bytes, Number device, const void* context);
  void release(std::uint64_t handle);
  void release_context(const void* context);
  void fail(Number bytes, Number device, Number stack, Number error);

  // Hands the peaks that have risen to the tally.
  void report_peaks();

 private:
  struct Allocation {
    Number bytes;
    Number device;
    const void* context;
  };
  struct Usage {
    Number bytes = 0;
    Number peak = 0;
    Number reported = 0;
  };

  Tally& tally_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Allocation> live_;
  std::map<Number, Usage> devices_;
  std::map<std::tuple<Number, Number, Number>, std::pair<Number, recording::FailedAllocation>> failures_;
};

}  // namespace kernlint::probe
