#pragma once

#include <sys/types.h>

#include <filesystem>
#include <mutex>
#include <set>

namespace kernlint {

// What must not outlive the program. On SIGINT, SIGTERM or SIGHUP the groups are killed, the paths are removed,
// and the signal ends the program.
struct Leftovers {
  std::set<pid_t> process_groups;
  std::set<std::filesystem::path> paths;
};

// Hold this while making or removing a leftover. Once a signal has come, the constructor never returns, so no
// thread goes on to report or cache the failure of a child that was killed.
class LeftoversLock {
 public:
  LeftoversLock();

  Leftovers* operator->() const;

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace kernlint
