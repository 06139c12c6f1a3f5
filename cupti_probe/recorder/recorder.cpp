#include "cupti_probe/recorder/recorder.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <optional>
#include <system_error>

#include "cupti_probe/format/lines.h"
#include "cupti_probe/format/profile_file.h"
#include "cupti_probe/format/recording.h"
#include "cupti_probe/format/verdict.h"

namespace kernlint::recording {
namespace {

namespace fs = std::filesystem;

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

void say(const std::string& message) { std::fprintf(stderr, "kernlint: %s\n", message.c_str()); }

std::string find_probe() {
  std::error_code error;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  const fs::path probe = prefix / KERNLINT_PRIVATE_DIR / "libkernlint-probe.so";
  if (!fs::exists(probe, error)) {
    throw RecordError("the probe is missing: " + probe.string() + " (it is built where CUPTI's headers are installed)");
  }
  return probe;
}

// The command may change its working directory, and the profile is replaced when it is closed.
std::string real_profile_path(const std::string& name, const std::string& program) {
  std::error_code error;
  const std::string refusal = "cannot write the profile '" + name + "': ";
  if (fs::exists(name, error) && !fs::is_regular_file(name, error))
    throw RecordError(refusal + "it is not a plain file");
  if (fs::equivalent(name, program, error)) throw RecordError(refusal + "it is the program to be run");
  const fs::path path = fs::weakly_canonical(fs::absolute(name, error), error);
  if (error) throw RecordError(refusal + error.message());
  return path;
}

std::string opening_lines(const RecordRequest& request, const std::string& section) {
  Run run{.counters = request.counters ? 1 : 0};
  // Arguments can hold secrets, and profiles get passed around.
  run.command = fs::path(request.command.front()).filename();
  std::string lines = write_line(section, 0, run);
  if (const char* other = std::getenv(injection_variable); other != nullptr && *other != '\0') {
    const std::string text = "another tool had set " + std::string(injection_variable) + " to '" + other +
                             "'; only one can be loaded, so it saw nothing of this run";
    lines += write_line(section, 1, Problem{.text = text});
  }
  return lines;
}

// Returns the descriptor that announces this recorder. Under an MPI launcher, the ranks' recorders share the file.
int open_profile(const std::string& path, const std::string& lines) {
  try {
    ProfileFile file(path, ProfileFile::Missing::create);
    const bool first = !file.has_recorder();
    if (const std::string old = first ? file.read() : ""; !old.empty() && !old.starts_with(signature)) {
      throw RecordError("will not write over '" + path + "', which is not a profile");
    }
    if (first) file.clear();
    file.append(first ? first_line() + lines : lines);
    return file.announce_recorder();
  } catch (const std::system_error& error) {
    throw RecordError("cannot write the profile '" + path + "': " + error.what());
  }
}

std::optional<std::string> why_no_gpu() {
  unsetenv(injection_variable);
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return "this machine has no NVIDIA driver (libcuda.so.1), so no GPU";
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const int error = start != nullptr ? start(0) : -1;
  if (error == 0) return std::nullopt;
  return "the CUDA driver finds no GPU that it can use (error " + std::to_string(error) + ")";
}

std::string closing_lines(const std::string& path, const std::string& section, const End& end) {
  std::string lines = write_line(section, 0, end);
  const Verdict verdict = judge(parse_recording(ProfileFile(path).read()));
  const bool unexplained = verdict.launches == 0 && !verdict.cut_short;
  if (const auto reason = unexplained ? why_no_gpu() : std::nullopt) {
    const std::string what = verdict.processes == 0 ? "the command never used CUDA, and " : "";
    lines += write_line(section, 2, Problem{.text = "nothing was recorded: " + what + *reason, .loses_launches = 1});
  }
  return lines;
}

void summarise(const Verdict& verdict, const std::string& name) {
  std::string summary =
      "recorded " + std::to_string(verdict.launches) + (verdict.launches == 1 ? " launch" : " launches");
  if (verdict.refused > 0) summary += " (" + std::to_string(verdict.refused) + " failed)";
  if (verdict.processes > 1) summary += " of " + std::to_string(verdict.processes) + " processes";
  say(summary + " in " + name);
  for (const std::string& problem : verdict.problems) say("warning: " + problem);
}

// The last recorder to leave drops the records that later ones replaced, and speaks for all.
bool close_profile(const std::string& path, const std::string& name, const std::string& lines, int announcement) {
  ProfileFile file(path);
  close(announcement);
  file.append(lines);
  if (file.has_recorder()) return false;
  const Recording recording = parse_recording(file.read());
  summarise(judge(recording), name);
  if (recording.damaged_lines > 0) return false;
  try {
    file.replace(write_recording(recording));
  } catch (const std::system_error&) {
    return false;  // the longer file says the same
  }
  return true;
}

std::string expand_placeholder(const std::string& pattern, std::size_t& at) {
  const char letter = pattern[++at];
  if (letter == 'p') return std::to_string(getpid());
  if (letter == '%') return "%";
  if (letter == 'h') {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return host.data();
  }
  if (pattern.compare(at, 2, "q{") != 0) return {'%', letter};
  const std::size_t end = pattern.find('}', at);
  if (end == std::string::npos) throw RecordError("'" + pattern + "' lacks the '}' of %q{NAME}");
  const std::string name = pattern.substr(at + 2, end - at - 2);
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) throw RecordError("'" + pattern + "' names the variable " + name + ", which is not set");
  at = end;
  return value;
}

}  // namespace

std::string expand_profile_name(const std::string& pattern) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    name += pattern[at] == '%' && at + 1 < pattern.size() ? expand_placeholder(pattern, at) : pattern.substr(at, 1);
  }
  return name;
}

RecordResult record(const RecordRequest& request) {
  if (request.profile.empty()) throw RecordError("name the profile to write with '-o PROFILE'");
  if (request.command.empty()) throw RecordError("name the command to record after '--'");
  const std::string probe = find_probe();
  const std::string name = expand_profile_name(request.profile);
  RecordResult result{.profile = real_profile_path(name, find_command(request.command.front()))};
  const std::string section = new_section_name();
  const int announcement = open_profile(result.profile, opening_lines(request, section));
  result.end = run_child(request.command, {{injection_variable, probe},
                                           {profile_variable, result.profile},
                                           {counters_variable, request.counters ? "1" : "0"}});
  std::signal(SIGPIPE, SIG_IGN);  // a closed standard error must not change the exit status
  try {
    result.closed =
        close_profile(result.profile, name, closing_lines(result.profile, section, result.end), announcement);
  } catch (const FormatError&) {
    say("warning: the profile '" + name + "' was overwritten while the command ran");
  } catch (const std::exception& error) {
    say("warning: the profile '" + name + "' is cut short, because it cannot be written: " + error.what());
  }
  return result;
}

}  // namespace kernlint::recording
