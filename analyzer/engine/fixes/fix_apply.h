#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "engine/parallel.h"
#include "engine/plan/plan.h"

namespace kernlint {

struct FixRound {
  int applied = 0;
  std::vector<std::string> messages;  // each fix that was made, and each that had to be left
};

// Writes the safe, proved fixes of a triaged report: at most one to a kernel, since each was proved alone. A file
// that changed after `began` is left as it is.
FixRound apply_fixes(Session& session, const Plan& plan, const Report& report,
                     std::chrono::system_clock::time_point began, const Progress& progress);

}  // namespace kernlint
