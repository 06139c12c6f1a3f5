#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstddef>

#include "terms/formula.h"

namespace kernlint::flow {

// Moves a point within the box towards where the conditions hold, by solving each one that fails for a symbol of its
// own. That meets guards like `y.size(1) == dim` without a search. The symbols at `inputs` move only where no other
// can. Returns whether all conditions hold at the point; false proves nothing.
bool repair(Formula& formula, llvm::ArrayRef<const Term*> conditions, const Box& box,
            llvm::ArrayRef<std::size_t> inputs, Box& point);

}  // namespace kernlint::flow
