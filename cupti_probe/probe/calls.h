#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cupti_probe/probe/host_stacks.h"
#include "cupti_probe/probe/session.h"

namespace kernlint::probe {

// What the probe keeps for each thread that calls CUDA.
struct ThreadState {
  struct CachedRow {
    const void* function = nullptr;
    std::uint32_t module_unloads = 0;
    LaunchKey key;
    Row* row = nullptr;
  };

  HostStacks stacks;
  std::array<CachedRow, 128> rows;
  std::uint32_t context_id = 0;
  Number device = 0;
  bool inside_probe = false;
  Publisher::Clock::time_point wait_started;

  // Of the launch that is under way.
  Row* row = nullptr;
  bool in_runtime = false;
  bool captured = false;  // it became a node of a graph
  bool measured = false;
  std::optional<LaunchKey> refused;  // by the driver; the runtime has yet to say what the program is told
  const void* refused_function = nullptr;
};

// One side of one API call.
struct Call {
  Session& session;
  ThreadState& thread;
  const CUpti_CallbackData& data;

  [[nodiscard]] bool entering() const { return data.callbackSite == CUPTI_API_ENTER; }
  [[nodiscard]] Number error() const {
    return data.functionReturnValue != nullptr ? *static_cast<const unsigned*>(data.functionReturnValue) : 0;
  }
  template <typename Parameters>
  [[nodiscard]] const Parameters& parameters() const {
    return *static_cast<const Parameters*>(data.functionParams);
  }
  [[nodiscard]] Number device() const;
  [[nodiscard]] Number stack() const { return thread.stacks.identify(session.tally); }
};

// Functions go by name, so that the probe follows those of a CUPTI that is newer than its headers.
struct CallHandler {
  std::string_view function;  // without _ptsz, _ptds or the runtime's _v1234
  void (*handle)(const Call&);
};

std::span<const CallHandler> launch_handlers();
std::span<const CallHandler> memory_handlers();
std::span<const CallHandler> wait_handlers();

// Records the first error that breaks the call's context, and returns whether this was it.
bool check_for_fault(const Call& call);

}  // namespace kernlint::probe
