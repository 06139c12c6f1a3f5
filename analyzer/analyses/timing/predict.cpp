#include "analyses/timing/predict.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "analyses/timing/duration.h"
#include "analyses/timing/growth.h"
#include "analyses/timing/measured.h"
#include "analyses/timing/sizes.h"
#include "analyses/traffic/study.h"
#include "ptx/ir/lowering.h"
#include "ptx/parse/instructions.h"
#include "support/files.h"

namespace kernlint {
namespace {

using namespace timing;

// In ops, like launch_effort.
constexpr std::int64_t growth_effort = 600'000;  // for all the other sizes that are tried
constexpr std::int64_t size_effort = 25'000;     // for one of them

bool may_be_endless(const Loop& loop) {
  return loop.ending == ptx::Ending::by_host || loop.ending == ptx::Ending::never;
}

UnboundedLoop::Cause why_unbounded(const PricedCode& code, const Loop& loop) {
  if (loop.ending == ptx::Ending::by_host) return UnboundedLoop::Cause::waits_for_host;
  return code.touches_memory(loop) ? UnboundedLoop::Cause::no_exit : UnboundedLoop::Cause::stale_flag;
}

// What the kernel polls through one argument it may then write through another.
bool shares_device_memory(const std::vector<Argument>& arguments) {
  std::set<Location> allocations;
  for (const Argument& argument : arguments) {
    for (const ArgumentPointer& pointer : argument.pointers) {
      if (pointer.memory == MemoryKind::device && !allocations.insert(pointer.allocated_at).second) return true;
    }
  }
  return false;
}

class Predictor {
 public:
  Predictor(const UnitFacts& facts, const ptx::Module& module)
      : facts_(facts), gpu_(facts.target.gpu), typical_(with_typical_figures(gpu_)), module_(module), index_(module) {}

  [[nodiscard]] const ptx::Function* function_of(const Launch& launch) const {
    const Kernel* kernel = facts_.kernel_of(launch);
    const bool compiled = kernel != nullptr && kernel->compiled;
    const ptx::Function* function =
        index_.functions.lookup(compiled ? kernel->compiled->symbol : launch.facts.kernel_symbol);
    return function != nullptr && function->entry && function->defined ? function : nullptr;
  }

  // For all the launches of one kernel.
  void predict(const ptx::Function* function, const std::vector<Launch*>& launches) const {
    std::variant<PricedCode, Untimed> prepared = code_for(function, typical_);
    std::optional<TrafficStudy> study;
    if (auto* code = std::get_if<PricedCode>(&prepared)) {
      study.emplace(facts_, facts_.kernel_of(*launches.front()), module_, std::move(*code), typical_);
    }
    for (Launch* launch : launches) {
      launch->time = {.untimed = Untimed::no_gpu_figures};
      if (can_time(gpu_)) launch->time.untimed = study ? model(study->timer(), *launch) : std::get<Untimed>(prepared);
      if (launch->measured) {
        const bool scaled = launch->time.estimate && !launch->measured->on_target;
        apply_measurement(*launch, gpu_, scaled ? slowdown(function, *launch) : std::nullopt);
      }
      launch->memory = study ? study->describe(*launch) : LaunchMemory();
    }
  }

 private:
  [[nodiscard]] std::variant<PricedCode, Untimed> code_for(const ptx::Function* function, const Gpu& gpu) const {
    if (!can_time(gpu)) return Untimed::no_gpu_figures;
    if (function == nullptr) return Untimed::no_code;
    std::variant<ptx::Code, ptx::LoweringFailure> lowered = lower_kernel(index_, *function);
    if (const auto* failure = std::get_if<ptx::LoweringFailure>(&lowered)) {
      return *failure == ptx::LoweringFailure::too_large ? Untimed::too_large : Untimed::irreducible_loop;
    }
    return price_instructions(std::get<ptx::Code>(std::move(lowered)), throughput_of(gpu));
  }

  // Sets what can be said of the launch's time, and returns the reason where that is no estimate.
  std::optional<Untimed> model(KernelTimer& timer, Launch& launch) const {
    const PricedCode& code = timer.code;
    RunTime& time = launch.time;
    const std::optional<LaunchShape> shape = LaunchShape::of(facts_, launch);
    if (!shape) return Untimed::cannot_launch;
    const bool grid_known = shape->inputs_of_grid().empty();
    // Such a launch gets no estimate, so only a watchdog or an endless loop would make it worth a simulation.
    if (!facts_.target.watchdog_seconds && std::ranges::none_of(code.loops, may_be_endless)) {
      if (!volume(launch.facts.block)) return Untimed::unknown_block;
      if (!grid_known) return Untimed::unknown_grid;
    }
    const std::optional<Duration>& duration = timer.time(shape->setup(gpu_), launch_effort);
    if (!duration) return Untimed::over_budget;
    time.basis =
        model_was_checked_on(gpu_) && !facts_.target.approximate ? TimeBasis::model : TimeBasis::untested_model;
    if (const Id endless = duration->observed.endless_loop; endless != none) {
      if (code.loops[endless].ending == ptx::Ending::by_host && shares_device_memory(launch.facts.arguments))
        return Untimed::unknown_work;
      time.unbounded_loop = {why_unbounded(code, code.loops[endless]), place_of(code, endless)};
      return Untimed::unbounded_loop;
    }
    if (!volume(launch.facts.block)) return Untimed::unknown_block;
    const bool complete = grid_known && !duration->observed.incomplete;
    time.unavoidable = grid_known ? duration->unavoidable : on_any_grid(timer, *shape, duration->unavoidable);
    if (time.unavoidable) add_loop_notes(code, duration->heaviest_loop, time);
    if (complete) {
      const std::optional<Duration>& any_call = timer.time(shape->setup_of_any_call(gpu_), launch_effort);
      time.at_least = any_call ? std::min(any_call->at_least, duration->at_least) : 0;
      time.estimate = duration->estimate;
      time.spread = duration->spread;
      time.bottleneck = duration->bottleneck;
      time.roofline = duration->roofline;
      const double saved = std::max(0.0, duration->estimate - duration->at_full_occupancy);
      time.full_occupancy = Gain{saved, saved / duration->estimate};
    }
    if (facts_.target.watchdog_seconds) add_growth(timer, *shape, *duration, launch);
    if (complete) return std::nullopt;
    if (!duration->observed.incomplete) return Untimed::unknown_grid;
    return duration->observed.lengths >= ptx::from_unnamed_argument ? Untimed::unknown_argument : Untimed::unknown_work;
  }

  // The lesser of the times on a grid that fills the GPU once, and on the smallest one, where that can matter.
  [[nodiscard]] std::optional<double> on_any_grid(KernelTimer& timer, const LaunchShape& shape, double filled) const {
    if (filled < facts_.target.watchdog_seconds.value_or(filled + 1)) return std::nullopt;
    Sizes ones;
    for (const std::string& input : shape.inputs_of_grid()) ones[input] = 1;
    const std::optional<Duration>& smallest = timer.time(shape.setup(gpu_, ones), launch_effort);
    return smallest ? std::optional(std::min(filled, smallest->unavoidable)) : std::nullopt;
  }

  void add_growth(KernelTimer& timer, const LaunchShape& shape, const Duration& duration, Launch& launch) const {
    const double limit = *facts_.target.watchdog_seconds;
    std::int64_t left = growth_effort;
    bool gave_up = false;
    const auto time_size = [&](const Setup& setup) {
      std::optional<Duration> timed = left > 0 ? timer.time(setup, size_effort) : std::nullopt;
      left -= timed ? timed->effort : left;
      gave_up |= !timed;
      return timed;
    };
    const GrowthStudy study(shape, gpu_, limit, time_size);
    RunTime& time = launch.time;
    if (!time.estimate) {
      // A search that ran out of budget below the limit does not show that larger sizes stay there.
      std::optional<Growth> growth = study.of_unknown_sizes(duration);
      if (growth && (!gave_up || growth->size_at(limit))) time.growth.push_back(std::move(*growth));
    } else if (*time.estimate > limit / 20 || launch.measured) {
      time.growth = study.of_known_sizes(duration);
    }
  }

  // The model's time on the target over its time on the GPU where the launch was measured.
  [[nodiscard]] std::optional<double> slowdown(const ptx::Function* function, const Launch& launch) const {
    const Gpu& measured = launch.measured->gpu;
    std::variant<PricedCode, Untimed> prepared = code_for(function, measured);
    auto* code = std::get_if<PricedCode>(&prepared);
    if (code == nullptr) return std::nullopt;
    KernelTimer timer(std::move(*code));
    const std::optional<Duration>& there = timer.time(LaunchShape::of(facts_, launch)->setup(measured), launch_effort);
    return there ? std::optional(*launch.time.estimate / there->estimate) : std::nullopt;
  }

  // The innermost place in the project's own code from which the loop's last branch comes.
  [[nodiscard]] Location place_of(const PricedCode& code, Id id) const {
    const Loop& loop = code.loops[id];
    const Block& block = code.blocks[loop.exits.empty() ? loop.latches.back() : loop.exits.back()[0]];
    if (block.branch == nullptr) return {};
    const std::vector<Location> places = places_of(module_, *block.function, *block.branch);
    for (const Location& place : places) {
      if (!in_any(facts_.source.library_folders, place.file)) return place;
    }
    return places.empty() ? Location{} : places.back();
  }

  void add_loop_notes(const PricedCode& code, Id heaviest, RunTime& time) const {
    for (Id id = heaviest; id != none && id != 0; id = code.loops[id].parent) {
      Note note{place_of(code, id), id == heaviest ? "most of the time goes in this loop" : "this loop repeats it"};
      if (!note.where.file.empty()) time.loops.insert(time.loops.begin(), std::move(note));
    }
  }

  const UnitFacts& facts_;
  const Gpu& gpu_;
  Gpu typical_;
  const ptx::Module& module_;
  ptx::ModuleIndex index_;
};

}  // namespace

void predict_run_times(UnitFacts& facts, const ptx::Module& module) {
  const Predictor predictor(facts, module);
  std::map<const ptx::Function*, std::vector<Launch*>> by_kernel;
  for (Launch& launch : facts.launches) by_kernel[predictor.function_of(launch)].push_back(&launch);
  for (const auto& [function, launches] : by_kernel) predictor.predict(function, launches);
}

}  // namespace kernlint
