#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "ptx/ir/code.h"
#include "ptx/sim/setup.h"

namespace kernlint::ptx {

using Mask = std::uint32_t;  // a bit for each lane of a warp
using Lanes = std::array<std::uint64_t, 32>;

template <typename Visit>
void for_each_lane(Mask lanes, Visit visit) {
  // A whole warp is the usual case, and the compiler vectorises that loop.
  if (lanes == ~Mask{0}) {
    for (unsigned lane = 0; lane < 32; ++lane) visit(lane);
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

// An op's value in each lane. Where it is unknown, a plausible one stands in: loads give pseudo-random data. That
// shapes the estimate, and never the lower bound.
struct WarpValue {
  Lanes lanes{};
  Mask known = 0;
  Causes causes = 0;
  std::uint64_t pointers = 0;  // the sum of the made-up base addresses in it
  // Why the differences between its lanes are unknown. They can be known where the value is not, as in "n + thread".
  Causes uneven = 0;

  [[nodiscard]] Mask where_true() const;
  [[nodiscard]] bool is_known(Mask among) const { return (among & ~known) == 0; }
};

// The values of one warp.
class Values {
 public:
  Values(const Code& code, const LaunchSetup& setup);

  // Returns the lanes that hold a thread.
  Mask start_warp(const std::array<std::int64_t, 3>& block, std::int64_t warp);

  // For any op but a phi.
  void evaluate(Id id, Mask lanes);

  // Whether all the lanes surely hold one value. In a block 16 threads wide, each half of the warp may hold its own:
  // what a row of threads does is then known, though not how far apart the two rows are.
  [[nodiscard]] bool is_uniform(const WarpValue& value, Mask lanes) const;
  [[nodiscard]] bool differ_uniformly(const WarpValue& first, const WarpValue& second, Mask lanes) const;

  WarpValue& operator[](Id id) { return slots_[code_.ops[id].slot]; }
  const WarpValue& operator[](Id id) const { return slots_[code_.ops[id].slot]; }

  WarpValue clock;  // what clock64() reads

 private:
  void evaluate_pure(const Op& op, Mask lanes, WarpValue& result) const;
  void evaluate_unknown(const Op& op, Mask lanes, WarpValue& result) const;
  [[nodiscard]] Causes unevenness(const Op& op, Mask lanes, const WarpValue& result) const;
  [[nodiscard]] bool keeps_distances(const Op& op, Mask lanes, const WarpValue& result) const;
  [[nodiscard]] bool is_pointer(std::uint64_t parameter) const;
  void read_parameter(const Op& op, Mask lanes, WarpValue& result) const;
  [[nodiscard]] std::uint64_t read_index(std::int64_t index, unsigned lane) const;

  const Code& code_;
  const LaunchSetup& setup_;
  std::vector<WarpValue> slots_;
  std::array<std::int64_t, 3> block_{};
  std::int64_t first_thread_ = 0;
};

}  // namespace kernlint::ptx
