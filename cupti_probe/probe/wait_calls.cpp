#include "cupti_probe/format/errors.h"
#include "cupti_probe/probe/calls.h"

namespace kernlint::probe {
namespace {

void on_wait(const Call& call) {
  if (call.entering()) {
    call.thread.wait_started = Publisher::Clock::now();
    return;
  }
  if (call.error() != 0) {
    check_for_fault(call);
    return;
  }
  if (call.session.counters) call.session.counters->collect();
  call.session.publisher.after_wait(Publisher::Clock::now() - call.thread.wait_started);
}

void on_wait_for_device(const Call& call) {
  if (!call.entering() && call.error() == 0) call.session.times.note_idle(call.device(), call.data.correlationId);
  on_wait(call);
}

// What is known of a context's kernels goes with it.
void on_context_end(const Call& call) {
  if (!call.entering()) return;
  if (call.session.counters) call.session.counters->release();
  call.session.publisher.after_wait(Publisher::Clock::duration::max());
}

constexpr auto handlers = std::to_array<CallHandler>({
    {"cuCtxSynchronize", on_wait_for_device},
    {"cuCtxSynchronize_v2", on_wait_for_device},
    {"cuStreamSynchronize", on_wait},
    {"cuEventSynchronize", on_wait},
    {"cuMemcpy", on_wait},
    {"cuMemcpyDtoH_v2", on_wait},
    {"cuMemcpyHtoD_v2", on_wait},
    {"cuCtxDestroy_v2", on_context_end},
    {"cuDevicePrimaryCtxReset", on_context_end},
    {"cuDevicePrimaryCtxReset_v2", on_context_end},
});

}  // namespace

bool check_for_fault(const Call& call) {
  if (call.error() == 0 || !recording::breaks_context(call.error())) return false;
  Session& session = call.session;
  const Number device = call.device();
  const std::uint64_t bit = std::uint64_t{1} << (device % 64);
  if ((session.broken_devices.fetch_or(bit) & bit) != 0) return false;
  session.publisher.fetch_all();
  session.times.blame(device, ++session.faults, call.error());
  session.times.note_idle(device, call.data.correlationId);
  session.publisher.write_now();
  return true;
}

std::span<const CallHandler> wait_handlers() { return handlers; }

}  // namespace kernlint::probe
