#include "cupti_probe/probe/counters.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <thread>

namespace kernlint::probe {
namespace {

using namespace std::chrono_literals;

constexpr int tries_of_a_row = 2;
constexpr int tries_of_a_kernel = 16;
constexpr Counters::Duration shortest_wait = 2ms;  // even an idle device takes a moment to answer
constexpr auto longest_wait_for_other_threads = 10s;

}  // namespace

bool Counters::is_wanted(const Row& row, std::string_view symbol) {
  const LaunchKey& key = row.figures.key;
  // NCCL's kernels wait for each other across devices, so none should be held back.
  return !stopped_ && captures_ <= 0 && key.folded == 0 && symbol.find("nccl") == std::string_view::npos &&
         tries_of_rows_[row.id] < tries_of_a_row && tries_of_kernels_[key.kernel] < tries_of_a_kernel;
}

bool Counters::wait_for_idle(RangeProfiler& profiler, int own_calls, bool patiently) {
  const auto start = std::chrono::steady_clock::now();
  const Duration limit = std::max(shortest_wait, patiently ? std::min(longest_wait_, patience_) : Duration());
  const auto wait_until = [&](const auto& done) {
    while (!done()) {
      if (std::chrono::steady_clock::now() - start >= limit) return false;
      std::this_thread::sleep_for(50us);
    }
    return true;
  };
  if (wait_until([&] { return calls_under_way_ <= own_calls; }) && captures_ <= 0) {
    profiler.mark_work();
    if (wait_until([&] { return profiler.marked_work_is_done(); })) return true;
  }
  if (patiently) patience_ -= std::chrono::steady_clock::now() - start;
  return false;
}

void Counters::close_range(int own_calls, bool patiently) {
  if (open_row_ == nullptr) return;
  RangeProfiler& profiler = *profilers_.at(open_context_);
  if (!wait_for_idle(profiler, own_calls, patiently)) return;
  Row& row = *std::exchange(open_row_, nullptr);
  const auto measured = profiler.close_range();
  if (!measured || spoilt_) return;
  tally_.update(row, [&](recording::Launch& figures) {
    ++figures.sampled;
    figures.occupancy_ppm += std::llround(measured->occupancy * 1e6);
    figures.local_load_bytes += std::llround(measured->local_load_bytes);
    figures.local_store_bytes += std::llround(measured->local_store_bytes);
  });
}

bool Counters::open_range(CUcontext context, Row& row) {
  ++tries_of_rows_[row.id];
  ++tries_of_kernels_[row.figures.key.kernel];
  std::unique_ptr<RangeProfiler>& profiler = profilers_[context];
  if (!profiler) profiler = factory_(context, static_cast<int>(row.figures.key.device));
  if (open_row_ != nullptr || !wait_for_idle(*profiler, 1, true)) {
    tally_.add_problem("the counters of some launches were not read, because earlier kernels were still running");
    return false;
  }
  spoilt_ = false;
  profiler->open_range();
  open_context_ = context;
  open_row_ = &row;
  return true;
}

void Counters::give_up(const std::exception& error) {
  stopped_ = true;
  open_row_ = nullptr;
  profilers_.clear();
  tally_.add_problem(std::string("the counters were not read, though all else was recorded: ") + error.what());
}

bool Counters::before_call(CUcontext context, Row* row, std::string_view symbol) {
  std::unique_lock lock(mutex_, longest_wait_for_other_threads);
  ++calls_under_way_;
  if (!lock) {
    spoilt_ = true;
    return false;
  }
  try {
    if (!spoilt_) close_range(1, true);
    if (open_row_ != nullptr && context == open_context_) spoilt_ = true;
    if (row == nullptr || !is_wanted(*row, symbol)) return false;
    close_range(1, false);
    if (!open_range(context, *row)) return false;
  } catch (const std::exception& error) {
    give_up(error);
    return false;
  }
  lock.release();
  return true;
}

void Counters::after_call(bool measured, bool succeeded) {
  --calls_under_way_;
  if (!measured) return;
  const std::lock_guard lock(mutex_, std::adopt_lock);
  if (!succeeded) spoilt_ = true;
  try {
    close_range(0, true);
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void Counters::collect() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  try {
    close_range(0, false);
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void Counters::release() {
  collect();
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || captures_ > 0) return;
  std::erase_if(profilers_, [&](const auto& entry) {
    try {
      return (open_row_ == nullptr || entry.first != open_context_) && wait_for_idle(*entry.second, 0, false);
    } catch (const std::exception&) {
      return true;  // a broken context has no work to wait for
    }
  });
}

void Counters::forget(CUcontext context) {
  const std::unique_lock lock(mutex_, longest_wait_for_other_threads);
  if (!lock) return;
  if (context == open_context_) open_row_ = nullptr;
  if (auto entry = profilers_.extract(context); entry && entry.mapped()) entry.mapped()->abandon();
}

}  // namespace kernlint::probe
