#pragma once

#include <cupti.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// Later versions of the record only add to its end.
using KernelRecord = CUpti_ActivityKernel9;

// Ties CUPTI's records of finished kernels to the calls that launched them.
class KernelTimes {
 public:
  explicit KernelTimes(Tally& tally, std::size_t window = std::size_t{1} << 19) : tally_(tally), calls_(window) {}

  // These come before the call is made, since its record can arrive before it returns.
  void expect(std::uint32_t call, const Row& row) { remember(call, static_cast<std::uint32_t>(row.id)); }
  void expect_graph(std::uint32_t call, Number stack) {
    remember(call, graph_flag | static_cast<std::uint32_t>(stack));
  }

  // The call launched nothing after all.
  void withdraw(std::uint32_t call) { remember(call, 0); }

  void add_graph_node(std::uint64_t node, Number stack);
  void clone_graph_node(std::uint64_t node, std::uint64_t original);

  // All that was launched on the device before this call has finished well.
  void note_idle(Number device, std::uint32_t call);

  void consume(const KernelRecord& record);

  // Records a fault, and marks the launches that can have caused it. CUPTI loses the records of the kernels that
  // finished just before, so those are among them.
  void blame(Number device, Number fault, Number error);

 private:
  static constexpr std::uint32_t graph_flag = 1U << 31;

  std::atomic<std::uint64_t>& slot_of(std::uint32_t call) { return calls_[call & (calls_.size() - 1)]; }
  void remember(std::uint32_t call, std::uint32_t value) {
    slot_of(call).store(std::uint64_t{call} << 32 | value, std::memory_order_release);
  }
  std::atomic<std::uint32_t>& idle_since(Number device) {
    return idle_[static_cast<std::size_t>(device) % idle_.size()];
  }
  Number stack_of_node(std::uint64_t node);
  Row& row_from_record(const KernelRecord& record, Number stack);

  Tally& tally_;
  std::vector<std::atomic<std::uint64_t>> calls_;  // a ring of (correlation id, row or graph launch)
  std::array<std::atomic<std::uint32_t>, 64> idle_{};
  std::mutex nodes_mutex_;
  // Two generations, so that the nodes of graphs that are no longer launched are forgotten.
  std::unordered_map<std::uint64_t, Number> nodes_;
  std::unordered_map<std::uint64_t, Number> old_nodes_;
};

}  // namespace kernlint::probe
