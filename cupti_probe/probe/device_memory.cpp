#include "cupti_probe/probe/device_memory.h"

#include <algorithm>
#include <cstddef>

namespace kernlint::probe {
namespace {

constexpr std::size_t most_live = 100'000;
constexpr std::size_t most_failure_sites = 256;

}  // namespace

void DeviceMemory::allocate(std::uint64_t handle, Number bytes, Number device, const void* context) {
  release(handle);  // a graph can free memory without a call
  const std::lock_guard lock(mutex_);
  if (live_.size() >= most_live) {
    tally_.add_problem("more than 100,000 device allocations were live at once, so the peak of memory is too low");
    return;
  }
  live_.emplace(handle, Allocation{bytes, device, context});
  Usage& usage = devices_[device];
  usage.bytes += bytes;
  usage.peak = std::max(usage.peak, usage.bytes);
}

void DeviceMemory::release(std::uint64_t handle) {
  const std::lock_guard lock(mutex_);
  if (const auto freed = live_.extract(handle)) devices_[freed.mapped().device].bytes -= freed.mapped().bytes;
}

void DeviceMemory::release_context(const void* context) {
  const std::lock_guard lock(mutex_);
  std::erase_if(live_, [&](const auto& entry) {
    const Allocation& allocation = entry.second;
    if (allocation.context == context) devices_[allocation.device].bytes -= allocation.bytes;
    return allocation.context == context;
  });
}

void DeviceMemory::fail(Number bytes, Number device, Number stack, Number error) {
  const std::lock_guard lock(mutex_);
  if (failures_.size() >= most_failure_sites && !failures_.contains({stack, device, error})) stack = 0;
  auto& [id, failure] = failures_[{stack, device, error}];
  if (id == 0) {
    id = static_cast<Number>(failures_.size());
    failure = {.stack = stack, .device = device, .error = error};
    tally_.note_news();
  }
  ++failure.count;
  failure.largest_bytes = std::max(failure.largest_bytes, bytes);
  tally_.put(id, failure);
}

void DeviceMemory::report_peaks() {
  const std::lock_guard lock(mutex_);
  for (auto& [device, usage] : devices_) {
    if (usage.peak > usage.reported) tally_.put(device, recording::Memory{usage.peak});
    usage.reported = usage.peak;
  }
}

}  // namespace kernlint::probe
