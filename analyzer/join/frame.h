#pragma once

#include "join/slot_owners.h"
#include "model/device_facts.h"
#include "model/source_facts.h"
#include "model/stack_frame.h"

namespace kernlint {

// Accounts for each byte of a kernel's stack. `source` is null where the kernel's source is unknown.
StackFrame explain_frame(const SourceKernel* source, const CompiledKernel& kernel, const OwnerFinder& finder);

}  // namespace kernlint
