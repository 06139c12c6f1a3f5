#pragma once

#include <array>
#include <cstdint>

#include "device/timing/values.h"
#include "device/timing/work.h"

namespace kernlint::timing {

// Prices a warp's memory accesses from the addresses of its lanes.
class RequestCounter {
 public:
  RequestCounter(const Code& code, const Setup& setup);

  // Adds one access to `work`, and returns the cycles that it adds to the instruction's latency.
  double count(const Op& op, const WarpValue& address, Mask lanes, bool certain, Work& work);

  // The iterations before a sample were skipped, so what they left in the cache is unknown.
  void forget() { ++epoch_; }

 private:
  struct Addresses;
  struct CachedSector {
    std::uint64_t sector = 0;
    std::uint64_t epoch = 0;
  };

  double count_shared(const Op& op, const Addresses& addresses, Work& work) const;
  void count_sectors(const Op& op, const Addresses& addresses, Traffic& traffic);

  const Code& code_;
  unsigned varying_indices_ = 0;
  std::array<CachedSector, 509> cached_{};
  std::uint64_t epoch_ = 1;
};

// Takes off a loop's traffic what the caches keep from one iteration for the next. `first` is its first iteration.
void reuse_across_iterations(Work& loop, const Work& first, double iterations, const Code& code, const Setup& setup);

}  // namespace kernlint::timing
