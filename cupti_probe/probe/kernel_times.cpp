#include "cupti_probe/probe/kernel_times.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

namespace kernlint::probe {
namespace {

constexpr std::size_t nodes_in_a_generation = 65536;

// Correlation ids wrap around.
bool is_before(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) < 0; }

// The range profiler runs this kernel as it closes a range, under the id of whichever call the probe is then in.
bool is_profilers_own(const KernelRecord& record) {
  return record.name != nullptr && std::string_view(record.name) == "WaitNs";
}

Number unsigned_value(std::int32_t value) { return static_cast<std::uint32_t>(value); }

}  // namespace

void KernelTimes::add_graph_node(std::uint64_t node, Number stack) {
  const std::lock_guard lock(nodes_mutex_);
  if (nodes_.size() >= nodes_in_a_generation) old_nodes_ = std::exchange(nodes_, {});
  nodes_[node] = stack;
}

Number KernelTimes::stack_of_node(std::uint64_t node) {
  std::unique_lock lock(nodes_mutex_);
  if (const auto found = nodes_.find(node); found != nodes_.end()) return found->second;
  const auto old = old_nodes_.find(node);
  if (old == old_nodes_.end()) return 0;
  const Number stack = old->second;
  lock.unlock();
  add_graph_node(node, stack);
  return stack;
}

void KernelTimes::clone_graph_node(std::uint64_t node, std::uint64_t original) {
  if (const Number stack = stack_of_node(original)) add_graph_node(node, stack);
}

void KernelTimes::note_idle(Number device, std::uint32_t call) { idle_since(device) = call; }

Row& KernelTimes::row_from_record(const KernelRecord& record, Number stack) {
  return tally_.row_for({
      .kernel = tally_.kernel_id(record.name != nullptr ? record.name : ""),
      .stack = stack,
      .device = record.deviceId,
      .grid = {unsigned_value(record.gridX), unsigned_value(record.gridY), unsigned_value(record.gridZ)},
      .block = {unsigned_value(record.blockX), unsigned_value(record.blockY), unsigned_value(record.blockZ)},
      .dynamic_shared = unsigned_value(record.dynamicSharedMemory),
      .cluster = {record.clusterX, record.clusterY, record.clusterZ},
      .cooperative = record.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ? 1 : 0,
      .graph = record.graphNodeId != 0 ? 1 : 0,
  });
}

void KernelTimes::consume(const KernelRecord& record) {
  if (is_profilers_own(record)) return;
  // A launch that was refused late, or is still running, leaves a record with no time.
  const bool finished = record.start != 0 && record.end > record.start;
  std::atomic<std::uint64_t>& slot = slot_of(record.correlationId);
  std::uint64_t held = slot.load(std::memory_order_acquire);
  const auto call = static_cast<std::uint32_t>(held >> 32);
  const std::uint32_t value = call == record.correlationId ? static_cast<std::uint32_t>(held) : 0;
  Row* row = nullptr;
  if (record.graphNodeId != 0 || (value & graph_flag) != 0) {
    // The kernels of a graph share the call that launched it, and are counted here.
    const Number launched_at = (value & graph_flag) != 0 ? value & ~graph_flag : 0;
    const Number added_at = stack_of_node(record.graphNodeId);
    row = &row_from_record(record, added_at != 0 ? added_at : launched_at);
    ++row->count;
  } else if (!finished) {
    return;
  } else if (value != 0) {
    row = &tally_.row(value);
    slot.compare_exchange_strong(held, std::uint64_t{call} << 32);
  } else {
    // Either a later call has taken the slot, and the launch is counted already, or no callback saw the launch.
    row = &row_from_record(record, 0);
    if (held == 0 || !is_before(record.correlationId, call)) ++row->count;
  }
  if (!finished) return;
  tally_.add_time(*row, static_cast<Number>(std::min<std::uint64_t>(record.end - record.start, std::uint64_t{1} << 50)),
                  record.registersPerThread, unsigned_value(record.staticSharedMemory));
}

void KernelTimes::blame(Number device, Number fault, Number error) {
  const std::uint32_t idle = idle_since(device);
  std::set<std::uint32_t> suspects;
  for (const std::atomic<std::uint64_t>& slot : calls_) {
    const std::uint64_t held = slot.load(std::memory_order_acquire);
    const auto call = static_cast<std::uint32_t>(held >> 32);
    const auto value = static_cast<std::uint32_t>(held);
    if (value == 0 || (idle != 0 && is_before(call, idle))) continue;
    if ((value & graph_flag) != 0 || tally_.row(value).figures.key.device == device) suspects.insert(value);
  }
  for (const std::uint32_t value : suspects) {
    if ((value & graph_flag) != 0) continue;
    tally_.update(tally_.row(value), [&](recording::Launch& figures) { figures.fault = fault; });
  }
  tally_.put(fault, recording::Fault{error, static_cast<Number>(suspects.size())});
}

}  // namespace kernlint::probe
