#include "profile/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <system_error>
#include <utility>

#include <set>
#include "cupti_probe/format/errors.h"
#include "cupti_probe/format/lines.h"
#include "cupti_probe/format/profile_file.h"
#include "cupti_probe/format/recording.h"
#include "cupti_probe/format/verdict.h"
#include "hardware/gpus.h"
#include "profile/host_frames.h"
#include "profile/source_lines.h"
#include "support/error.h"
#include "support/files.h"
#include "support/symbols.h"
#include "support/text.h"

namespace kernlint {
namespace {

using recording::Number;
using recording::Section;

// Small enough that later sums and products cannot overflow, whatever the file says.
Number bounded(Number value) { return std::min(value, Number{1} << 40); }
int narrowed(Number value) { return static_cast<int>(std::min<Number>(value, 1 << 20)); }
recording::Triple bounded(recording::Triple shape) {
  for (Number& size : shape) size = std::min<Number>(size, std::numeric_limits<std::uint32_t>::max());
  return shape;
}

recording::Recording parse(const std::string& path, std::string_view bytes) {
  try {
    return recording::parse_recording(looks_like_profile(bytes) ? decode_text(bytes) : "");
  } catch (const recording::FormatError& error) {
    throw InputError(fmt::format("'{}' {}", display_path(path), error.what()));
  }
}

Gpu gpu_of(const recording::Device& device) {
  Gpu gpu{.name = as_utf8(device.name),
          .architecture = {.major = narrowed(device.major), .minor = narrowed(device.minor)},
          .sm_count = narrowed(device.sms),
          .clock_hz = static_cast<double>(device.clock_khz) * 1e3,
          .memory_bytes = device.memory_bytes,
          // Two transfers in each cycle.
          .memory_bytes_per_second =
              static_cast<double>(device.memory_khz) * 2e3 * static_cast<double>(device.bus_bits) / 8,
          .l2_bytes = device.l2_bytes,
          .integrated = device.integrated != 0};
  return complete_gpu(std::move(gpu), device.watchdog != 0);
}

void set_measures(const recording::Launch& row, RecordedLaunch& launch) {
  launch.resources = {narrowed(row.registers), bounded(row.static_shared), bounded(row.local),
                      narrowed(row.max_threads)};
  if (row.max_threads > 0) launch.resources.max_dynamic_bytes = bounded(row.max_dynamic_shared);
  launch.count = bounded(row.count);
  launch.timed = bounded(row.timed);
  if (row.timed > 0) {
    launch.total_seconds = static_cast<double>(row.total_ns) / 1e9;
    launch.max_seconds = static_cast<double>(row.max_ns) / 1e9;
  }
  if (row.sampled == 0) return;
  const auto mean = [&](Number sum) { return static_cast<double>(sum) / static_cast<double>(row.sampled); };
  launch.achieved_occupancy = std::min(1.0, mean(row.occupancy_ppm) / 1e6);
  launch.local_load_bytes = mean(bounded(row.local_load_bytes));
  launch.local_store_bytes = mean(bounded(row.local_store_bytes));
}

void set_failure(const Section& process, const recording::Launch& row, RecordedLaunch& launch) {
  if (row.key.error != 0) {
    launch.failed = launch.count;
    launch.failure = recording::breaks_context(row.key.error) ? LaunchFailure::after_fault : LaunchFailure::refused;
    launch.error = recording::error_name(row.key.error);
  } else if (const auto* fault = row.fault != 0 ? process.find<recording::Fault>(row.fault) : nullptr) {
    launch.count = std::max<Number>(launch.count, 1);
    launch.failure =
        fault->error == recording::launch_timeout_error ? LaunchFailure::timed_out : LaunchFailure::faulted;
    launch.failure_certain = fault->suspects == 1;
    launch.failed = launch.failure_certain ? 1 : 0;
    launch.error = recording::error_name(fault->error);
  }
}

// Gathers the processes of a recording into one profile.
class Gatherer {
 public:
  Gatherer(const recording::Recording& recording, Profile& profile) : frames_(recording), profile_(profile) {}

  void add(const Section& process) {
    stacks_.clear();
    for (const auto& [id, row] : process.all<recording::Launch>()) add_launch(process, row);
    for (const auto& [id, failure] : process.all<recording::FailedAllocation>())
      add_failed_allocation(process, failure);
    for (const auto& [id, memory] : process.all<recording::Memory>()) {
      if (const auto gpu = gpu_index(process, id)) peaks_[*gpu] = std::max(peaks_[*gpu], memory.peak_bytes);
    }
  }

  void finish() {
    for (const auto& [gpu, bytes] : peaks_) {
      profile_.remarks.push_back(fmt::format("one process's device allocations peaked at {} on the {}",
                                             readable_bytes(bytes), profile_.gpus[gpu].name));
    }
    if (cardless_ == 0) return;
    profile_.problems.push_back(fmt::format("launches with no known GPU were left out: {}", with_commas(cardless_)));
    profile_.complete = false;
  }

 private:
  std::optional<std::size_t> gpu_index(const Section& process, Number id) {
    const auto* device = process.find<recording::Device>(id);
    if (device == nullptr) return std::nullopt;
    const auto [entry, added] = gpus_.try_emplace(*device, profile_.gpus.size());
    if (added) profile_.gpus.push_back(gpu_of(*device));
    return entry->second;
  }

  std::size_t kernel_index(const Section& process, Number id) {
    const auto* kernel = process.find<recording::Kernel>(id);
    const std::string symbol = kernel != nullptr ? as_utf8(kernel->symbol) : "";
    const auto [entry, added] = kernels_.try_emplace(symbol, profile_.kernels.size());
    if (added && symbol.empty()) {
      profile_.kernels.push_back({.name = "(unnamed kernel)"});
    } else if (added) {
      profile_.kernels.push_back({symbol, symbol_identity(symbol), symbol_display_name(symbol)});
    }
    return entry->second;
  }

  std::size_t stack_index(const Section& process, Number id) {
    const auto [entry, added] = stacks_.try_emplace(id, profile_.stacks.size());
    if (added) profile_.stacks.push_back(frames_.of(process, id));
    return entry->second;
  }

  void add_launch(const Section& process, const recording::Launch& row) {
    const recording::LaunchKey& key = row.key;
    const auto gpu = gpu_index(process, key.device);
    if (!gpu) {
      cardless_ = recording::saturating_sum(cardless_, row.count);
      return;
    }
    RecordedLaunch launch{.kernel = kernel_index(process, key.kernel),
                          .stack = stack_index(process, key.stack),
                          .gpu = *gpu,
                          .has_shape = key.folded == 0,
                          .grid = bounded(key.grid),
                          .block = bounded(key.block),
                          .dynamic_shared_bytes = bounded(key.dynamic_shared),
                          .cooperative = key.cooperative != 0};
    if (key.cluster != recording::Triple()) launch.cluster = bounded(key.cluster);
    set_measures(row, launch);
    set_failure(process, row, launch);
    profile_.launches.push_back(std::move(launch));
  }

  void add_failed_allocation(const Section& process, const recording::FailedAllocation& failure) {
    constexpr std::size_t most_remarks = 32;
    const std::vector<HostFrame> frames = frames_.of(process, failure.stack);
    const auto own = std::ranges::find(frames, false, &HostFrame::in_library);
    const std::string place =
        own == frames.end() ? "" : fmt::format(" at {}:{}", display_path(own->where.file), own->where.line);
    const std::string remark = fmt::format(
        "{}{} failed with {}, asking for {}{}", counted(failure.count, "device allocation"), place,
        recording::error_name(failure.error), failure.count > 1 ? "up to " : "", readable_bytes(failure.largest_bytes));
    if (profile_.remarks.size() < most_remarks && std::ranges::count(profile_.remarks, remark) == 0) {
      profile_.remarks.push_back(remark);
    }
  }

  HostFrames frames_;
  Profile& profile_;
  std::map<recording::Device, std::size_t> gpus_;
  std::map<std::string, std::size_t> kernels_;
  std::map<Number, std::size_t> stacks_;  // of the process in hand
  std::map<std::size_t, Number> peaks_;
  Number cardless_ = 0;
};

}  // namespace

bool looks_like_profile(std::string_view bytes) {
  return decode_text(bytes.substr(0, 64)).starts_with(recording::signature);
}

Profile read_profile(const std::string& path) {
  recording::Recording recording = parse(path, read_file(path));
  const recording::Verdict verdict = judge(recording);
  SourceLineNotes notes = resolve_source_lines(recording, path);
  Profile profile{.path = path, .remarks = std::move(notes.remarks), .complete = verdict.complete};
  for (const std::string& problem : verdict.problems) profile.problems.push_back(as_utf8(problem));
  for (const std::string& problem : notes.problems) profile.problems.push_back(as_utf8(problem));
  try {
    Gatherer gatherer(recording, profile);
    for (const auto& [name, section] : recording.sections) gatherer.add(section);
    gatherer.finish();
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}': {}", display_path(path), error.what()));
  }
  return profile;
}

std::vector<std::string> store_source_lines(const std::string& path) {
  recording::Recording resolved = parse(path, read_file(path));
  SourceLineNotes notes = resolve_source_lines(resolved, path);
  try {
    // Appending keeps what a later probe added to the format, and what a process that outlived the recorder wrote.
    recording::ProfileFile file(real_path(path));
    if (file.has_recorder()) throw InputError(fmt::format("'{}' is still being recorded", display_path(path)));
    const std::string stored = file.read();
    if (!stored.starts_with(recording::signature)) {
      throw InputError(
          fmt::format("'{}' was saved again in another encoding, and cannot be added to", display_path(path)));
    }
    const std::vector<std::string_view> stored_lines = split_lines(stored);
    const std::set<std::string_view> known(stored_lines.begin(), stored_lines.end());
    std::string added = stored.ends_with('\n') ? "" : "\n";
    for (const auto& [build, section] : resolved.sections) {
      for (const auto& [id, line] : section.all<recording::SourceLine>()) {
        const std::string record = recording::write_line(build, id, line);
        if (!known.contains(split_lines(record).front())) added += record;
      }
    }
    file.append(added);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot write '{}': {}", display_path(path), error.what()));
  }
  notes.problems.insert(notes.problems.end(), notes.remarks.begin(), notes.remarks.end());
  return notes.problems;
}

}  // namespace kernlint
