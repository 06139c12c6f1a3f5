#include "cupti_probe/recorder/child.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <system_error>

namespace kernlint::recording {
namespace {

constexpr int cannot_run = 126;
constexpr int not_found = 127;

// Holds signals back for sigwaitinfo, and restores what it found.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal :
         {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGCONT, SIGWINCH, SIGXCPU}) {
      sigaddset(&held_, signal);
    }
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &mask_);
    // While SIGCHLD is ignored, the child's status is thrown away.
    struct sigaction usual{};
    usual.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &usual, &child_action_);
  }
  ~HeldSignals() { restore(); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  void restore() const {
    sigaction(SIGCHLD, &child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
  }

  // Its number is 0 when none came within the time.
  [[nodiscard]] siginfo_t next(time_t seconds) const {
    siginfo_t information{};
    const timespec patience{.tv_sec = seconds};
    return sigtimedwait(&held_, &information, &patience) > 0 ? information : siginfo_t{};
  }

 private:
  sigset_t held_{};
  sigset_t mask_{};
  struct sigaction child_action_{};
};

[[noreturn]] void become(std::vector<std::string> command, const std::map<std::string, std::string>& environment) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be handed on
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(command.front().c_str(), words.data());
  const int error = errno;
  std::fprintf(stderr, "kernlint: cannot run '%s': %s\n", command.front().c_str(), std::strerror(error));
  _exit(error == ENOENT ? not_found : cannot_run);
}

// The terminal signals the whole process group, so the child already has what the kernel sent, unless it is the
// hang-up that only a session's leader gets.
bool is_for_child(const siginfo_t& signal, pid_t child) {
  if (signal.si_signo == 0 || signal.si_signo == SIGCHLD) return false;
  if (signal.si_code == SI_KERNEL) return signal.si_signo == SIGHUP && getsid(0) == getpid();
  return signal.si_pid != child;
}

bool is_runnable(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string find_command(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (is_runnable(name)) return name;
    if (access(name.c_str(), F_OK) == 0)
      throw RecordError("cannot run '" + name + "': it is not executable", cannot_run);
    throw RecordError("cannot run '" + name + "': there is no such file", not_found);
  }
  const char* path = std::getenv("PATH");
  std::istringstream folders(std::string(path != nullptr ? path : "/bin:/usr/bin") + ':');
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string candidate = std::filesystem::path(folder) / name;
    if (is_runnable(candidate)) return candidate;
  }
  throw RecordError(
      "cannot run '" + name + "': it is not on the PATH" + (is_runnable(name) ? "; write './" + name + "'" : ""),
      not_found);
}

End run_child(const std::vector<std::string>& command, const std::map<std::string, std::string>& environment) {
  const HeldSignals signals;
  const pid_t child = fork();
  if (child < 0) throw RecordError(std::string("cannot start a process: ") + std::strerror(errno));
  if (child == 0) {
    signals.restore();
    become(command, environment);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const siginfo_t signal = signals.next(1);
    if (is_for_child(signal, child)) kill(child, signal.si_signo);
  }
  // A signal that ended the child must not end us before the profile is closed.
  while (signals.next(0).si_signo != 0) {
  }
  return WIFSIGNALED(status) ? End{.signal = WTERMSIG(status)} : End{.status = WEXITSTATUS(status)};
}

int leave_as(const End& end) {
  if (end.signal == 0) return static_cast<int>(end.status);
  const int signal = static_cast<int>(end.signal);
  const rlimit no_core{};  // ours would overwrite the command's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace kernlint::recording
