#pragma once

#include "device/timing/warp.h"

namespace kernlint::timing {

// The work of the whole grid, from samples of its blocks and of their warps.
Work count_grid(Warp& warp);

}  // namespace kernlint::timing
