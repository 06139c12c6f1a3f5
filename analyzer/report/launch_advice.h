#pragma once

#include <string>
#include <vector>

#include "hardware/adviser.h"

namespace kernlint {

std::string advice_text(const LaunchAdvice& advice, bool with_charts);

// Every answer is in "answers". A lone one's fields also stand at the top.
std::string advice_json(const std::vector<LaunchAdvice>& answers);

// Occupancy against block size, registers and shared memory, each with the other two as they are.
std::string occupancy_charts(const LaunchAdvice& advice);

}  // namespace kernlint
