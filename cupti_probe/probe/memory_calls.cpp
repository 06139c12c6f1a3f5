#include <algorithm>
#include <cstddef>
#include <limits>

#include "cupti_probe/probe/calls.h"

namespace kernlint::probe {
namespace {

// Addresses never have this bit, so it keeps the handles of cuMemCreate apart from them.
constexpr std::uint64_t handle_flag = std::uint64_t{1} << 63;

Number bounded(std::size_t bytes) {
  return static_cast<Number>(std::min<std::size_t>(bytes, std::numeric_limits<Number>::max()));
}

// Returns whether the call is over and succeeded.
bool allocated(const Call& call, std::size_t bytes) {
  if (call.entering()) return false;
  if (call.error() == 0) return true;
  check_for_fault(call);
  if (call.error() == CUDA_ERROR_OUT_OF_MEMORY) {
    call.session.memory.fail(bounded(bytes), call.device(), call.stack(), call.error());
    call.session.publisher.write_news();
  }
  return false;
}

// The parameters of all the plain allocators begin alike.
void on_allocate(const Call& call) {
  const auto& given = call.parameters<cuMemAlloc_v2_params>();
  if (!allocated(call, given.bytesize) || given.dptr == nullptr) return;
  call.session.memory.allocate(*given.dptr, bounded(given.bytesize), call.device(), call.data.context);
}

void on_allocate_pitched(const Call& call) {
  const auto& given = call.parameters<cuMemAllocPitch_v2_params>();
  if (!allocated(call, given.WidthInBytes * given.Height) || given.dptr == nullptr || given.pPitch == nullptr) return;
  call.session.memory.allocate(*given.dptr, bounded(*given.pPitch * given.Height), call.device(), call.data.context);
}

void on_create(const Call& call) {
  const auto& given = call.parameters<cuMemCreate_params>();
  if (!allocated(call, given.size) || given.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
  call.session.memory.allocate(*given.handle | handle_flag, bounded(given.size), given.prop->location.id, nullptr);
}

// On entry, since another thread can be given the same address before this one is back.
void on_free(const Call& call) {
  if (call.entering()) return call.session.memory.release(call.parameters<cuMemFree_v2_params>().dptr);
  check_for_fault(call);
}

void on_release(const Call& call) {
  if (call.entering()) call.session.memory.release(call.parameters<cuMemRelease_params>().handle | handle_flag);
}

constexpr auto handlers = std::to_array<CallHandler>({
    {"cuMemAlloc_v2", on_allocate},
    {"cuMemAllocManaged", on_allocate},
    {"cuMemAllocAsync", on_allocate},
    {"cuMemAllocFromPoolAsync", on_allocate},
    {"cuMemAllocPitch_v2", on_allocate_pitched},
    {"cuMemCreate", on_create},
    {"cuMemFree_v2", on_free},
    {"cuMemFreeAsync", on_free},
    {"cuMemRelease", on_release},
});

}  // namespace

std::span<const CallHandler> memory_handlers() { return handlers; }

}  // namespace kernlint::probe
