#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <string>

#include "cupti_probe/format/recording.h"
#include "cupti_probe/probe/session.h"

namespace kernlint::probe {
namespace {

void finish() {
  guarded([](Session& session) {
    if (session.counters) session.counters->release();
    if (!is_still_subscribed(session)) {
      session.tally.add_problem("another profiler, inside the program, shut CUPTI down, so later launches are missing",
                                true);
    }
    session.publisher.finish();
  });
}

void start_session(const std::string& profile, Tally& tally, recording::Process& process) {
  auto* session = new Session(profile, tally);
  std::uint32_t version = 0;
  session->cupti.cuptiGetVersion(&version);
  process.driver = session->driver.version();
  process.cupti = version;
  if (const char* counters = std::getenv(recording::counters_variable); counters != nullptr && *counters == '1') {
    session->counters = std::make_unique<Counters>(tally, [session](CUcontext context, int device) {
      return make_range_profiler(session->driver, session->cupti, context, device);
    });
  }
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  session->launches_block = blocking != nullptr && *blocking == '1';
  current_session = session;
  subscribe_to_calls(*session);
  try {
    subscribe_to_kernel_records(*session);
  } catch (const std::runtime_error& error) {
    tally.add_problem(std::string("kernels are counted but not timed: ") + error.what(), true);
  }
  pthread_atfork(nullptr, nullptr, [] { current_session = nullptr; });
  std::atexit(finish);
  session->publisher.start();
}

void start(const std::string& profile) {
  static auto* tally = new Tally(recording::new_section_name());
  recording::Process process{.pid = getpid(), .program = program_invocation_short_name};
  try {
    start_session(profile, *tally, process);
  } catch (const std::runtime_error& error) {
    current_session = nullptr;
    tally->add_problem("'" + process.program + "' was not recorded: " + error.what(), true);
    tally->put(0, recording::End{});
  }
  tally->put(0, process);
  write_changes(profile, *tally);
}

}  // namespace
}  // namespace kernlint::probe

// The driver calls this from cuInit, in the library that CUDA_INJECTION64_PATH names.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  static std::atomic<bool> started{false};
  const char* profile = std::getenv(kernlint::recording::profile_variable);
  if (profile == nullptr || started.exchange(true)) return 1;
  try {
    kernlint::probe::start(profile);
  } catch (const std::exception&) {
    kernlint::probe::current_session = nullptr;  // out of memory; the program goes on unrecorded
  }
  return 1;
}
