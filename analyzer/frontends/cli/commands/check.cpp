#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <functional>
#include <set>

#include "engine/fixes/fix_apply.h"
#include "engine/triage/grouping.h"
#include "frontends/cli/analysis_options.h"
#include "frontends/cli/progress_bar.h"
#include "frontends/cli/reporting.h"
#include "support/error.h"

namespace kernlint {
namespace {

std::optional<Shard> read_shard(const Arguments& arguments) {
  const auto written = arguments.text("--shard");
  if (!written) return std::nullopt;
  Shard shard;
  const auto [index, count] = llvm::StringRef(*written).split('/');
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) || shard.index < 1 ||
      shard.index > shard.count) {
    throw InputError(fmt::format("--shard takes I/N with I from 1 to N, not '{}'", *written));
  }
  // Both need to see every unit: to know which records no source claims, and whom a header's fix would harm.
  for (const char* option : {"--profile", "--fix"}) {
    if (arguments.has(option))
      throw InputError(fmt::format("{} needs the whole run, and cannot be used with --shard", option));
  }
  return shard;
}

int run(const Arguments& arguments) {
  validate_reporting_options(arguments);
  const std::optional<Shard> shard = read_shard(arguments);
  const AnalysisOptions options = read_analysis_options(arguments);

  // One fix can open the way for another, so --fix goes on until a round changes nothing.
  constexpr int most_rounds = 20;
  std::set<std::string> said;
  for (int round = 1;; ++round) {
    const auto began = std::chrono::system_clock::now();
    Session session(options, read_execution_options(arguments), read_cache_folder(arguments));
    Plan plan = make_plan(session, read_selection(arguments));
    if (shard) keep_shard(plan, shard->index, shard->count, options);
    Report report = run_with_progress(session, plan);

    FixRound fixes;
    if (arguments.has("--fix") && round <= most_rounds) {
      Report chosen = report;
      keep_kernels(chosen, arguments.all("--kernel"));
      ProgressBar bar;
      fixes = apply_fixes(session, plan, chosen, began, std::bind_front(&ProgressBar::show, &bar));
      bar.clear();
    }
    for (const std::string& message : fixes.messages) {
      if (said.insert(message).second) fmt::print(stderr, "{}\n", message);
    }
    if (fixes.applied == 0) return deliver_report(report, arguments);
  }
}

}  // namespace

template <>
Command define_command<"check">() {
  std::vector<Option> options = analysis_options();
  options.insert(
      options.end(),
      {{"--watchdog", "SECONDS|off", "The limit for one launch (default: 2 on GeForce, 5 on Jetson, else off)"},
       {"--profile", "FILE", "Measurements from 'kernlint record'", true},
       {"--ptxas-log", "FILE", "Take resources from a build log instead of compiling"},
       {"--verify-fixes", "", "Recompile each proposed fix, and show only those that help"},
       {"--fix", "", "Apply the safe fixes that were verified by recompiling"},
       {"--library-findings", "", "Show warnings and notes in toolkit and system headers too"},
       {"--shard", "I/N", "Analyse one of N parts, for 'kernlint merge'"}});
  llvm::append_range(options, reporting_options());
  return {.name = "check",
          .summary = "Analyse CUDA sources and binaries; flags for nvcc follow '--'",
          .positional = "PATH",
          .options = options,
          .examples = {"kernlint check src --device rtx4090", "kernlint check -p build --fail-on warning",
                       "kernlint check blur.cu -- -Iinclude -DTILE=16", "kernlint check src --profile run.profile",
                       "kernlint check package.whl --device rtx5090"},
          .run = run};
}

}  // namespace kernlint
