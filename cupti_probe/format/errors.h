#pragma once

#include <string>

#include "cupti_probe/format/records.h"

namespace kernlint::recording {

// The runtime and the driver give the same numbers to the same errors.
inline constexpr Number launch_timeout_error = 702;

// "cudaErrorLaunchTimeout (702)".
std::string error_name(Number error);

// A running kernel caused it, and every later call in the context returns it.
bool breaks_context(Number error);

}  // namespace kernlint::recording
