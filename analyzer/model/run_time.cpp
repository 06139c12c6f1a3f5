#include "model/run_time.h"

#include <algorithm>
#include <iterator>

namespace kernlint {

std::optional<double> Growth::size_at(double seconds) const {
  const auto above = std::ranges::find_if(samples, [&](const GrowthSample& at) { return at.seconds > seconds; });
  if (above == samples.end()) return std::nullopt;
  if (above == samples.begin()) return 0;
  const GrowthSample& below = *std::prev(above);
  return below.size + (above->size - below.size) * (seconds - below.seconds) / (above->seconds - below.seconds);
}

}  // namespace kernlint
