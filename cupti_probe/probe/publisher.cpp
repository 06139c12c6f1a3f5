#include "cupti_probe/probe/publisher.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "cupti_probe/format/profile_file.h"

namespace kernlint::probe {
namespace {

using namespace std::chrono_literals;

constexpr Publisher::Clock::duration tick_period = 100ms;
constexpr Publisher::Clock::duration longest_between_totals = 10min;
constexpr auto patience = 3s;
constexpr int most_eager_writes = 256;

}  // namespace

bool write_changes(const std::string& profile, Tally& tally) {
  Changes changes = tally.take_changes();
  if (changes.empty()) return true;
  std::string text;
  for (const auto& [key, line] : changes) text += line;
  try {
    recording::ProfileFile(profile).append(text);
    return true;
  } catch (const std::system_error& error) {
    tally.put_back(std::move(changes));
    static std::atomic<bool> said{false};
    if (!said.exchange(true)) {
      std::fprintf(stderr, "kernlint: warning: cannot write the profile '%s': %s\n", profile.c_str(), error.what());
    }
    return false;
  }
}

void Publisher::start() {
  // The thread inherits this mask, so that none of the program's signals is delivered to it.
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([this] {
      pthread_setname_np(pthread_self(), "kernlint-probe");
      while (!finished()) {
        std::this_thread::sleep_for(tick_period);
        tick();
      }
    }).detach();
  } catch (const std::system_error& error) {
    tally_.add_problem(std::string("the probe could not start its thread, so it writes seldom: ") + error.what());
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Publisher::tick() try {
  if (const std::unique_lock lock(fetching_, std::try_to_lock); lock && !finished()) {
    cupti_.cuptiActivityFlushAll(0);
  }
  if (eager_writes_ < most_eager_writes) ++eager_writes_;
  const Clock::time_point now = Clock::now();
  const bool due = now - last_total_ >= std::min((now - started_) / 20, longest_between_totals);
  if (due) last_total_ = now;
  if (due || tally_.has_news()) write();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): memory is short; the next tick tries again
}

bool Publisher::write() {
  const std::unique_lock lock(writing_, patience);
  if (!lock) return false;
  memory_.report_peaks();
  return write_changes(profile_, tally_);
}

void Publisher::write_now() {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);  // unwinding through the driver is not safe
  write();
  pthread_setcancelstate(cancellation, nullptr);
}

void Publisher::after_new_launch_site() {
  awaiting_first_time_ = true;
  tally_.note_news();
  write_news();
}

void Publisher::after_graph_launch() {
  if (early_graph_launches_ <= 0) return;
  --early_graph_launches_;
  awaiting_first_time_ = true;
}

void Publisher::write_news() {
  if (!tally_.has_news() || eager_writes_ <= 0) return;
  --eager_writes_;
  write_now();
}

void Publisher::after_wait(Clock::duration waited) {
  const bool eager = awaiting_first_time_ && eager_writes_ > 0;
  if (waited < tick_period && !eager) return;
  awaiting_first_time_ = false;
  if (const std::unique_lock lock(fetching_, tick_period); lock) cupti_.cuptiActivityFlushAll(0);
  write_news();
}

void Publisher::fetch_all() {
  if (const std::unique_lock lock(fetching_, patience); lock)
    cupti_.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void Publisher::finish() {
  finished_ = true;
  // Many programs exit without waiting for their last kernels, which are mostly short.
  for (const auto deadline = Clock::now() + 2 * tick_period; tally_.awaits_times() && Clock::now() < deadline;) {
    if (const std::unique_lock lock(fetching_, tick_period); lock) cupti_.cuptiActivityFlushAll(0);
    std::this_thread::sleep_for(1ms);
  }
  fetch_all();
  if (!write()) return;
  tally_.put(0, recording::End{});
  write();
}

}  // namespace kernlint::probe
