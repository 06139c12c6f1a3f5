#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "hardware/occupancy.h"
#include "model/rule.h"
#include "support/text.h"

namespace kernlint {
namespace {

// The driver sets this much aside for every thread anyway.
constexpr std::int64_t default_stack_bytes = 1024;

void explain(Finding& finding, const Kernel& kernel) {
  const auto largest = std::ranges::max_element(kernel.frame.variables, {}, &LocalVariable::bytes);
  if (largest != kernel.frame.variables.end()) {
    finding.notes.push_back(
        {largest->where, fmt::format("'{}' takes {}", largest->name, readable_bytes(largest->bytes))});
  }
  finding.advice = "make the arrays smaller, or give the threads that are launched a buffer from cudaMalloc";
}

void check_kernel(RuleContext& context, const Kernel& kernel) {
  const Target& target = context.program.target;
  const Card& card = target.card;
  const std::int64_t stack = kernel.compiled->stack_bytes;
  const Severity failure = target.approximate || kernel.compiled->ambiguous ? Severity::warning : Severity::error;
  const std::string needs = fmt::format("'{}' needs {} of stack for each thread", kernel.name, readable_bytes(stack));
  if (stack > card.architecture.local_per_thread) {
    return explain(context.report(failure, kernel,
                                  fmt::format("{}, and {} allows {}: every launch fails", needs, card.name,
                                              readable_bytes(card.architecture.local_per_thread))),
                   kernel);
  }
  if (stack <= default_stack_bytes) return;

  const std::int64_t threads = std::int64_t{warp_size} * card.architecture.warps_per_sm * card.sm_count.value_or(1);
  const std::int64_t reserved = stack * threads;
  const bool fails = card.sm_count && card.memory_bytes && reserved > *card.memory_bytes;
  const double share =
      card.sm_count && card.memory_bytes ? static_cast<double>(reserved) / static_cast<double>(*card.memory_bytes) : 0;
  const bool much = static_cast<double>(reserved) >= context.thresholds.at(card.sm_count ? "bytes" : "bytes_per_sm") ||
                    share >= context.thresholds.at("memory_share");
  if (!fails && !much) return;

  std::string message =
      fmt::format("{}, so any launch reserves {} for the {} that {} can hold", needs, readable_bytes(reserved),
                  counted(threads, "thread"), card.sm_count ? card.name : "each SM of " + card.name);
  if (fails) {
    message += fmt::format(": it has {}, so every launch fails", readable_bytes(*card.memory_bytes));
  } else if (share > 0) {
    message += fmt::format(" ({} of its memory)", percent(share));
  }
  explain(context.report(fails ? failure : Severity::warning, kernel, message), kernel);
}

void check(RuleContext& context) {
  for (const Kernel& kernel : context.program.kernels) {
    if (kernel.compiled) check_kernel(context, kernel);
  }
}

}  // namespace

template <>
Rule define_rule<"stack-reservation">() {
  return {.id = "stack-reservation",
          .summary = "A large stack, times all resident threads, reserves much device memory",
          .needs = Needs::compiler,
          .thresholds = {{"bytes", 1 << 30}, {"bytes_per_sm", 8 << 20}, {"memory_share", 0.1}},
          .check = check};
}

}  // namespace kernlint
