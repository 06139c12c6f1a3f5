#pragma once

#include "model/program.h"
#include "model/report.h"

namespace kernlint {

// Adds the program's card, functions, kernels and launches to the report.
void tabulate(const Program& program, Report& report);

// Adds all of `part`, which is one unit's report or one shard's. Triage removes what then stands twice.
void append(Report& report, Report part);

}  // namespace kernlint
