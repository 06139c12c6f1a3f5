#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "cupti_probe/probe/session.h"

namespace kernlint::probe {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{128} << 10;
constexpr int most_buffers = 192;

std::atomic<int> buffers_out{0};

// From malloc and never reused: a profiler inside the program may take over the completion callback, and free them.
void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = buffers_out < most_buffers ? static_cast<std::uint8_t*>(std::malloc(buffer_bytes)) : nullptr;
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
  if (*buffer != nullptr) ++buffers_out;
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                          std::size_t filled) {
  guarded([&](Session& session) {
    CUpti_Activity* record = nullptr;
    while (filled > 0 && session.cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS) {
      if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record->kind == CUPTI_ACTIVITY_KIND_KERNEL) {
        session.times.consume(*reinterpret_cast<const KernelRecord*>(record));
      }
    }
    std::size_t dropped = 0;
    if (session.cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0) {
      session.tally.add_problem("CUPTI dropped records, so some times, and some kernels of graphs, are missing", true);
    }
  });
  if (buffer != nullptr) --buffers_out;
  std::free(buffer);
}

}  // namespace

void subscribe_to_kernel_records(Session& session) {
  const Cupti& cupti = session.cupti;
  cupti.check(cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer), "cuptiActivityRegisterCallbacks");
  cupti.check(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "cuptiActivityEnable");
}

}  // namespace kernlint::probe
