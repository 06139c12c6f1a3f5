#pragma once

#include <string_view>

namespace kernlint {

// RunTime::bottleneck of a kernel that mostly waits on a clock or sleeps.
inline constexpr std::string_view waiting_bottleneck = "waiting on the clock";

// The text of RunTime::host_wait for a loop that not even the host can end.
inline constexpr std::string_view never_ends = "nothing can end this loop";

}  // namespace kernlint
