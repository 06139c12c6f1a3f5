#pragma once

#include "model/program.h"
#include "model/ptx.h"

namespace kernlint {

// Sets each launch's `time` from the work in the module and from its measurements. The module may be empty.
void predict_run_times(Program& program, const ptx::Module& module);

}  // namespace kernlint
