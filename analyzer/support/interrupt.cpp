#include "support/interrupt.h"

#include <semaphore.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace kernlint {
namespace {

sem_t signalled;
volatile std::sig_atomic_t caught = 0;

struct Registry {
  std::mutex mutex;
  Leftovers leftovers;
};

void remove_while_writers_die(const std::filesystem::path& path) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (!error) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void clean_up_on_signal(Registry* registry) {
  while (sem_wait(&signalled) != 0) {
  }
  registry->mutex.lock();
  for (const pid_t group : registry->leftovers.process_groups) kill(-group, SIGKILL);
  for (const pid_t group : registry->leftovers.process_groups) waitpid(group, nullptr, 0);
  for (const auto& path : registry->leftovers.paths) remove_while_writers_die(path);
  std::signal(caught, SIG_DFL);
  std::raise(caught);
}

extern "C" void wake_cleaner(int number) {
  caught = number;
  sem_post(&signalled);
}

// Never destroyed: the cleaning thread may run while the program exits.
Registry& registry() {
  static Registry* const instance = [] {
    auto* made = new Registry;
    sem_init(&signalled, 0, 0);
    std::thread(clean_up_on_signal, made).detach();
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler == SIG_IGN) continue;  // as under nohup
      action.sa_handler = wake_cleaner;
      action.sa_flags = SA_RESTART;
      sigaction(number, &action, nullptr);
    }
    return made;
  }();
  return *instance;
}

}  // namespace

LeftoversLock::LeftoversLock() : lock_(registry().mutex) {}

Leftovers* LeftoversLock::operator->() const { return &registry().leftovers; }

}  // namespace kernlint
