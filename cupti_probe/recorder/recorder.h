#pragma once

#include <string>
#include <vector>

#include "cupti_probe/format/records.h"
#include "cupti_probe/recorder/child.h"

namespace kernlint::recording {

struct RecordRequest {
  std::string profile;  // may hold %p, %h and %q{NAME}
  std::vector<std::string> command;
  bool counters = false;
};

struct RecordResult {
  std::string profile;
  End end;
  bool closed = false;  // the profile is whole, and no other recorder is writing to it
};

// Replaces %p by our process id, %h by the host's name, %q{NAME} by a variable and %% by %. Throws RecordError.
std::string expand_profile_name(const std::string& pattern);

// Runs the command under the probe, and says on standard error what was recorded. Throws RecordError, but only before
// the command has started.
RecordResult record(const RecordRequest& request);

}  // namespace kernlint::recording
