#include "device/timing/grid.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kernlint::timing {
namespace {

using BlockIndex = std::array<std::int64_t, 3>;

constexpr unsigned thread_indices = 0b111;  // among the bits of Code::steering_indices

// The warps of a block keep roughly in step, so the L1 cache serves them what another has just loaded.
void share_between_warps(Work& block, const std::vector<Traffic>& samples, double warps) {
  for (Traffic& all : block.traffic) {
    if (all.kind != Opcode::load || all.uncached || all.scattered) continue;
    const auto covers_all = [&](const Traffic& one) { return one.same_stream(all) && one.range() == all.range(); };
    all.limit_sectors(std::ranges::count_if(samples, covers_all) > 1 ? all.sectors / warps : all.range() / 32);
  }
}

class GridCounter {
 public:
  explicit GridCounter(Warp& warp) : warp_(warp), steering_(warp.code.steering_indices) {
    erratic_ = std::ranges::any_of(warp.code.loops, [](const Loop& loop) {
      return loop.is_counted() && loop.converges && loop.other_form < Form::loaded;
    });
    for (std::size_t axis = 0; axis < 3; ++axis) steering_axes_ += steers(axis) && warp.setup.grid[axis] > 1 ? 1 : 0;
  }

  // The blocks whose indices above `axis` are those of `index`.
  Work count(BlockIndex index, std::size_t axis) {
    return sum_samples(warp_.setup.grid[axis], points(axis), warp_.effort, [&](std::int64_t at) {
      index[axis] = at;
      return axis == 0 ? count_block(index) : count(index, axis - 1);
    });
  }

 private:
  [[nodiscard]] bool steers(std::size_t axis) const { return (steering_ >> (3 + axis) & 1U) != 0; }

  // The two ends give the range of the addresses.
  [[nodiscard]] int points(std::size_t axis) const {
    if (!steers(axis)) return 2;
    if (erratic_) return steering_axes_ == 1 ? 24 : 9;
    return steering_axes_ == 1 ? 6 : 4;
  }

  Work count_block(const BlockIndex& index) {
    const std::int64_t warps = warp_.setup.warps();
    std::vector<Traffic> samples;
    const auto run = [&](std::int64_t at) {
      Work work = warp_.run(index, at);
      samples.insert(samples.end(), work.traffic.begin(), work.traffic.end());
      return work;
    };
    Work block;
    if (erratic_ && warp_.setup.blocks() > 64) {
      block.add(run(warps / 2), static_cast<double>(warps), 1);  // more blocks tell more than more warps
    } else {
      // The threads at both edges of a block may have work that those between them lack.
      block = sum_samples(warps, (steering_ & thread_indices) != 0 ? 3 : 2, warp_.effort, run);
    }
    share_between_warps(block, samples, static_cast<double>(warps));
    // From here on, a path is that of the block.
    const double doubtful_share = block.doubtful / std::max(block.weight(), 1.0);
    block.warp_stalls = block.path.stalls;
    block.path = block.longest;
    block.doubtful = doubtful_share * block.weight();
    return block;
  }

  Warp& warp_;
  unsigned steering_;
  int steering_axes_ = 0;
  bool erratic_ = false;  // the length of a loop depends on its own arithmetic
};

}  // namespace

Work count_grid(Warp& warp) { return GridCounter(warp).count({}, 2); }

}  // namespace kernlint::timing
