#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "terms/term.h"

namespace kernlint::flow {

// A range for each symbol of a formula, in its order. Where all are constant it is one point.
using Box = std::vector<Range>;

// Some terms, laid out to be evaluated again and again. At a point the evaluation is exactly C++'s.
class Formula {
 public:
  // With Overflow::ignored, a conversion or unsigned arithmetic that loses its value is undefined too.
  explicit Formula(llvm::ArrayRef<const Term*> roots, Overflow overflow = Overflow::wraps);

  [[nodiscard]] const std::vector<const Term*>& symbols() const { return symbols_; }
  [[nodiscard]] std::size_t place_of(const Term* symbol) const;
  // Each comes after its operands.
  [[nodiscard]] const std::vector<const Term*>& terms() const { return terms_; }
  [[nodiscard]] bool has_floating_point() const;
  [[nodiscard]] Overflow overflow() const { return overflow_; }

  // Where `bounds` has a range for each term, a value outside it counts as undefined.
  void evaluate(const Box& box, llvm::ArrayRef<Range> bounds = {});
  // These speak of the last evaluation. There is no value where it is undefined all over the box: a signed overflow,
  // a division by zero or a shift past the width.
  [[nodiscard]] const std::optional<Range>& value_of(const Term* term) const { return values_[rows_.lookup(term)]; }
  [[nodiscard]] std::optional<Int> constant_of(const Term* term) const;
  // Whether a conversion or unsigned arithmetic within the term lost its value. Meant for a point.
  [[nodiscard]] bool wraps(const Term* term) const;

 private:
  // The rows of those operands that a term has.
  struct Operands {
    std::size_t a = 0;
    std::size_t b = 0;
    std::size_t condition = 0;
  };

  void add(const Term* term);
  [[nodiscard]] std::optional<Range> compute(const Term* term, const Operands& rows) const;

  Overflow overflow_;
  std::vector<const Term*> terms_;
  std::vector<Operands> operands_;
  std::vector<const Term*> symbols_;
  llvm::DenseMap<const Term*, std::size_t> rows_;
  std::vector<std::optional<Range>> values_;
};

}  // namespace kernlint::flow
