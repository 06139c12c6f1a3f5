#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kernlint {

struct ProcessRequest {
  std::vector<std::string> arguments;  // the program first; no shell is involved
  std::string directory;
  std::map<std::string, std::optional<std::string>> environment;  // changes to our own; no value removes a name
  std::string input;
  std::chrono::seconds deadline{600};
  const std::atomic<bool>* cancelled = nullptr;
};

struct ProcessResult {
  int status = -1;      // when it exited
  std::string failure;  // when it did not: "could not start: ...", "timed out after 60 s", "crashed with ..."
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return status == 0; }
};

// Safe to call from several threads. Past the deadline, the child and all that it started are killed.
ProcessResult run_process(const ProcessRequest& request);

}  // namespace kernlint
