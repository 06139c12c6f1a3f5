#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include "model/launch_wording.h"
#include "model/rule.h"

namespace kernlint {
namespace {

void check_launch(RuleContext& context, const Launch& launch, const SourceKernel& kernel) {
  const auto& arguments = launch.facts.arguments;
  for (std::size_t i = 0; i < std::min(arguments.size(), kernel.parameters.size()); ++i) {
    const Argument& argument = arguments[i];
    const KernelParameter& parameter = kernel.parameters[i];
    if (argument.memory != MemoryKind::pageable || !parameter.dereferenced) continue;
    Finding& finding = context.report(
        Severity::warning, launch,
        fmt::format("{} points to pageable host memory, and '{}' dereferences it as '{}': on most systems that is an "
                    "illegal address",
                    argument.text.empty() ? fmt::format("argument {}", i + 1) : fmt::format("'{}'", argument.text),
                    kernel.name, parameter.name));
    finding.subject = parameter.name;
    add_notes(finding, launch.facts.inner);
    if (!argument.allocated_at.file.empty())
      finding.notes.push_back({argument.allocated_at, "the memory comes from here"});
    finding.advice =
        "copy the data into memory from cudaMalloc, or allocate it with cudaMallocManaged or cudaMallocHost";
  }
}

void check(RuleContext& context) {
  for (const Launch& launch : context.program.launches) {
    const Kernel* kernel = context.program.kernel_of(launch);
    if (kernel != nullptr && kernel->source) check_launch(context, launch, *kernel->source);
  }
}

}  // namespace

template <>
Rule define_rule<"host-pointer-on-device">() {
  return {.id = "host-pointer-on-device",
          .summary = "Pageable host memory is passed to a kernel that dereferences it",
          .check = check};
}

}  // namespace kernlint
