#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// Names the stack of one thread, exactly, without unwinding it each time.
//
// Unwinding finds the place on the stack of each return address. When the thread comes back with the same stack
// pointer, and each of those places still holds the same address, it has come by the same calls.
class HostStacks {
 public:
  HostStacks() = default;
  ~HostStacks();
  HostStacks(const HostStacks&) = delete;
  HostStacks& operator=(const HostStacks&) = delete;

  // The id of the caller's stack, less the frames of the probe and of CUDA's own libraries.
  [[gnu::noinline]] Number identify(Tally& tally);

  [[nodiscard]] std::size_t unwindings() const { return unwindings_; }

  struct ReturnSlot {
    const std::uintptr_t* place;
    std::uintptr_t address;
  };

 private:
  struct Known {
    Number id = 0;
    std::vector<ReturnSlot> slots;  // innermost first
  };

  Number learn(Tally& tally, const std::uintptr_t* anchor);
  void forget();

  std::unordered_map<const std::uintptr_t*, std::vector<Known>> known_;
  std::size_t slots_ = 0;
  std::size_t unwindings_ = 0;
};

}  // namespace kernlint::probe
