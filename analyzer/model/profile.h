#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/location.h"
#include "model/measurement.h"

namespace kernlint {

// One call on the host's stack, inlined ones too.
struct HostFrame {
  Location where;  // as the debug information has it, which may be a path of another machine
  std::string function;
  bool in_library = false;         // a toolkit or system header, or code that nvcc generated
  std::optional<bool> launches;    // whether a launch is written there; unknown where the file cannot be read
  bool in_working_folder = false;  // its file was found there, so it cannot be another of the same name
  std::string code;                // the line's text, likewise
};

struct RecordedKernel {
  std::string symbol;
  std::string identity;  // symbol_identity(symbol)
  std::string name;
};

// All launches of one kernel from one host stack, with one shape and outcome, on one GPU.
struct RecordedLaunch {
  std::size_t kernel = 0;  // index into Profile::kernels
  std::size_t stack = 0;   // index into Profile::stacks
  std::size_t gpu = 0;     // index into Profile::GPUs
  bool has_shape = true;   // false for the shapes that no longer fitted into the probe's table
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  std::int64_t dynamic_shared_bytes = 0;
  std::optional<std::array<std::int64_t, 3>> cluster;
  bool cooperative = false;
  RecordedResources resources;
  std::int64_t count = 0;  // the failed ones too
  std::int64_t failed = 0;
  LaunchFailure failure = LaunchFailure::none;
  bool failure_certain = true;
  std::string error;
  std::int64_t timed = 0;
  double total_seconds = 0;  // of the timed ones
  double max_seconds = 0;
  std::optional<double> achieved_occupancy;
  std::optional<double> local_load_bytes;  // for one launch
  std::optional<double> local_store_bytes;
};

// What `kernlint record` saw of one command, with all its processes.
struct Profile {
  std::string path;
  std::vector<Gpu> gpus;              // those that were used; identical ones are one
  std::vector<std::string> problems;  // why it is not the whole of a clean run
  std::vector<std::string> remarks;   // failed allocations, peak memory, missing debug information
  std::vector<RecordedKernel> kernels;
  std::vector<std::vector<HostFrame>> stacks;  // innermost first; only frames with a source line
  std::vector<RecordedLaunch> launches;
  bool complete = true;  // no launch can be missing, so a kernel that is absent never ran
};

}  // namespace kernlint
