#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <string>

#include "cupti_probe/probe/counters.h"
#include "cupti_probe/probe/device_memory.h"
#include "cupti_probe/probe/kernel_times.h"
#include "cupti_probe/probe/libraries.h"
#include "cupti_probe/probe/publisher.h"
#include "cupti_probe/probe/tally.h"

namespace kernlint::probe {

// The probe's state in one process. It is never destroyed, since CUDA calls can come until the process is gone.
struct Session {
  Session(const std::string& profile, Tally& process_tally)
      : tally(process_tally), publisher(profile, cupti, tally, memory) {}

  Tally& tally;
  const Driver driver;
  const Cupti cupti{find_cupti(driver.version())};
  KernelTimes times{tally};
  DeviceMemory memory{tally};
  Publisher publisher;
  std::unique_ptr<Counters> counters;            // with --counters
  std::atomic<std::uint32_t> module_unloads{0};  // a function's handle can be used again after one
  std::atomic<std::uint64_t> broken_devices{0};  // one bit each
  std::atomic<Number> faults{0};
  bool launches_block = false;  // each launch returns its own kernel's fault
  CUpti_SubscriberHandle subscriber = nullptr;
  std::once_flag devices_described;
};

// None before the probe has started, and in a forked child, where CUDA is of no use and a flush would hang.
inline std::atomic<Session*> current_session{nullptr};

// Every way into the probe goes through this, so that no exception reaches the program.
void guarded(const auto& work) noexcept {
  Session* session = current_session.load(std::memory_order_acquire);
  if (session == nullptr) return;
  try {
    work(*session);
  } catch (const std::exception& error) {
    try {
      session->tally.add_problem(std::string("the probe failed to record something: ") + error.what(), true);
    } catch (const std::exception&) {
      current_session = nullptr;  // the profile gets no end, and so reads as cut short
    }
  }
}

// These throw std::runtime_error where CUPTI refuses.
void subscribe_to_calls(Session& session);
void subscribe_to_kernel_records(Session& session);

// A profiler inside the program can shut CUPTI down.
bool is_still_subscribed(const Session& session);

}  // namespace kernlint::probe
