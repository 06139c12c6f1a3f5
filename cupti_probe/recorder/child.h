#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "cupti_probe/format/records.h"

namespace kernlint::recording {

// The recording could not start. As in a shell, the status is 127 for a missing command and 126 for one that cannot
// run; otherwise it is 2.
class RecordError : public std::runtime_error {
 public:
  explicit RecordError(const std::string& message, int exit_status = 2)
      : std::runtime_error(message), status(exit_status) {}

  int status;
};

// The file that a shell would run. Throws RecordError.
std::string find_command(const std::string& name);

// Runs a command on our own standard streams, and hands it the signals that are sent to us. Throws RecordError.
End run_child(const std::vector<std::string>& command, const std::map<std::string, std::string>& environment);

// Dies of the signal that the command died of, or else returns its exit status.
int leave_as(const End& end);

}  // namespace kernlint::recording
