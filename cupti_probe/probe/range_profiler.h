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

  virtual void open_range() = 0;
  virtual void close_range() = 0;

  // Once the range's work has finished. Nothing where it held no kernel.
  virtual std::optional<RangeFigures> read_range() = 0;
};

std::unique_ptr<RangeProfiler> make_range_profiler(const Cupti& cupti, CUcontext context, int device);

}  // namespace kernlint::probe
