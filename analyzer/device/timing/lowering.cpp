#include "device/timing/lowering.h"

#include <utility>

namespace kernlint::timing {

ModuleIndex::ModuleIndex(const ptx::Module& module) {
  for (const ptx::Function& function : module.functions) functions[function.symbol] = &function;
  for (const ptx::Variable& variable : module.variables) variables[variable.name] = &variable;
}

std::optional<Code> lower_kernel(const ModuleIndex& module, const ptx::Function& kernel, const Throughput& throughput) {
  std::optional<Draft> draft = draft_kernel(module, kernel);
  if (!draft) return std::nullopt;
  std::optional<std::vector<Loop>> loops = order_blocks(*draft);
  if (!loops) return std::nullopt;
  std::optional<Code> code = assign_once(std::move(*draft), std::move(*loops));
  if (!code) return std::nullopt;
  code->throughput = throughput;
  trace_addresses(*code);
  mark_uses(*code);
  describe_loops(*code);
  price_instructions(*code);
  return code;
}

}  // namespace kernlint::timing
