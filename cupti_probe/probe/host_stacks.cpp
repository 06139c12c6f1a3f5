#include "cupti_probe/probe/host_stacks.h"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "cupti_probe/format/build_identity.h"

// The unwinder and the loader give addresses as integers.
// NOLINTBEGIN(performance-no-int-to-ptr)
namespace kernlint::probe {
namespace {

constexpr std::size_t deepest = 64;
constexpr std::size_t most_frames = 32;
constexpr std::size_t most_slots = 250'000;  // of all threads
constexpr std::size_t most_at_one_depth = 256;

std::atomic<std::size_t> slots_in_use{0};

struct Unwinding {
  const std::uintptr_t* searched = nullptr;             // the stack below this has been looked at
  std::array<HostStacks::ReturnSlot, deepest> slots{};  // `place` is null where it was not found
  std::size_t size = 0;
};

// The unwinder gives a frame's return address with the stack pointer that it had at the call. The address is stored
// below that: right below on x86-64, and somewhere in the callee's frame on Arm.
_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* state) {
  auto& unwinding = *static_cast<Unwinding*>(state);
  const std::uintptr_t address = _Unwind_GetIP(context);
  const auto* top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
  if (address == 0) return _URC_END_OF_STACK;
  if (top <= unwinding.searched) return _URC_NO_REASON;
  constexpr std::ptrdiff_t widest_search = 8192;
  const std::uintptr_t* bottom = top - std::min(top - unwinding.searched, widest_search);
  const std::uintptr_t* place = top - 1;
  while (place > bottom && *place != address) --place;
  unwinding.slots[unwinding.size++] = {*place == address ? place : nullptr, address};
  unwinding.searched = top;
  return unwinding.size == deepest ? _URC_END_OF_STACK : _URC_NO_REASON;
}

struct Loaded {
  std::uintptr_t base = 0;
  const char* name = nullptr;
  std::span<const Elf64_Phdr> segments;
};

struct ModuleSearch {
  std::span<const HostStacks::ReturnSlot> slots;
  std::array<Loaded, deepest> modules{};  // of each slot; they cannot be unloaded while they are on our stack
};

int visit_module(dl_phdr_info* module, std::size_t /*size*/, void* state) {
  auto& search = *static_cast<ModuleSearch*>(state);
  const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    for (std::size_t index = 0; index < search.slots.size(); ++index) {
      if (search.slots[index].address - 1 - module->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
        search.modules[index] = {module->dlpi_addr, module->dlpi_name, segments};
      }
    }
  }
  return 0;
}

bool is_plumbing(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libcuda.so") || name.starts_with("libcudart") || name.starts_with("libcupti") ||
         name.starts_with("libkernlint-probe");
}

recording::Module describe(const Loaded& module) {
  std::error_code error;
  const std::string path = std::filesystem::canonical(*module.name != '\0' ? module.name : "/proc/self/exe", error);
  return {error ? module.name : path, recording::build_identity(module.segments, [&](const Elf64_Phdr& segment) {
            return std::string_view(reinterpret_cast<const char*>(module.base + segment.p_vaddr), segment.p_filesz);
          })};
}

// Returns how many of the slots the frames cover.
std::size_t program_frames(std::span<const HostStacks::ReturnSlot> slots, Tally& tally,
                           std::vector<recording::Frame>& frames) {
  ModuleSearch search{.slots = slots};
  dl_iterate_phdr(visit_module, &search);
  std::unordered_map<const Elf64_Phdr*, Number> ids;
  std::size_t covered = 0;
  for (; covered < slots.size() && frames.size() < most_frames; ++covered) {
    const Loaded& module = search.modules[covered];
    if (module.name == nullptr || is_plumbing(module.name)) continue;
    const auto [id, added] = ids.try_emplace(module.segments.data());
    if (added) id->second = tally.module_id(describe(module));
    frames.push_back({id->second, static_cast<Number>(slots[covered].address - 1 - module.base)});
  }
  return covered;
}

}  // namespace

HostStacks::~HostStacks() { forget(); }

void HostStacks::forget() {
  known_.clear();
  slots_in_use -= std::exchange(slots_, 0);
}

Number HostStacks::identify(Tally& tally) {
  const auto* anchor = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  if (const auto found = known_.find(anchor); found != known_.end()) {
    std::vector<Known>& candidates = found->second;
    for (auto known = candidates.begin(); known != candidates.end(); ++known) {
      // From the inside out, so that a place is only read once the frames before it show that it is on this stack.
      if (!std::ranges::all_of(known->slots, [](const ReturnSlot& slot) { return *slot.place == slot.address; }))
        continue;
      const Number id = known->id;
      if (known != candidates.begin()) std::iter_swap(known, known - 1);
      return id;
    }
  }
  const Number id = learn(tally, anchor);
  asm volatile("" ::: "memory");  // a tail call would give up the frame that `anchor` points into
  return id;
}

Number HostStacks::learn(Tally& tally, const std::uintptr_t* anchor) {
  ++unwindings_;
  Unwinding unwinding{.searched = anchor};
  _Unwind_Backtrace(visit_frame, &unwinding);
  std::span<const ReturnSlot> slots(unwinding.slots.data(), unwinding.size);
  std::vector<recording::Frame> frames;
  slots = slots.first(program_frames(slots, tally, frames));
  const Number id = tally.stack_id(frames);
  if (std::ranges::any_of(slots, [](const ReturnSlot& slot) { return slot.place == nullptr; })) return id;
  if (slots_in_use > most_slots) forget();
  std::vector<Known>& candidates = known_[anchor];
  if (candidates.size() == most_at_one_depth) {
    slots_ -= candidates.back().slots.size();
    slots_in_use -= candidates.back().slots.size();
    candidates.pop_back();
  }
  candidates.push_back({id, {slots.begin(), slots.end()}});
  slots_ += slots.size();
  slots_in_use += slots.size();
  return id;
}

}  // namespace kernlint::probe
// NOLINTEND(performance-no-int-to-ptr)
