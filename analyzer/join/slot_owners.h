#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/device_facts.h"
#include "model/source_facts.h"

namespace kernlint {

// A variable that lives in a slot, with those of the slot's accesses that are its own.
struct SlotOwner {
  const DeviceVariable* variable = nullptr;
  std::vector<const SlotAccess*> accesses;
};

// Finds the variable behind each slot of a frame, from its size and from the lines that touch it.
class OwnerFinder {
 public:
  OwnerFinder(const SourceFacts& source, const DeviceFacts& device);

  // For each slot, its owners with the largest first; none where no variable fits, or where several fit equally.
  [[nodiscard]] std::vector<std::vector<SlotOwner>> find(const SourceKernel* kernel,
                                                         const std::vector<const FrameSlot*>& slots) const;

  // The variables of a kernel, and of the functions that it calls, which could be in local memory.
  [[nodiscard]] std::vector<const DeviceVariable*> variables_of(const SourceKernel& kernel) const;

  [[nodiscard]] bool in_library(const std::string& file) const;
  [[nodiscard]] bool only_library_touches(const FrameSlot& slot) const;

 private:
  using Instantiations = std::map<Location, std::vector<const SourceFunction*>>;

  [[nodiscard]] Instantiations reached_from(const SourceKernel* kernel) const;
  [[nodiscard]] std::vector<const DeviceVariable*> candidates(const FrameSlot& slot,
                                                              const Instantiations& reached) const;

  const SourceFacts& source_;
  std::vector<std::string> library_folders_;
  Instantiations all_;
  std::map<std::pair<std::string, int>, std::vector<Location>> functions_on_line_;
};

// How well a use explains an access; 0 where it cannot be the same statement.
int agreement(const VariableUse& use, const SlotAccess& access);

// From this on, they are on one line and of one kind.
inline constexpr int firm_agreement = 5;

}  // namespace kernlint
