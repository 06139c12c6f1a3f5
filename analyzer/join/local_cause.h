#pragma once

#include "join/slot_owners.h"
#include "model/device_facts.h"
#include "model/stack_frame.h"

namespace kernlint {

// Why a slot's owner is in local memory. The compiled code says what happens to it; the source says where and how.
LocalVariable explain_variable(const SlotOwner& owner, const FrameSlot& slot, const CompiledKernel& kernel,
                               const OwnerFinder& finder);

// What the compiled code alone says of a slot, placed at one of the project's lines that touch it.
LocalVariable explain_unnamed(const FrameSlot& slot, const CompiledKernel& kernel, const OwnerFinder& finder);

// For a build log, which shows no accesses: the cause that the source alone gives.
LocalVariable explain_from_source(const DeviceVariable& variable);

}  // namespace kernlint
