#pragma once

namespace kernlint {

// How a kernel's addresses depend on thread and block indices.
struct IndexFacts {};

}  // namespace kernlint
