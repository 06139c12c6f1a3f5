#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "terms/bit_vectors.h"
#include "terms/formula.h"

namespace kernlint::flow {

// Finds points at which all conditions hold. Ranges rule out most boxes, and a corner, repaired if need be, settles
// most others; Z3 proposes a point for the rest. Every point that it gives has been confirmed by evaluation.
class WitnessSearch {
 public:
  // The formula holds the conditions. `bounds` are ranges of its terms that are known to follow from them, or none.
  WitnessSearch(Formula& formula, std::vector<const Term*> conditions, std::vector<Range> bounds = {})
      : formula_(formula), conditions_(std::move(conditions)), bounds_(std::move(bounds)) {}

  // Values that met the guards before are tried first, and spare most calls of Z3. Each point that is found adds its
  // own.
  std::map<std::size_t, Int> hints;  // by place in the box

  // How far it goes: one box and its corners, a few hundred boxes, or on to Z3.
  enum class Effort : std::uint8_t { corners, boxes, full };
  Effort effort = Effort::full;

  // Where there is a point, the box shrinks to it.
  Verdict find(Box& box);
  // The same, for the point whose largest input is least, and then each input in turn. The inputs are places in the
  // box, and are not negative. Where the bound on effort is reached on the way down, it gives the least so far.
  Verdict find_smallest(Box& box, llvm::ArrayRef<std::size_t> inputs);

 private:
  bool holds_at(const Box& point);
  [[nodiscard]] Box with_hints(Box point, const Box& box) const;
  bool try_corners(Box& box);
  bool try_repair(Box& box);
  Verdict bisect(Box& box, int& fuel);
  bool try_smallest_for_first(Box& box);
  void lower(Box& box, Box& best, llvm::ArrayRef<std::size_t> inputs);

  Formula& formula_;
  std::vector<const Term*> conditions_;
  std::vector<Range> bounds_;
  llvm::ArrayRef<std::size_t> inputs_;
  std::unique_ptr<BitVectorSolver> bit_vectors_;
  int failures_ = 0;
};

}  // namespace kernlint::flow
