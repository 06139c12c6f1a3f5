#pragma once

#include <cuda.h>

#include <memory>
#include <optional>

#include "cupti_probe/probe/libraries.h"

namespace kernlint::probe {

struct RangeFigures {
  double occupancy = 0;
  double local_load_bytes = 0;
  double local_store_bytes = 0;
};

// CUPTI's range profiler on one context, set up for one range in one pass. Its methods throw std::runtime_error.
class RangeProfiler {
 public:
  virtual ~RangeProfiler() = default;

  // Notes the work that the context has been given so far. Neither of these two waits.
  virtual void mark_work() = 0;
  virtual bool marked_work_is_done() = 0;

  // Both wait for the device. The result is empty where the range held no kernel.
  virtual void open_range() = 0;
  virtual std::optional<RangeFigures> close_range() = 0;

  // Its context is gone, so that there is nothing left to give back.
  virtual void abandon() = 0;
};

std::unique_ptr<RangeProfiler> make_range_profiler(const Driver& driver, const Cupti& cupti, CUcontext context,
                                                   int device);

}  // namespace kernlint::probe
