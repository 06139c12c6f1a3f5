#pragma once

#include <cuda.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "cupti_probe/probe/range_profiler.h"
#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// Reads hardware counters around the first few launches of each kernel and shape.
//
// CUPTI waits for the device when a range opens or closes, which would hang a program whose kernel is waiting for the
// host. So both happen only once the context has been seen to be idle, and every wait for that is bounded. When CUPTI
// refuses, the tally is told why, and nothing more is measured.
class Counters {
 public:
  using Duration = std::chrono::steady_clock::duration;
  using ProfilerFactory = std::function<std::unique_ptr<RangeProfiler>(CUcontext, int device)>;

  Counters(Tally& tally, ProfilerFactory factory, Duration longest_wait = std::chrono::seconds(1))
      : tally_(tally), factory_(std::move(factory)), longest_wait_(longest_wait), patience_(10 * longest_wait) {}

  // These two surround each call that gives the device work, or begins a stream capture. `row` is that of a plain
  // launch. The first returns whether the call is being measured, which the second must be told.
  bool before_call(CUcontext context, Row* row = nullptr, std::string_view symbol = {});
  void after_call(bool measured, bool succeeded);

  // Asking whether a context is idle would break its captures.
  void note_capture(bool begins) { captures_ += begins ? 1 : -1; }

  // Takes in the last measurement, if its kernel has finished.
  void collect();

  // Gives CUPTI its profilers back, before a context ends.
  void release();

  // The context is being destroyed, and takes no more calls.
  void forget(CUcontext context);

 private:
  bool is_wanted(const Row& row, std::string_view symbol);
  bool wait_for_idle(RangeProfiler& profiler, int own_calls, bool patiently);
  void close_range(int own_calls, bool patiently);
  bool open_range(CUcontext context, Row& row);
  void give_up(const std::exception& error);

  Tally& tally_;
  const ProfilerFactory factory_;
  const Duration longest_wait_;
  std::atomic<int> captures_{0};
  std::atomic<int> calls_under_way_{0};
  std::atomic<bool> spoilt_{false};  // the open range holds other work too
  std::timed_mutex mutex_;           // held throughout a measured call, which keeps other threads' launches out
  Duration patience_;                // what is left for waits that come to nothing
  bool stopped_ = false;
  std::map<CUcontext, std::unique_ptr<RangeProfiler>> profilers_;
  std::map<Number, int> tries_of_rows_;
  std::map<Number, int> tries_of_kernels_;
  CUcontext open_context_ = nullptr;
  Row* open_row_ = nullptr;  // none when no range is open
};

}  // namespace kernlint::probe
