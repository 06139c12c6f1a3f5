#pragma once

#include <cstdint>
#include <string_view>

#include "model/card.h"
#include "model/occupancy.h"

namespace kernlint {

// Assumes that dynamic shared memory is opted in. A block that cannot run gives 0 blocks.
Occupancy compute_occupancy(const Architecture& architecture, const KernelResources& resources, std::int64_t threads,
                            std::int64_t dynamic_shared_bytes);

// The largest block that the kernel's registers allow.
int largest_block(const Architecture& architecture, const KernelResources& resources);

// As in reports: "shared-memory".
std::string_view limiter_name(Limiter limiter);

}  // namespace kernlint
