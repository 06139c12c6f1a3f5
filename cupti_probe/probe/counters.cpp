#include "cupti_probe/probe/counters.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <thread>
#include <utility>

namespace kernlint::probe {
namespace {

constexpr int tries_of_a_row = 2;
constexpr int tries_of_a_kernel = 16;
constexpr std::chrono::steady_clock::duration longest_wait = std::chrono::seconds(2);

}  // namespace

bool Counters::is_wanted(const Row& row, std::string_view symbol) {
  const LaunchKey& key = row.figures.key;
  // NCCL's kernels wait for each other across devices, so none may be held back.
  return !stopped_ && captures_ <= 0 && key.folded == 0 && symbol.find("nccl") == std::string_view::npos &&
         tries_of_rows_[row.id] < tries_of_a_row && tries_of_kernels_[key.kernel] < tries_of_a_kernel;
}

bool Counters::wait_until(const std::function<CUresult()>& query) {
  const auto start = std::chrono::steady_clock::now();
  CUresult state = query();
  for (; state == CUDA_ERROR_NOT_READY; state = query()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= std::min(longest_wait, patience_)) {
      patience_ -= waited;
      tally_.add_problem("the counters of some launches were not read, because earlier kernels were still running");
      break;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return state == CUDA_SUCCESS;
}

// Returns whether the profiler is free for the next range.
bool Counters::settle(bool wait) {
  if (pending_.finished == nullptr) return true;
  const auto query = [&] { return api_.cuEventQuery(pending_.finished); };
  if (wait ? !wait_until(query) : query() != CUDA_SUCCESS) return false;
  const Pending done = std::exchange(pending_, {});
  api_.cuEventDestroy_v2(done.finished);
  const auto measured = profilers_.at(done.context)->read_range();
  if (measured && done.row != nullptr) {
    tally_.update(*done.row, [&](recording::Launch& figures) {
      ++figures.sampled;
      figures.occupancy_ppm += std::llround(measured->occupancy * 1e6);
      figures.local_load_bytes += std::llround(measured->local_load_bytes);
      figures.local_store_bytes += std::llround(measured->local_store_bytes);
    });
  }
  return true;
}

void Counters::give_up(const std::exception& error) {
  stopped_ = true;
  pending_ = {};
  profilers_.clear();
  tally_.add_problem(std::string("the counters were not read, though all else was recorded: ") + error.what());
}

bool Counters::before_launch(CUcontext context, CUstream stream, Row& row, std::string_view symbol) {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    note_other_work();
    return false;
  }
  if (!is_wanted(row, symbol)) return false;
  ++tries_of_rows_[row.id];
  ++tries_of_kernels_[row.figures.key.kernel];
  try {
    if (!settle(true) || !wait_until([&] { return api_.cuStreamQuery(stream); })) return false;
    std::unique_ptr<RangeProfiler>& profiler = profilers_[context];
    if (!profiler) profiler = factory_(context, static_cast<int>(row.figures.key.device));
    disturbed_ = false;
    profiler->open_range();
  } catch (const std::exception& error) {
    give_up(error);
    return false;
  }
  pending_ = {.row = &row, .context = context};
  lock.release();
  return true;
}

void Counters::after_launch(CUstream stream, bool launched) {
  const std::lock_guard lock(mutex_, std::adopt_lock);
  try {
    profilers_.at(pending_.context)->close_range();
    if (!launched || disturbed_) pending_.row = nullptr;
    if (api_.cuEventCreate(&pending_.finished, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS ||
        api_.cuEventRecord(pending_.finished, stream) != CUDA_SUCCESS) {
      throw std::runtime_error("the context no longer works");
    }
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void Counters::collect() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || captures_ > 0) return;
  try {
    settle(false);
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void Counters::release_profilers() {
  collect();
  const std::lock_guard lock(mutex_);
  pending_ = {};
  profilers_.clear();
}

}  // namespace kernlint::probe
