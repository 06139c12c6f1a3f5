#include "terms/repair.h"

#include <llvm/ADT/STLExtras.h>

#include <optional>
#include <vector>

namespace kernlint::flow {
namespace {

constexpr int most_rounds = 6;

// One pass over the conditions, by the values of the formula's last evaluation. Each symbol moves once at most.
class Round {
 public:
  Round(const Formula& formula, const Box& box, llvm::ArrayRef<std::size_t> inputs, Box& point)
      : formula_(formula), box_(box), inputs_(inputs), point_(point), moved_(box.size()) {}

  // Returns whether a symbol moved.
  bool mend(const Term* condition) {
    for (const bool may_move_inputs : {false, true}) {
      may_move_inputs_ = may_move_inputs;
      if (move(condition, 1)) return true;
    }
    return false;
  }

 private:
  bool move_symbol(const Term* symbol, Int value) {
    const std::size_t place = formula_.place_of(symbol);
    const bool is_fixed = moved_[place] || (!may_move_inputs_ && llvm::is_contained(inputs_, place));
    if (is_fixed || !box_[place].contains(exactly(value))) return false;
    point_[place] = exactly(value);
    moved_[place] = true;
    return true;
  }

  // Code compares the later symbol with the earlier, and a guard's own test comes after the reasons to skip it.
  bool move_either(const Term* term, Int a, Int b) { return move(term->b, b) || move(term->a, a); }

  bool move_arithmetic(const Term* term, Int value, Int a, Int b) {
    switch (term->op) {
      case Op::add:
        return move_either(term, value - b, value - a);
      case Op::subtract:
        return move_either(term, value + b, a - value);
      case Op::remainder:
        return b > 0 && move(term->a, ceiling_divide(a - value, b) * b + value);
      case Op::equal:
        return value == 1 ? move_either(term, b, a) : move_either(term, b + 1, a + 1);
      case Op::less:
        return value == 1 ? move_either(term, b - 1, a + 1) : move_either(term, b, a);
      default:
        return false;
    }
  }

  // Changes symbols so that the term comes nearer to the value.
  bool move(const Term* term, Int value) {
    if (term->type.is_floating || formula_.constant_of(term) == value) return false;
    if (term->op == Op::symbol) return move_symbol(term, value);
    if (term->a == nullptr) return false;
    if (term->op == Op::convert) return move(term->a, value);
    if (term->op == Op::negation) return move(term->a, 1 - value);
    if (term->op == Op::choice) return move(formula_.constant_of(term->condition) == 1 ? term->a : term->b, value);
    if (term->op == Op::both || term->op == Op::either) {
      if ((term->op == Op::either) == (value == 1)) return move_either(term, value, value);
      const bool first = move(term->a, value);
      return move(term->b, value) || first;
    }
    const std::optional<Int> a = formula_.constant_of(term->a);
    const std::optional<Int> b = term->b != nullptr ? formula_.constant_of(term->b) : std::nullopt;
    return a && b && move_arithmetic(term, value, *a, *b);
  }

  const Formula& formula_;
  const Box& box_;
  llvm::ArrayRef<std::size_t> inputs_;
  Box& point_;
  std::vector<bool> moved_;
  bool may_move_inputs_ = false;
};

}  // namespace

bool repair(Formula& formula, llvm::ArrayRef<const Term*> conditions, const Box& box,
            llvm::ArrayRef<std::size_t> inputs, Box& point) {
  const auto holds = [&](const Term* condition) { return formula.constant_of(condition) == 1; };
  for (int count = 0; count < most_rounds; ++count) {
    formula.evaluate(point);
    if (llvm::all_of(conditions, holds)) return true;
    Round round(formula, box, inputs, point);
    bool moved = false;
    for (const Term* condition : conditions) moved |= round.mend(condition);
    if (!moved) break;
  }
  return false;
}

}  // namespace kernlint::flow
