#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/card.h"

namespace kernlint {

// What profiles recorded of one launch site, kernel and shape on one card.
struct Measurement {
  Card card;  // where it ran, which need not be the card being judged
  bool on_target = false;
  std::int64_t count = 0;
  std::int64_t failed = 0;
  std::optional<double> mean_seconds;
  std::optional<double> max_seconds;
  std::optional<double> achieved_occupancy;
  double gpu_time_share = 0;  // of all kernel time in the profiles
  bool timed_out = false;
  std::string error;  // of the failed launches
};

}  // namespace kernlint
