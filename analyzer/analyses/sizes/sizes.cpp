#include "analyses/sizes/sizes.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "analyses/sizes/limits.h"
#include "model/safety/joined.h"
#include "support/symbols.h"
#include "support/text.h"
#include "terms/cases.h"
#include "terms/values.h"

namespace kernlint {
namespace {

using namespace sizes;

constexpr std::size_t most_lines_named = 4;

std::vector<std::optional<std::int64_t>> constants_of(LaunchFacts& facts) {
  std::vector<std::optional<std::int64_t>> constants;
  for (const Value* value : shape_of(facts)) constants.push_back(value->constant);
  return constants;
}

// Makes one launch stand for another of the same known shape.
void join(Launch& kept, Launch other) {
  if (other.facts.certain && !kept.facts.certain) std::swap(kept, other);
  for (const auto [mine, theirs] : llvm::zip_equal(shape_of(kept.facts), shape_of(other.facts)))
    flow::widen(*mine, *theirs);
  llvm::append_range(kept.inputs, other.inputs);
  llvm::append_range(kept.limits, other.limits);
  kept.facts.visits_left_out |= other.facts.visits_left_out;
  kept.follows_unseen |= other.follows_unseen;
  kept.safety = joined(std::move(kept.safety), std::move(other.safety));
  if (kept.facts.certain && !other.facts.certain) return;
  if (other.facts.opt_in.state == OptInState::absent) kept.facts.opt_in = other.facts.opt_in;
  if (flow::join_arguments(kept.facts.arguments, std::move(other.facts.arguments))) kept.linked |= other.linked;
}

// Leaves the limit of each kind that matters most, and puts the smallest first.
void settle(Launch& launch) {
  llvm::sort(launch.inputs);
  launch.inputs.erase(llvm::unique(launch.inputs), launch.inputs.end());
  const auto kind_of = [](const LaunchLimit& limit) {
    return std::tuple(limit.kind, limit.axis, limit.reach == Reach::zero_parameter);
  };
  std::ranges::stable_sort(launch.limits, {}, [&](const LaunchLimit& limit) {
    return std::tuple(kind_of(limit), limit.reach, limit.largest_input());
  });
  launch.limits.erase(std::ranges::unique(launch.limits, {}, kind_of).begin(), launch.limits.end());
  std::ranges::stable_sort(launch.limits, {}, [](const LaunchLimit& limit) {
    return std::tuple(limit.witness.empty(), limit.largest_input());
  });
}

// A negative side would wrap, and hide the bound of `min(hidden, 1024)`. Such a launch is refused anyway.
void bound_signed_block(const BoundLaunch& bound, LaunchFacts& facts) {
  Binding& binding = bound.binding;
  const flow::Path* path = bound.path;
  for (const Term* side : llvm::ArrayRef(bound.shape).slice(block_index, 3)) {
    const Term* plain = flow::without_conversions(side);
    if (path == nullptr || !plain->type.is_signed) continue;
    path = binding.solver.assume(path,
                                 binding.terms.binary(flow::Op::less, binding.terms.constant(0, plain->type), plain));
  }
  for (std::size_t index = block_index; path != nullptr && index <= shared_index; ++index) {
    Value positive;
    flow::set_range(positive, binding.solver.range(bound.shape[index], path));
    if (Value& value = *shape_of(facts)[index]; !value.at_most) value.at_most = positive.at_most;
  }
}

// Such a launch passes 1 or nothing for its block, or repeats the size. Any other block is refused.
void apply_fixed_shape(const FixedShape& fixed, LaunchFacts& facts) {
  const bool is_left_out = volume(facts.block) == 1;
  for (std::size_t axis = 0; axis < fixed.block.size(); ++axis) {
    const std::int64_t threads = fixed.block[axis];
    if (is_left_out) {
      facts.block[axis] = {.constant = threads, .at_least = threads, .at_most = threads, .multiple_of = threads};
    }
    if (fixed.cluster[axis] == 1) continue;
    Value& blocks = facts.grid[axis];
    blocks.follows.reset();
    for (std::optional<std::int64_t>* count : {&blocks.constant, &blocks.at_least, &blocks.at_most}) {
      if (*count) *count = flow::saturate(flow::Int{**count} * fixed.cluster[axis]);
    }
  }
}

class Binder {
 public:
  Binder(UnitFacts& facts, const Linkage& linkage, const std::vector<DeclaredSize>& sizes, const LaunchVisitor& visitor)
      : facts_(facts),
        program_(facts.unit.file, facts.flow.summary, linkage, facts.target.gpu.id),
        sizes_(sizes),
        visitor_(visitor) {}

  SizeOutcome run() && {
    std::vector<Launch> unreached;
    for (Launch& launch : std::exchange(facts_.launches, {})) {
      link_kernel(launch);
      link_status(launch);
      const std::vector<LaunchVisit> visits = std::exchange(launch.facts.visits, {});
      first_ = facts_.launches.size();
      if (visits.empty() || launch.facts.has_other_visits || launch.facts.visits_left_out) {
        facts_.launches.push_back(launch);
        if (visitor_) visitor_(facts_.launches.back(), nullptr);
      }
      for (const LaunchVisit& visit : visits) bind_in_each_context(launch, visit);
      if (facts_.launches.size() == first_) unreached.push_back(launch);
      for (Launch& bound : llvm::drop_begin(facts_.launches, first_)) settle(bound);
    }
    remark_on_effort();
    // No caller gets there with these sizes. The site is still listed, but raises no error.
    std::set<Location> listed;
    for (const Launch& launch : facts_.launches) listed.insert(launch.facts.where);
    for (Launch& launch : unreached) {
      launch.facts.certain = false;
      if (visitor_) launch.safety.coverage.gap = SafetyGap::uncertain_launch;
      if (!listed.contains(launch.facts.where)) facts_.launches.push_back(std::move(launch));
    }
    for (Launch& launch : facts_.launches) {
      const Kernel* kernel = facts_.kernel_of(launch);
      if (kernel != nullptr && kernel->compiled && kernel->compiled->fixed_shape) {
        apply_fixed_shape(*kernel->compiled->fixed_shape, launch.facts);
      }
    }
    for (const auto& [walk, bindings] : bindings_) note_declared(bindings);
    return std::move(outcome_);
  }

 private:
  void link_kernel(Launch& launch) {
    const Kernel* kernel = launch.kernel ? nullptr : program_.kernel_named(launch.facts.kernel_symbol);
    if (kernel == nullptr) return;
    const auto [entry, added] = foreign_kernels_.try_emplace(kernel, facts_.foreign_kernels.size());
    if (added) facts_.foreign_kernels.push_back(*kernel);
    launch.foreign_kernel = entry->second;
    launch.linked = true;
  }

  void link_status(Launch& launch) {
    const std::vector<std::size_t>& left_by = launch.facts.status_left_by;
    const auto drops = [&](std::size_t walk) { return program_.drops_status(facts_.flow.summary.walks[walk]); };
    if (!left_by.empty() && llvm::all_of(left_by, drops)) launch.facts.unchecked = true;
  }

  std::deque<Binding>& bindings_of(std::size_t index) {
    const auto [entry, added] = bindings_.try_emplace(index);
    if (!added) return entry->second;
    const WalkSummary& walk = facts_.flow.summary.walks[index];
    bool cut = false;
    for (CallContext& context : program_.contexts_of(walk, cut)) {
      entry->second.emplace_back(program_, sizes_, walk, std::move(context), undecided_);
    }
    if (cut) remark_on_callers(walk);
    return entry->second;
  }

  void bind_in_each_context(const Launch& launch, const LaunchVisit& visit) {
    std::deque<Binding>& bindings = bindings_of(visit.walk);
    for (Binding& binding : bindings) {
      if (binding.follows_callers() && work_for_callers_ > most_work_on_guards)
        return bind_without_callers(launch, visit, bindings);
      const std::int64_t before = binding.solver.work();
      bind(launch, visit, binding);
      if (binding.follows_callers()) work_for_callers_ += binding.solver.work() - before;
    }
  }

  // A dispatch of hundreds of launches, called in dozens of ways, goes on as if its callers were out of sight.
  void bind_without_callers(const Launch& launch, const LaunchVisit& visit, std::deque<Binding>& bindings) {
    const WalkSummary& walk = facts_.flow.summary.walks[visit.walk];
    remark_on_callers(walk);
    note_declared(bindings);
    bindings.clear();
    bind(launch, visit, bindings.emplace_back(program_, sizes_, walk, CallContext{.has_callers = true}, undecided_));
  }

  void remark_on_callers(const WalkSummary& walk) {
    const std::string remark =
        fmt::format("'{}' is called in too many ways from other files, so only some were followed", walk.name);
    if (!llvm::is_contained(outcome_.remarks, remark)) outcome_.remarks.push_back(remark);
  }

  void note_declared(const std::deque<Binding>& bindings) {
    for (const Binding& binding : bindings)
      outcome_.inputs.insert(binding.declared().begin(), binding.declared().end());
  }

  void remark_on_effort() {
    std::map<std::pair<std::string, std::string_view>, std::set<int>> lines;
    for (const Launch& launch : facts_.launches) {
      const Location& where = launch.facts.where;
      if (launch.facts.visits_left_out) lines[{where.file, "there are too many ways to follow all"}].insert(where.line);
      if (std::ranges::count(launch.limits, Reach::undecided, &LaunchLimit::reach) > 0) {
        lines[{where.file, "the solver reached its bound on effort"}].insert(where.line);
      }
    }
    for (const auto& [cause, numbers] : lines) {
      std::vector<std::string> listed;
      for (const int line : numbers) listed.push_back(std::to_string(line));
      outcome_.remarks.push_back(fmt::format("{}: a size that breaks a launch may be missing ({} {}): {}", cause.first,
                                             listed.size() == 1 ? "line" : "lines", some_of(listed, most_lines_named),
                                             cause.second));
    }
  }

  void bind(const Launch& written, const LaunchVisit& visit, Binding& binding) {
    Binding::Guards holding = binding.guards_at(visit);
    if (holding.path == nullptr) return;
    BoundLaunch bound{.binding = binding,
                      .target = facts_.target,
                      .kernel = facts_.kernel_of(written),
                      .path = holding.path,
                      .guards = std::move(holding.terms),
                      .opt_in = visit.opt_in,
                      .opt_in_bytes = binding.term(visit.opt_in_bytes),
                      .targets = visit.targets};
    const bool certain =
        visit.certain && binding.is_certain() && !holding.tests_what_is_bound && !holding.calls_left_out;
    std::ranges::transform(visit.shape, bound.shape.begin(), [&](TermId id) { return binding.term(id); });
    for (const ArgumentTerm& argument : visit.arguments)
      bound.arguments.push_back({argument, binding.term(argument.value)});

    const auto is_bound = [&](TermId id) { return binding.is_bound(id); };
    const bool reshaped = llvm::any_of(visit.shape, is_bound);
    const bool changed = reshaped || std::ranges::any_of(visit.arguments, is_bound, &ArgumentTerm::value);
    const llvm::ArrayRef<const Term*> shape =
        llvm::ArrayRef(bound.shape).take_while([](const Term* any) { return any != nullptr; });
    const flow::Path* whole = bound.path;
    const auto cases = reshaped ? flow::find_cases(binding.solver, whole, shape) : std::nullopt;
    const std::size_t guards = bound.guards.size();
    for (const flow::Case& found : cases.value_or(std::vector<flow::Case>{{whole}})) {
      bound.path = whole;
      bound.guards.resize(guards);
      bound.narrow_to(found.path);
      const auto is_default = [&](const Term* side) {
        return binding.solver.constant(side, found.path) == 0 && flow::is_incidental(binding.solver, found.path, side);
      };
      Launch launch = written;
      launch.facts.visits_left_out |= holding.calls_left_out;
      launch.facts.certain =
          certain && !found.doubtful && !(found.chosen && llvm::any_of(shape.take_front(shared_index), is_default));
      launch.linked |= changed && binding.uses_other_units();
      describe(bound, changed, launch);
      if (visitor_) visitor_(launch, &bound);
      add(std::move(launch));
    }
  }

  void describe(const BoundLaunch& bound, const Term* term, Value& value, Launch& launch) {
    Binding& binding = bound.binding;
    flow::set_range(value, binding.solver.range(term, bound.path));
    value.follows.reset();
    const auto line = value.constant ? std::nullopt : flow::line_of(binding.solver, bound.path, term);
    if (const Input* input = line ? binding.input_of(line->input) : nullptr) {
      value.follows = Dependence{input->name.name, input->where, flow::saturate(line->multiplier),
                                 flow::saturate(line->addend), flow::saturate(line->divisor)};
    }
    for (const Term* symbol : bound.symbols_of(term)) {
      const Input* input = binding.input_of(symbol);
      if (input == nullptr) continue;
      outcome_.inputs.insert(input->name);
      if (input->kind != InputKind::none) launch.inputs.push_back(input->name);
    }
  }

  void describe(const BoundLaunch& bound, bool changed, Launch& launch) {
    LaunchFacts& facts = launch.facts;
    const std::vector<Note> calls = bound.binding.notes();
    for (const auto [value, term] : llvm::zip(shape_of(facts), bound.shape)) {
      const bool was_known = value->constant.has_value();
      describe(bound, term, *value, launch);
      if (!was_known) llvm::append_range(value->origin, calls);
    }
    bound_signed_block(bound, facts);
    for (const BoundArgument& argument : bound.arguments) {
      // Of a choice among constants, the parser has already taken the largest.
      ArgumentField* field = field_at(facts, argument.place);
      if (field != nullptr && (changed || !field->value.constant))
        describe(bound, argument.value, field->value, launch);
      ArgumentPointer* pointer = pointer_at(facts, argument.place);
      const auto bytes = pointer != nullptr ? bound.binding.solver.constant(argument.value, bound.path) : std::nullopt;
      if (bytes) pointer->allocation_bytes = flow::saturate(*bytes);
    }
    if (changed) {
      facts.opt_in = bound.opt_in;
      const auto bytes =
          bound.opt_in_bytes != nullptr ? bound.binding.solver.constant(bound.opt_in_bytes, bound.path) : std::nullopt;
      if (bytes) facts.opt_in.bytes = flow::saturate(*bytes);
    }
    if (!facts.certain) return;
    find_shape_limits(bound, launch);
    find_index_limit(bound, launch);
    for (LaunchLimit& limit : launch.limits) llvm::append_range(limit.notes, calls);
  }

  void add(Launch launch) {
    const auto constants = constants_of(launch.facts);
    for (Launch& kept : llvm::drop_begin(facts_.launches, first_)) {
      if (constants_of(kept.facts) == constants) return join(kept, std::move(launch));
    }
    facts_.launches.push_back(std::move(launch));
  }

  UnitFacts& facts_;
  LinkedProgram program_;
  const std::vector<DeclaredSize>& sizes_;
  const LaunchVisitor& visitor_;
  int undecided_ = 0;
  std::int64_t work_for_callers_ = 0;
  std::map<std::size_t, std::deque<Binding>> bindings_;  // by walk, one for each context
  std::map<const Kernel*, std::size_t> foreign_kernels_;
  std::size_t first_ = 0;  // of the launches that the current one became
  SizeOutcome outcome_;
};

}  // namespace

SizeOutcome bind_sizes(UnitFacts& facts, const Linkage& linkage, const std::vector<DeclaredSize>& sizes,
                       const LaunchVisitor& visitor) {
  return Binder(facts, linkage, sizes, visitor).run();
}

bool declares(const DeclaredSize& size, const InputName& input) {
  llvm::StringRef function = size.name;
  if (input.name.empty() || !function.consume_back(input.name)) return false;
  if (function.empty()) return true;
  const std::string own = "::" + without_template_arguments(input.function) + "::";
  return function.ends_with("::") && llvm::StringRef(own).ends_with("::" + without_template_arguments(function));
}

}  // namespace kernlint
