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

#include "cupti_probe/probe/libraries.h"
#include "cupti_probe/probe/range_profiler.h"
#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// Reads hardware counters around the first few launches of each kernel. Every metric fits into one pass, so no launch
// is repeated, and no wait is endless, since a kernel may be waiting for the host. When CUPTI refuses, the tally is
// told why, and nothing more is measured.
class Counters {
 public:
  using ProfilerFactory = std::function<std::unique_ptr<RangeProfiler>(CUcontext, int)>;

  Counters(const Driver& driver, Tally& tally, ProfilerFactory factory)
      : api_{driver.library}, tally_(tally), factory_(std::move(factory)) {}

  // Returns whether this launch is being measured; the same thread must then call after_launch.
  bool before_launch(CUcontext context, CUstream stream, Row& row, std::string_view symbol);
  void after_launch(CUstream stream, bool launched);

  // A graph launched now would be counted into the range that is open.
  void note_other_work() { disturbed_ = true; }

  // Waiting for the device would break a stream capture.
  void note_capture(bool begins) { captures_ += begins ? 1 : -1; }

  // Takes in the last measurement, if its kernel has finished.
  void collect();
  void release_profilers();

 private:
  struct Api {
    Library library;
    KERNLINT_IMPORT(cuEventCreate);
    KERNLINT_IMPORT(cuEventRecord);
    KERNLINT_IMPORT(cuEventQuery);
    KERNLINT_IMPORT(cuEventDestroy_v2);
    KERNLINT_IMPORT(cuStreamQuery);
  };
  struct Pending {
    Row* row = nullptr;  // none when its figures are to be thrown away
    CUcontext context = nullptr;
    CUevent finished = nullptr;
  };

  bool is_wanted(const Row& row, std::string_view symbol);
  bool wait_until(const std::function<CUresult()>& query);
  bool settle(bool wait);
  void give_up(const std::exception& error);

  const Api api_;
  Tally& tally_;
  const ProfilerFactory factory_;
  std::atomic<int> captures_{0};
  std::atomic<bool> disturbed_{false};
  std::mutex mutex_;  // held from before_launch to after_launch
  bool stopped_ = false;
  std::chrono::steady_clock::duration patience_ = std::chrono::seconds(10);  // for waits that come to nothing
  std::map<CUcontext, std::unique_ptr<RangeProfiler>> profilers_;
  std::map<Number, int> tries_of_rows_;
  std::map<Number, int> tries_of_kernels_;
  Pending pending_;
};

}  // namespace kernlint::probe
