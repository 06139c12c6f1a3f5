#pragma once

#include <llvm/ADT/StringMap.h>

#include <optional>
#include <string>
#include <vector>

#include "device/timing/code.h"

// The steps from PTX to Code, in the order in which they run.
namespace kernlint::timing {

struct ModuleIndex {
  explicit ModuleIndex(const ptx::Module& module);

  llvm::StringMap<const ptx::Function*> functions;
  llvm::StringMap<const ptx::Variable*> variables;
};

// Blocks in the order of the text, with ops that read and write registers.
struct Draft {
  std::vector<Block> blocks;
  std::vector<std::vector<Op>> ops;  // for each block
  Id registers = 0;
};

// None for a kernel that is too large.
std::optional<Draft> draft_kernel(const ModuleIndex& module, const ptx::Function& kernel);

// Drops unreachable blocks, sorts the rest, and finds dominators and loops. None where a loop has several entries.
std::optional<std::vector<Loop>> order_blocks(Draft& draft);

// None where that would take too much memory.
std::optional<Code> assign_once(Draft draft, std::vector<Loop> loops);

// Sets each access's space and array, and replaces loads of local variables that are stored once.
void trace_addresses(Code& code);

// Sets `live`, `removed`, `slot` and what else follows from an op's uses.
void mark_uses(Code& code);

// Finds each loop's counters and exit tests, and how it ends.
void describe_loops(Code& code);

// Sets the costs of blocks and the latencies of ops and loops, from Code::throughput.
void price_instructions(Code& code);

// All of the above. None for a kernel that cannot be timed.
std::optional<Code> lower_kernel(const ModuleIndex& module, const ptx::Function& kernel, const Throughput& throughput);

}  // namespace kernlint::timing
