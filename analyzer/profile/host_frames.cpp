#include "profile/host_frames.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <system_error>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace kernlint {
namespace {

namespace fs = std::filesystem;

constexpr int longest_statement = 12;  // in lines
constexpr std::size_t longest_code = 160;
constexpr std::int64_t largest_source = std::int64_t{16} << 20;

bool is_library_file(llvm::StringRef path) {
  constexpr std::array marks{"/usr/include/",   "/usr/lib/",      "/usr/local/cuda", "/include/c++/",
                             "/include/crt/",   "/include/cccl/", "/include/cub/",   "/include/thrust/",
                             "-linux/include/", "/tmpxft_",       ".cudafe1.",       "/cuda_runtime.h",
                             "/site-packages/", "/sysdeps/"};
  return std::ranges::any_of(marks, [&](const char* mark) { return path.contains(mark); });
}

// The tree may lie elsewhere on this machine: tries ever shorter ends of the path, from the working directory.
std::string local_path(const fs::path& recorded) {
  std::error_code error;
  if (fs::is_regular_file(recorded, error)) return real_path(recorded);
  const fs::path relative = recorded.relative_path();
  for (auto first = relative.begin(); first != relative.end(); ++first) {
    fs::path end;
    for (auto part = first; part != relative.end(); ++part) end /= *part;
    if (fs::is_regular_file(end, error)) return real_path(end);
  }
  return {};
}

bool starts_a_launch(llvm::StringRef code) {
  return code.contains("<<<") || code.contains("LaunchKernel") || code.contains("LaunchCooperativeKernel") ||
         code.contains("AddKernelNode");
}

llvm::StringRef code_of(const std::string& line) { return llvm::StringRef(line).split("//").first.rtrim(); }

// The compiler may give any line of a launch that spans several.
void find_launch(const std::vector<std::string>& lines, HostFrame& frame) {
  if (static_cast<std::size_t>(frame.where.line) > lines.size()) return;
  frame.launches = false;
  frame.code = code_of(lines[static_cast<std::size_t>(frame.where.line - 1)]).ltrim().take_front(longest_code).str();
  for (int line = frame.where.line; line > std::max(0, frame.where.line - longest_statement); --line) {
    const llvm::StringRef code = code_of(lines[static_cast<std::size_t>(line - 1)]);
    if (line != frame.where.line && (code.ends_with(";") || code.ends_with("{") || code.ends_with("}"))) return;
    if (!starts_a_launch(code)) continue;
    frame.launches = true;
    frame.where.line = line;
    frame.where.column = static_cast<int>(code.size() - code.ltrim().size()) + 1;
    return;
  }
}

}  // namespace

HostFrames::HostFrames(const recording::Recording& recording) {
  for (const auto& [build, section] : recording.sections) {
    for (const auto& [id, line] : section.all<recording::SourceLine>()) {
      if (!line.file.empty() && line.line > 0 && line.line <= std::numeric_limits<int>::max()) {
        lines_[{build, line.address}].push_back(&line);
      }
    }
  }
}

const HostFrames::SourceFile& HostFrames::source_file(const std::string& recorded) {
  const auto [entry, added] = files_.try_emplace(recorded, SourceFile{as_utf8(recorded)});
  SourceFile& file = entry->second;
  const std::string path = added && !is_library_file(recorded) ? local_path(recorded) : "";
  if (path.empty()) return file;
  try {
    const std::string text = decode_text(read_file(path, largest_source));
    for (const std::string_view line : split_lines(text)) file.lines.emplace_back(line);
    file.path = path;
  } catch (const InputError&) {
    file.lines.clear();  // its frames still have their lines
  }
  return file;
}

HostFrame HostFrames::frame_at(const recording::SourceLine& line) {
  const SourceFile& file = source_file(line.file);
  // nvcc rewrites a launch before the host compiler sees it, so the recorded column means nothing.
  HostFrame frame{
      .where = {file.path, static_cast<int>(line.line)},
      .function = as_utf8(line.function),
      .in_library = is_library_file(line.file) || line.function.find("__device_stub_") != std::string::npos};
  frame.in_working_folder = !file.lines.empty() && is_below(file.path, real_path("."));
  if (!frame.in_library) find_launch(file.lines, frame);
  return frame;
}

std::vector<HostFrame> HostFrames::of(const recording::Section& process, recording::Number stack) {
  constexpr std::size_t most_frames = 256;
  std::vector<HostFrame> frames;
  const auto* recorded = process.find<recording::Stack>(stack);
  if (recorded == nullptr) return frames;
  for (const recording::Frame& frame : recorded->frames) {
    const auto* module = process.find<recording::Module>(frame.module);
    const auto found = module != nullptr ? lines_.find({module->build, frame.address}) : lines_.end();
    if (found == lines_.end()) continue;
    for (const recording::SourceLine* line : found->second) {
      if (frames.size() == most_frames) return frames;
      frames.push_back(frame_at(*line));
    }
  }
  return frames;
}

}  // namespace kernlint
