#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>

#include "cupti_probe/probe/device_memory.h"
#include "cupti_probe/probe/libraries.h"
#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// Appends what has changed. Where that fails, it says so once on standard error, and keeps the changes for next time.
bool write_changes(const std::string& profile, Tally& tally);

// Decides when records are fetched from CUPTI and when the profile is written: soon for what is new, and ever more
// seldom for totals, so that a crash loses little and a long run's file stays small.
class Publisher {
 public:
  using Clock = std::chrono::steady_clock;

  Publisher(std::string profile, const Cupti& cupti, Tally& tally, DeviceMemory& memory)
      : profile_(std::move(profile)), cupti_(cupti), tally_(tally), memory_(memory) {}

  // Starts the thread that does this while the program is busy or blocked.
  void start();

  // The rest are called by the program's own threads, which never wait long in them.
  void after_new_launch_site();
  void after_graph_launch();
  void write_news();
  void after_wait(Clock::duration waited);

  // Fetches the records of unfinished kernels too, which CUPTI then forgets.
  void fetch_all();
  void write_now();
  void finish();

  // Destructors can launch kernels after the last exit handler.
  [[nodiscard]] bool finished() const { return finished_.load(std::memory_order_relaxed); }

 private:
  void tick();
  bool write();

  const std::string profile_;
  const Cupti& cupti_;
  Tally& tally_;
  DeviceMemory& memory_;
  const Clock::time_point started_ = Clock::now();
  std::atomic<bool> finished_{false};
  std::atomic<bool> awaiting_first_time_{false};
  std::atomic<int> early_graph_launches_{16};  // which kernels a graph holds is only known once it has run
  std::atomic<int> eager_writes_{256};         // how many more may be made on the program's threads
  std::timed_mutex fetching_;
  std::timed_mutex writing_;
  Clock::time_point last_total_ = started_;
};

}  // namespace kernlint::probe
