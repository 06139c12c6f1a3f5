#include "source/flow/analysis.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "source/flow/interpreter.h"
#include "source/flow/scene.h"

namespace kernlint {
namespace flow {
namespace {

// The budget grows with the code that leads to launches, so that a long program is followed as well as a short one.
constexpr std::int64_t base_steps = 300'000;
constexpr std::int64_t steps_per_node = 60;
constexpr std::int64_t most_steps = 20'000'000;
constexpr std::int64_t walks_at_full_budget = 2;
constexpr std::int64_t least_steps = 2'000;

// Chooses where walks begin.
class Scheduler {
 public:
  explicit Scheduler(Survey& survey)
      : survey_(survey),
        graph_(survey.graph),
        ledger_(survey.ledger),
        budget_(std::min(base_steps + steps_per_node * graph_.launching_size(), most_steps)) {}

  void run() {
    std::vector<const clang::FunctionDecl*> functions = graph_.callers_first();
    std::erase_if(functions, [&](const clang::FunctionDecl* function) { return !is_relevant(*function); });
    std::ranges::stable_partition(functions, [](const clang::FunctionDecl* function) { return function->isMain(); });
    for (const clang::FunctionDecl* function : functions) {
      const bool only_called_here = graph_.is_called(*function) && !graph_.is_address_taken(*function);
      if (survey_.is_exported(*function) || (!only_called_here && !ledger_.entered.contains(function)))
        walk(*function, false);
    }
    for (const clang::FunctionDecl* function : functions) {
      const Summary& summary = graph_.of(*function);
      const auto is_reached = [&](const clang::Expr* site) { return ledger_.reached_sites.contains(site); };
      if (!ledger_.entered.contains(function) || !llvm::all_of(summary.launch_sites, is_reached)) walk(*function, true);
    }
  }

 private:
  bool is_relevant(const clang::FunctionDecl& function) {
    const Summary& summary = graph_.of(function);
    if (function.isImplicit() || !summary.has(launches | uses_runtime)) return false;
    const Space space = survey_.unit.space_of(function);
    return summary.has(launches) || space == Space::host || space == Space::host_device;
  }

  void walk(const clang::FunctionDecl& function, bool unreachable) {
    walk_once(function, unreachable);
    // A walk may add more.
    while (next_deferred_ < ledger_.deferred.size()) {
      const clang::FunctionDecl* deferred = ledger_.deferred[next_deferred_++];
      if (is_relevant(*deferred)) walk_once(*deferred, unreachable);
    }
  }

  void walk_once(const clang::FunctionDecl& function, bool unreachable) {
    if (!walked_.insert(&function).second) return;
    const bool thrifty = spent_ > walks_at_full_budget * budget_;
    const std::int64_t steps =
        thrifty ? std::min(budget_, least_steps + steps_per_node * graph_.of(function).size) : budget_;
    spent_ += Interpreter(survey_, {&function, unreachable, static_cast<int>(steps)}).run();
  }

  Survey& survey_;
  CallGraph& graph_;
  Ledger& ledger_;
  std::int64_t budget_;
  std::int64_t spent_ = 0;
  std::size_t next_deferred_ = 0;
  llvm::DenseSet<const clang::FunctionDecl*> walked_;
};

}  // namespace
}  // namespace flow

FlowFacts analyse_flow(const ParsedUnit& unit, const Card& card, std::span<const KnownKernel> known_kernels) {
  flow::Survey survey(unit, card, known_kernels);
  flow::Scheduler(survey).run();
  return survey.ledger.finish();
}

}  // namespace kernlint
