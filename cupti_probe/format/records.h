#pragma once

// The records of a profile, as docs/profile-format.md describes them. Each lists its fields once, for the writer and
// the reader alike.

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kernlint::recording {

using Number = std::int64_t;
using Triple = std::array<Number, 3>;

// How the recorder hands its settings to the probe.
inline constexpr const char* profile_variable = "KERNLINT_RECORD_PROFILE";
inline constexpr const char* counters_variable = "KERNLINT_RECORD_COUNTERS";

struct Run {
  static constexpr std::string_view kind = "run";
  std::string command;
  Number counters = 0;

  static void fields(auto& self, auto&& visit) {
    visit("command", self.command);
    visit("counters", self.counters);
  }
};

struct Process {
  static constexpr std::string_view kind = "process";
  Number pid = 0;
  std::string program;
  Number driver = 0;
  Number cupti = 0;

  static void fields(auto& self, auto&& visit) {
    visit("pid", self.pid);
    visit("program", self.program);
    visit("driver", self.driver);
    visit("cupti", self.cupti);
  }
};

// Closes a run or a process. One without it was cut short.
struct End {
  static constexpr std::string_view kind = "end";
  Number status = 0;
  Number signal = 0;

  static void fields(auto& self, auto&& visit) {
    visit("status", self.status);
    visit("signal", self.signal);
  }
};

struct Device {
  static constexpr std::string_view kind = "device";
  std::string name;
  Number major = 0;
  Number minor = 0;
  Number sms = 0;
  Number clock_khz = 0;
  Number memory_bytes = 0;
  Number memory_khz = 0;
  Number bus_bits = 0;
  Number l2_bytes = 0;
  Number watchdog = 0;
  Number integrated = 0;

  auto operator<=>(const Device&) const = default;

  static void fields(auto& self, auto&& visit) {
    visit("name", self.name);
    visit("major", self.major);
    visit("minor", self.minor);
    visit("sms", self.sms);
    visit("clock_khz", self.clock_khz);
    visit("memory_bytes", self.memory_bytes);
    visit("memory_khz", self.memory_khz);
    visit("bus_bits", self.bus_bits);
    visit("l2_bytes", self.l2_bytes);
    visit("watchdog", self.watchdog);
    visit("integrated", self.integrated);
  }
};

struct Module {
  static constexpr std::string_view kind = "module";
  std::string path;
  std::string build;

  static void fields(auto& self, auto&& visit) {
    visit("path", self.path);
    visit("build", self.build);
  }
};

struct Frame {
  Number module = 0;
  Number address = 0;  // inside the call instruction, as the module's file counts addresses

  auto operator<=>(const Frame&) const = default;
};

struct Stack {
  static constexpr std::string_view kind = "stack";
  std::vector<Frame> frames;  // innermost first

  static void fields(auto& self, auto&& visit) { visit("frames", self.frames); }
};

struct Kernel {
  static constexpr std::string_view kind = "kernel";
  std::string symbol;

  static void fields(auto& self, auto&& visit) { visit("symbol", self.symbol); }
};

// What launches must share to be counted together.
struct LaunchKey {
  Number kernel = 0;
  Number stack = 0;
  Number device = 0;
  Triple grid{};
  Triple block{};
  Number dynamic_shared = 0;
  Triple cluster{};  // all 0 where the launch names none
  Number cooperative = 0;
  Number graph = 0;
  Number folded = 0;  // stands for the shapes that found no room
  Number error = 0;

  auto operator<=>(const LaunchKey&) const = default;
};

struct Launch {
  static constexpr std::string_view kind = "launch";
  LaunchKey key;
  Number count = 0;
  Number timed = 0;
  Number total_ns = 0;
  Number max_ns = 0;
  Number fault = 0;  // of which it is a suspect
  Number registers = 0;
  Number static_shared = 0;
  Number local = 0;
  Number max_threads = 0;
  Number max_dynamic_shared = 0;
  Number sampled = 0;  // launches whose counters were read; the next three are sums over them
  Number occupancy_ppm = 0;
  Number local_load_bytes = 0;
  Number local_store_bytes = 0;

  static void fields(auto& self, auto&& visit) {
    visit("kernel", self.key.kernel);
    visit("stack", self.key.stack);
    visit("device", self.key.device);
    visit("grid", self.key.grid);
    visit("block", self.key.block);
    visit("dynamic_shared", self.key.dynamic_shared);
    visit("cluster", self.key.cluster);
    visit("cooperative", self.key.cooperative);
    visit("graph", self.key.graph);
    visit("folded", self.key.folded);
    visit("error", self.key.error);
    visit("count", self.count);
    visit("timed", self.timed);
    visit("total_ns", self.total_ns);
    visit("max_ns", self.max_ns);
    visit("fault", self.fault);
    visit("registers", self.registers);
    visit("static_shared", self.static_shared);
    visit("local", self.local);
    visit("max_threads", self.max_threads);
    visit("max_dynamic_shared", self.max_dynamic_shared);
    visit("sampled", self.sampled);
    visit("occupancy_ppm", self.occupancy_ppm);
    visit("local_load_bytes", self.local_load_bytes);
    visit("local_store_bytes", self.local_store_bytes);
  }
};

// An error that broke a context. Its suspects are the launches and graphs that had not been seen to finish.
struct Fault {
  static constexpr std::string_view kind = "fault";
  Number error = 0;
  Number suspects = 0;

  static void fields(auto& self, auto&& visit) {
    visit("error", self.error);
    visit("suspects", self.suspects);
  }
};

// Its id is its device's.
struct Memory {
  static constexpr std::string_view kind = "memory";
  Number peak_bytes = 0;

  static void fields(auto& self, auto&& visit) { visit("peak_bytes", self.peak_bytes); }
};

struct FailedAllocation {
  static constexpr std::string_view kind = "failed-allocation";
  Number stack = 0;
  Number device = 0;
  Number error = 0;
  Number count = 0;
  Number largest_bytes = 0;

  static void fields(auto& self, auto&& visit) {
    visit("stack", self.stack);
    visit("device", self.device);
    visit("error", self.error);
    visit("count", self.count);
    visit("largest_bytes", self.largest_bytes);
  }
};

struct Problem {
  static constexpr std::string_view kind = "problem";
  std::string text;
  Number loses_launches = 0;

  static void fields(auto& self, auto&& visit) {
    visit("text", self.text);
    visit("loses_launches", self.loses_launches);
  }
};

// The line of an address, in the section named after the module's build. Inlined calls come innermost first.
struct SourceLine {
  static constexpr std::string_view kind = "source";
  Number address = 0;
  std::string file;
  Number line = 0;
  Number column = 0;
  std::string function;

  static void fields(auto& self, auto&& visit) {
    visit("address", self.address);
    visit("file", self.file);
    visit("line", self.line);
    visit("column", self.column);
    visit("function", self.function);
  }
};

}  // namespace kernlint::recording
