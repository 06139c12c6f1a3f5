#pragma once

#include <string>
#include <vector>

#include "cupti_probe/format/recording.h"

namespace kernlint::recording {

// Whether a recording is the whole of a clean run. The recorder and the analyzer say the same.
struct Verdict {
  Number launches = 0;
  Number refused = 0;
  Number processes = 0;
  std::vector<std::string> problems;
  bool complete = true;    // no launch can be missing
  bool cut_short = false;  // a process that used CUDA has no end
};

Verdict judge(const Recording& recording);

}  // namespace kernlint::recording
