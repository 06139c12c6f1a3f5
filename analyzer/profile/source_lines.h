#pragma once

#include <string>
#include <vector>

#include "cupti_probe/format/recording.h"

namespace kernlint {

struct SourceLineNotes {
  std::vector<std::string> problems;  // a binary has been rebuilt
  std::vector<std::string> remarks;   // a binary is missing, or has no debug information
};

// Adds the source lines of the host frames, from the binaries' debug information, where the recording lacks them.
SourceLineNotes resolve_source_lines(recording::Recording& recording, const std::string& profile_path);

}  // namespace kernlint
