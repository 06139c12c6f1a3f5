#include "terms/formula.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace kernlint::flow {
namespace {

bool is_arithmetic(Op op) { return op == Op::add || op == Op::subtract || op == Op::multiply; }

bool is_undefined(const Term& term, const Range& a, const Range& b, Overflow overflow) {
  if (term.type.is_floating || term.a->type.is_floating) return false;
  if (term.op == Op::divide || term.op == Op::remainder) return b.is_constant() && b.low == 0;
  if (term.op == Op::shift_left || term.op == Op::shift_right) return b.high < 0 || b.low >= term.type.bits;
  const bool may_wrap = overflow == Overflow::wraps && (term.op == Op::convert || !term.type.is_signed);
  if (may_wrap || (!is_arithmetic(term.op) && term.op != Op::convert)) return false;
  const Range exact = term.op == Op::convert ? a : unbounded(term.op, a, b);
  return exact.low > whole(term.type).high || exact.high < whole(term.type).low;
}

}  // namespace

Formula::Formula(llvm::ArrayRef<const Term*> roots, Overflow overflow) : overflow_(overflow) {
  for (const Term* root : roots) add(root);
  values_.resize(terms_.size());
}

void Formula::add(const Term* term) {
  if (term == nullptr || rows_.contains(term)) return;
  if (term->op == Op::symbol) {
    symbols_.push_back(term);
  } else {
    for (const Term* part : {term->condition, term->a, term->b}) add(part);
  }
  rows_.try_emplace(term, terms_.size());
  terms_.push_back(term);
  operands_.push_back({rows_.lookup(term->a), rows_.lookup(term->b), rows_.lookup(term->condition)});
}

std::size_t Formula::place_of(const Term* symbol) const { return llvm::find(symbols_, symbol) - symbols_.begin(); }

bool Formula::has_floating_point() const {
  return llvm::any_of(terms_, [](const Term* term) { return term->type.is_floating; });
}

void Formula::evaluate(const Box& box, llvm::ArrayRef<Range> bounds) {
  auto next = box.begin();
  for (const auto [row, term] : llvm::enumerate(terms_)) {
    values_[row] = term->op == Op::symbol ? *next++ : compute(term, operands_[row]);
    if (!bounds.empty() && values_[row]) values_[row] = intersect(*values_[row], bounds[row]);
  }
}

std::optional<Range> Formula::compute(const Term* term, const Operands& rows) const {
  static const std::optional<Range> no_operand = exactly(0);
  if (term->a == nullptr) return term->range;
  const std::optional<Range>& a = values_[rows.a];
  const std::optional<Range>& b = term->b != nullptr ? values_[rows.b] : no_operand;
  if (term->op == Op::choice) {
    const std::optional<Range>& condition = values_[rows.condition];
    if (!condition) return std::nullopt;
    if (condition->is_constant()) return condition->low == 1 ? a : b;
    if (a && b) return hull(*a, *b);
    return a ? a : b;
  }
  if ((term->op == Op::both || term->op == Op::either) && a.has_value() != b.has_value()) {
    // The side that is not evaluated may be undefined.
    const Range deciding = exactly(term->op == Op::either ? 1 : 0);
    return (a ? a : b)->contains(deciding) ? std::optional(deciding) : std::nullopt;
  }
  if (!a || !b || is_undefined(*term, *a, *b, overflow_)) return std::nullopt;
  return apply(term->op, term->a->type, term->type, *a, *b, overflow_);
}

std::optional<Int> Formula::constant_of(const Term* term) const {
  const std::optional<Range>& value = value_of(term);
  return value && value->is_constant() ? std::optional(value->low) : std::nullopt;
}

bool Formula::wraps(const Term* term) const {
  bool found = false;
  walk(term, [&](const Term* part) {
    if (part->op == Op::symbol || part->a == nullptr) return false;
    const auto result = constant_of(part);
    const auto a = constant_of(part->a);
    if (!result || !a || part->type.is_floating || part->a->type.is_floating) return true;
    if (part->op == Op::convert) found = found || result != a;
    if (const auto b = is_arithmetic(part->op) ? constant_of(part->b) : std::nullopt) {
      found = found || result != unbounded(part->op, exactly(*a), exactly(*b)).low;
    }
    return !found;
  });
  return found;
}

}  // namespace kernlint::flow
