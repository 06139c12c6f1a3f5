#pragma once

#include "source/flow/known_functions.h"
#include "source/flow/scene.h"

namespace kernlint::flow {

// Stores what the target card would answer to a query of its properties or to the occupancy API. Outputs that are
// not known, and those of other calls, are left as they are.
void answer_query(Scene& scene, Api api, const Call& call);

}  // namespace kernlint::flow
