#pragma once

#include <optional>

namespace kernlint {

// How long one launch takes on one card, in seconds.
struct RunTime {
  std::optional<double> at_least;
  std::optional<double> estimate;
};

}  // namespace kernlint
