#include "support/process.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "support/descriptor.h"
#include "support/files.h"
#include "support/interrupt.h"

namespace kernlint {
namespace {

// Files in memory rather than pipes: nothing can block, even when the child leaves a daemon holding them.
struct Streams {
  Descriptor input{memfd_create("input", MFD_CLOEXEC)};
  Descriptor output{memfd_create("output", MFD_CLOEXEC)};
  Descriptor errors{memfd_create("errors", MFD_CLOEXEC)};
};

std::vector<std::string> environment_for(const ProcessRequest& request) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!request.environment.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : request.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns the cause of a failure, or 0.
int start(const ProcessRequest& request, const Streams& streams, pid_t& child) {
  if (!streams.errors.valid() || !streams.input.write_all(request.input)) return errno;
  lseek(streams.input.number(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, streams.input.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.errors.number(), STDERR_FILENO);
  if (!request.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, request.directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> arguments = request.arguments;
  std::vector<std::string> environment = environment_for(request);
  const LeftoversLock leftovers;
  const int cause = posix_spawnp(&child, arguments.at(0).c_str(), &actions, &attributes,
                                 null_terminated(arguments).data(), null_terminated(environment).data());
  if (cause == 0) leftovers->process_groups.insert(child);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

// Returns why the child has to be killed, or nothing when it has ended.
std::string wait_for(const ProcessRequest& request, pid_t child) {
  const auto deadline = std::chrono::steady_clock::now() + request.deadline;
  // Where the kernel has no process descriptors, poll only sleeps.
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  while (!has_ended(child)) {
    if (request.cancelled != nullptr && *request.cancelled) return "was cancelled";
    if (std::chrono::steady_clock::now() > deadline)
      return fmt::format("timed out after {} s", request.deadline.count());
    pollfd ended{.fd = handle.number(), .events = POLLIN};
    poll(&ended, 1, 20);
  }
  return {};
}

std::string written_to(const Descriptor& stream) {
  std::string bytes;
  lseek(stream.number(), 0, SEEK_SET);
  return stream.read_all(bytes, default_file_limit) ? bytes : std::string();
}

}  // namespace

ProcessResult run_process(const ProcessRequest& request) {
  const Streams streams;
  pid_t child = 0;
  if (const int cause = start(request, streams, child)) {
    return {.failure = fmt::format("could not start: {}", std::strerror(cause))};
  }
  ProcessResult result{.failure = wait_for(request, child)};
  int status = 0;
  {
    const LeftoversLock leftovers;
    if (!result.failure.empty()) kill(-child, SIGKILL);
    waitpid(child, &status, 0);
    leftovers->process_groups.erase(child);
  }
  if (result.failure.empty()) {
    if (WIFEXITED(status)) {
      result.status = WEXITSTATUS(status);
    } else {
      result.failure = fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    }
  }
  result.output = written_to(streams.output);
  result.errors = written_to(streams.errors);
  return result;
}

}  // namespace kernlint
