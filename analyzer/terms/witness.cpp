#include "terms/witness.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>

#include "terms/repair.h"

namespace kernlint::flow {
namespace {

constexpr int boxes_before_z3 = 400;
constexpr int boxes_without_z3 = 3'000;
constexpr std::size_t small_formula = 100;  // terms; a box of a larger one costs too much to try that many
constexpr int most_failures = 2;
constexpr Int small_input = 1 << 17;

Int nearest_in(const Range& range, Int wanted) {
  const Int step = std::max<Int>(range.multiple, 1);
  return std::clamp(ceiling_divide(wanted, step) * step, range.low, range.high);
}

// A symbol that can be negative is mostly a status or a flag, so it stays near 0.
Box corner_of(Box box, bool high) {
  for (Range& range : box) range = exactly(high && range.low >= 0 ? range.high : nearest_in(range, high ? 1 : 0));
  return box;
}

std::optional<Range> up_to(const Range& range, Int high) {
  return high < range.low ? std::nullopt : intersect(range, between(range.low, high));
}

bool cap(Box& box, llvm::ArrayRef<std::size_t> inputs, Int high) {
  return llvm::all_of(inputs, [&](std::size_t input) {
    const auto capped = up_to(box[input], high);
    if (capped) box[input] = *capped;
    return capped.has_value();
  });
}

}  // namespace

bool WitnessSearch::holds_at(const Box& point) {
  formula_.evaluate(point);
  return llvm::all_of(conditions_, [&](const Term* condition) { return formula_.constant_of(condition) == 1; });
}

Box WitnessSearch::with_hints(Box point, const Box& box) const {
  for (const auto& [place, value] : hints) {
    if (!llvm::is_contained(inputs_, place)) point[place] = exactly(nearest_in(box[place], value));
  }
  return point;
}

bool WitnessSearch::try_repair(Box& box) {
  Box point = with_hints(corner_of(box, false), box);
  if (!repair(formula_, conditions_, box, inputs_, point)) return false;
  box = point;
  return true;
}

bool WitnessSearch::try_corners(Box& box) {
  for (const bool high : {false, true}) {
    const Box corner = corner_of(box, high);
    const Box hinted = with_hints(corner, box);
    const bool by_hints = hinted != corner && holds_at(hinted);
    if (!by_hints && !holds_at(corner)) continue;
    box = by_hints ? hinted : corner;
    return true;
  }
  return false;
}

Verdict WitnessSearch::bisect(Box& box, int& fuel) {
  if (--fuel < 0) return Verdict::undecided;
  formula_.evaluate(box, bounds_);
  const Term* open = nullptr;
  for (const Term* condition : conditions_) {
    const std::optional<Range>& value = formula_.value_of(condition);
    if (!value || value->high == 0) return Verdict::none;
    if (open == nullptr && !value->is_constant()) open = condition;
  }
  if (try_corners(box)) return Verdict::found;
  std::optional<std::size_t> widest;
  const auto width = [&](std::size_t place) { return box[place].high - box[place].low; };
  for (const auto [place, symbol] : llvm::enumerate(formula_.symbols())) {
    if (width(place) > (widest ? width(*widest) : 0) && (open == nullptr || mentions(open, symbol))) widest = place;
  }
  // What a point leaves open, such as a float that fits no integer, does not hold.
  if (!widest) return Verdict::none;
  const Range range = box[*widest];
  const Int middle = floor_divide(range.low + range.high, 2);
  for (const auto& half : {up_to(range, middle), intersect(range, between(middle + 1, range.high))}) {
    if (!half) continue;
    Box part = box;
    part[*widest] = *half;
    const Verdict found = bisect(part, fuel);
    if (found == Verdict::found) box = part;
    if (found != Verdict::none) return found;
  }
  return Verdict::none;
}

Verdict WitnessSearch::find(Box& box) {
  const bool for_z3 = !formula_.has_floating_point();
  int fuel = 1;
  Verdict verdict = bisect(box, fuel);
  if (verdict == Verdict::undecided && try_repair(box)) verdict = Verdict::found;
  if (verdict == Verdict::undecided && effort != Effort::corners) {
    const bool is_small = formula_.terms().size() <= small_formula;
    fuel = effort == Effort::full && !for_z3 && is_small ? boxes_without_z3 : boxes_before_z3;
    verdict = bisect(box, fuel);
  }
  if (verdict == Verdict::undecided && for_z3 && effort == Effort::full && BitVectorSolver::can_take(formula_)) {
    if (!bit_vectors_) bit_vectors_ = std::make_unique<BitVectorSolver>(formula_, conditions_);
    Box point = box;
    verdict = bit_vectors_->search(point);
    if (verdict == Verdict::found && !holds_at(point)) verdict = Verdict::undecided;
    if (verdict == Verdict::found) box = point;
  }
  if (verdict == Verdict::undecided) ++failures_;
  for (std::size_t place = 0; verdict == Verdict::found && place < box.size(); ++place) hints[place] = box[place].low;
  return verdict;
}

// Brings the largest of these inputs down, and keeps the box to that.
void WitnessSearch::lower(Box& box, Box& best, llvm::ArrayRef<std::size_t> inputs) {
  const auto largest = [&](const Box& of) {
    Int most = 0;
    for (const std::size_t input : inputs) most = std::max(most, of[input].low);
    return most;
  };
  // The least value is often the answer, and after it the one found, so each is tried before the middle.
  int tries = 0;
  for (Int low = largest(box); low < largest(best) && failures_ < most_failures; ++tries) {
    const Int middle = tries == 0 ? low : tries == 1 ? largest(best) - 1 : (low + largest(best) - 1) / 2;
    Box trial = box;
    if (cap(trial, inputs, middle) && find(trial) == Verdict::found) {
      best = trial;
    } else {
      low = middle + 1;
    }
  }
  cap(box, inputs, largest(best));
}

// No point is smaller than the smallest for the first condition alone, and the others mostly admit that one. Proving
// the same of all conditions at once costs dozens of searches.
bool WitnessSearch::try_smallest_for_first(Box& box) {
  std::vector<const Term*> roots;
  for (const std::size_t input : inputs_) roots.push_back(formula_.symbols()[input]);
  roots.push_back(conditions_.front());
  Formula alone(roots, formula_.overflow());
  Box least;
  for (const Term* symbol : alone.symbols()) least.push_back(box[formula_.place_of(symbol)]);
  std::vector<std::size_t> places;
  for (const Term* input : llvm::drop_end(roots)) places.push_back(alone.place_of(input));
  WitnessSearch search(alone, {conditions_.front()});
  search.effort = Effort::boxes;
  if (search.find_smallest(least, places) != Verdict::found || search.failures_ > 0) return false;

  Box point = box;
  for (const auto [input, place] : llvm::zip_equal(inputs_, places)) point[input] = least[place];
  const bool admitted = find(point) == Verdict::found;
  if (admitted) box = point;
  failures_ = 0;
  return admitted;
}

Verdict WitnessSearch::find_smallest(Box& box, llvm::ArrayRef<std::size_t> inputs) {
  inputs_ = inputs;
  if (conditions_.size() > 1 && effort != Effort::corners && try_smallest_for_first(box)) return Verdict::found;
  // Small inputs are far easier to search, and are what matters most.
  Box best = box;
  if (!cap(best, inputs, small_input) || find(best) != Verdict::found) {
    best = box;
    if (const Verdict verdict = find(best); verdict != Verdict::found) return verdict;
  }
  lower(box, best, inputs);
  for (const std::size_t input : inputs.size() > 1 ? inputs : llvm::ArrayRef<std::size_t>()) {
    lower(box, best, input);
    box[input] = best[input];
  }
  box = best;
  return Verdict::found;
}

}  // namespace kernlint::flow
