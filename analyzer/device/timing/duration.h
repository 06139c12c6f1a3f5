#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "device/timing/code.h"
#include "device/timing/setup.h"
#include "device/timing/warp.h"

namespace kernlint::timing {

// The time of the work that could be counted, in seconds.
struct Duration {
  double at_least = 0;
  double estimate = 0;
  double unavoidable = 0;
  double spread = 0;
  double footprint_bytes = 0;
  std::string_view bottleneck;
  Id heaviest_loop = none;
  Observations observed;
  std::int64_t effort = 0;
};

// None when it would take many times `effort` ops.
std::optional<Duration> time_launch(const Code& code, const Setup& setup, std::int64_t effort);

}  // namespace kernlint::timing
