#include "profile/source_lines.h"

#include <fmt/format.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <limits>
#include "profile/binaries.h"
#include "support/symbols.h"

namespace kernlint {
namespace {

using recording::Number;
using recording::SourceLine;

struct Wanted {
  recording::Module module;
  std::set<Number> addresses;
  bool launches = false;  // it makes CUDA calls itself, so its lines are the ones that matter
};

// The system's and the vendors' libraries, for which nobody has debug information or wants it.
bool is_foreign(const std::string& path) {
  constexpr std::array prefixes{
      "libc.so",     "libc-",      "libstdc++", "libpthread", "ld-linux",        "libgomp",      "libffi",
      "libpython",   "libcublas",  "libcudnn",  "libcufft",   "libcurand",       "libcusolver",  "libcusparse",
      "libcutensor", "libnccl",    "libnpp",    "libnvidia-", "libnvrtc",        "libnvJitLink", "libnvjpeg",
      "libnvinfer",  "libnvshmem", "libtorch.", "libtorch_c", "libtorch_python", "libc10"};
  const std::string name = std::filesystem::path(path).filename();
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

std::map<std::string, Wanted> wanted_by_build(const recording::Recording& recording) {
  std::map<std::string, Wanted> builds;
  for (const auto& [name, section] : recording.sections) {
    for (const auto& [id, stack] : section.all<recording::Stack>()) {
      for (const recording::Frame& frame : stack.frames) {
        const auto* module = section.find<recording::Module>(frame.module);
        if (module == nullptr || module->build.empty() || is_foreign(module->path)) continue;
        Wanted& wanted = builds.try_emplace(module->build, Wanted{*module}).first->second;
        wanted.addresses.insert(frame.address);
        wanted.launches |= &frame == stack.frames.data();
      }
    }
  }
  return builds;
}

// A record's id is its address times this, plus its depth, so that the profiles of one binary can be joined.
constexpr Number most_inlined_calls = 256;

// An address with no line gets a record with no file, which shows that it was looked for.
recording::Table<SourceLine> symbolize(const std::string& binary, const std::set<Number>& addresses) {
  llvm::symbolize::LLVMSymbolizer::Options options;
  options.Demangle = false;
  options.UseSymbolTable = false;
  llvm::symbolize::LLVMSymbolizer symbolizer(options);
  recording::Table<SourceLine> lines;
  for (const Number address : addresses) {
    if (address >= std::numeric_limits<Number>::max() / most_inlined_calls) continue;
    const Number first_id = address * most_inlined_calls;
    Number id = first_id;
    auto frames = symbolizer.symbolizeInlinedCode(
        binary, {static_cast<std::uint64_t>(address), llvm::object::SectionedAddress::UndefSection});
    if (!frames) llvm::consumeError(frames.takeError());
    for (std::uint32_t depth = 0; frames && depth < frames->getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo& frame = frames->getFrame(depth);
      if (frame.Line == 0 || frame.FileName == llvm::DILineInfo::BadString || id == first_id + most_inlined_calls)
        continue;
      const bool named = frame.FunctionName != llvm::DILineInfo::BadString;
      lines.emplace(id++, SourceLine{address, std::filesystem::path(frame.FileName).lexically_normal(), frame.Line,
                                     frame.Column, named ? symbol_display_name(frame.FunctionName) : ""});
    }
    lines.try_emplace(first_id, SourceLine{address});
  }
  return lines;
}

bool has_a_line(const recording::Table<SourceLine>& lines) {
  return std::ranges::any_of(lines, [](const auto& line) { return !line.second.file.empty(); });
}

bool covers(const recording::Table<SourceLine>& lines, std::set<Number> addresses) {
  for (const auto& [id, line] : lines) addresses.erase(line.address);
  return addresses.empty();
}

void describe(const Wanted& wanted, const FoundBinary& binary, const recording::Table<SourceLine>& lines,
              SourceLineNotes& notes) {
  constexpr std::string_view outcome = "its launches are matched by kernel and shape";
  const std::string& path = wanted.module.path;
  if (binary.other_build) {
    notes.problems.push_back(fmt::format("it is from another build: '{}' has changed since it was recorded{}", path,
                                         has_a_line(lines) ? "" : fmt::format(", so {}", outcome)));
  } else if (lines.empty()) {
    notes.remarks.push_back(
        fmt::format("'{}' was not found, so {}; put it beside the profile, or name its folder in KERNLINT_BINARY_PATH",
                    path, outcome));
  } else if (!has_a_line(lines)) {
    notes.remarks.push_back(fmt::format("'{}' has no host debug information (nvcc -g), so {}", path, outcome));
  }
}

}  // namespace

SourceLineNotes resolve_source_lines(recording::Recording& recording, const std::string& profile_path) {
  SourceLineNotes notes;
  BinaryFinder finder(profile_path);
  for (const auto& [build, wanted] : wanted_by_build(recording)) {
    recording::Table<SourceLine>& lines = recording.sections[build].all<SourceLine>();
    const FoundBinary binary = finder.find(wanted.module);
    if (!binary.path.empty() && !(has_a_line(lines) && covers(lines, wanted.addresses))) {
      auto found = symbolize(binary.path, wanted.addresses);
      if (has_a_line(found) || !has_a_line(lines)) lines = std::move(found);
    }
    if (wanted.launches) describe(wanted, binary, lines, notes);
  }
  return notes;
}

}  // namespace kernlint
