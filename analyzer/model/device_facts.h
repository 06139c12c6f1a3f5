#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/location.h"
#include "model/occupancy.h"

namespace kernlint {

enum class AccessKind { read, write, passed };

// The instructions of one statement that touch a slot in the same way.
struct SlotAccess {
  std::vector<Location> places;  // the statement, then each call that it was inlined through; empty when unknown
  AccessKind kind = AccessKind::read;
  bool indexed = false;  // the offset is computed at run time
  bool in_loop = false;
  std::string callee;  // for passed: a symbol, or empty for an indirect call

  auto operator<=>(const SlotAccess&) const = default;
};

enum class SlotRole { object, printf_arguments, maths_library };

// Room for one object in a function's frame, or for several whose lives do not overlap.
struct FrameSlot {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;  // up to the next slot, so with any padding
  SlotRole role = SlotRole::object;
  bool copies_parameter = false;  // it is filled from a by-value parameter of the function
  std::vector<SlotAccess> accesses;
};

// The frame of a kernel, or of a function that it reaches through calls that were not inlined.
struct FunctionFrame {
  std::string symbol;
  Location where;
  bool in_library = false;
  std::int64_t stack_bytes = 0;  // as ptxas gives it; without -rdc or -G, a kernel's own often holds its callees'
  std::int64_t spill_store_bytes = 0;
  std::int64_t spill_load_bytes = 0;
  std::vector<FrameSlot> slots;              // as the PTX asks for them: ptxas may still keep some in registers
  std::vector<std::size_t> callees;          // indices into CompiledKernel::frames
  std::vector<std::string> foreign_callees;  // under -rdc: the symbols of those that other units define
};

// A call that makes the depth of the stack unknown.
struct UnboundedCall {
  enum class Kind { recursive, indirect, dynamic_allocation };
  Kind kind = Kind::recursive;
  Location where;
  std::string caller;  // symbols
  std::string callee;
};

// The spill instructions that stem from one source line.
struct SpillSite {
  Location where;
  int stores = 0;
  int loads = 0;
  bool in_loop = false;
};

// What __block_size__ fixes. The grid of a launch then counts clusters.
struct FixedShape {
  std::array<std::int64_t, 3> block{1, 1, 1};
  std::array<std::int64_t, 3> cluster{1, 1, 1};
};

// One kernel as ptxas or nvlink reported it, with the functions that it calls counted in.
struct CompiledKernel {
  std::string symbol;
  std::string architecture;  // empty in the oldest logs
  Location where;            // from line information, where there is any
  KernelResources resources;
  std::int64_t stack_bytes = 0;  // also the 'lmem' of old logs
  std::int64_t spill_store_bytes = 0;
  std::int64_t spill_load_bytes = 0;
  std::optional<int> max_threads;  // from its launch bounds
  std::optional<int> min_blocks;
  std::optional<int> max_registers;                    // from __maxnreg__
  std::optional<std::array<std::int64_t, 3>> cluster;  // from __cluster_dims__
  std::optional<FixedShape> fixed_shape;
  bool uses_tensor_cores = false;
  bool final_figures = true;  // false where a device link can still change them
  bool in_library = false;    // its line information names a toolkit or system header
  bool ambiguous = false;     // another job's lines are mixed with its own in a log, so its registers may be another's
  bool from_log = false;      // there is no PTX, so frames have no slots
  bool from_profile = false;  // nor are spills and barriers known
  bool stack_undetermined = false;    // the compiler says that it cannot size the stack
  std::vector<std::string> warnings;  // those of ptxas and nvlink that name it
  std::vector<FunctionFrame> frames;  // its own first; empty where an old log gives only a total
  std::vector<UnboundedCall> unbounded_calls;
  std::vector<SpillSite> spill_sites;  // empty without nvdisasm
  std::vector<Location> own_lines;     // for a kernel that takes a lambda: the lines of the project that it holds
  std::optional<std::array<std::int64_t, 3>> required_block;  // the only one that it can be launched with
  bool from_binary = false;                                   // as from a log, but its launch bounds are known
  bool spills_unknown = false;                                // its binary does not mark them

  [[nodiscard]] std::optional<std::array<std::int64_t, 3>> declared_cluster() const {
    return fixed_shape ? fixed_shape->cluster : cluster;
  }
};

struct DeviceFacts {
  std::string architecture;
  std::vector<CompiledKernel> kernels;
  std::vector<std::string> problems;         // why facts are missing or not final
  std::vector<std::string> library_folders;  // of the toolkit and the system, known even where Clang failed
};

}  // namespace kernlint
