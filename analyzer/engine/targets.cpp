#include "engine/targets.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include <map>
#include "hardware/cards.h"
#include "hardware/code_fit.h"
#include "profile/reader.h"
#include "project/gpu_code.h"
#include "support/error.h"
#include "support/files.h"

namespace kernlint {
namespace {

// Its limits are as wide as any card's, so that a guess of ours raises no error that the user's card would not.
constexpr std::string_view built_in_card = "h100";

int number_of(const Card& card) { return card.architecture.major * 10 + card.architecture.minor; }

std::vector<Target> default_targets(const Unit& unit, const Question& question) {
  std::vector<Target> targets;
  for (const Profile& profile : question.profiles) {
    for (const Card& card : profile.cards) targets.push_back({card, TargetOrigin::profile});
  }
  const auto add_architecture = [&](const std::string& name, TargetOrigin origin) {
    const int number = architecture_number(name);
    const bool covered = llvm::any_of(targets, [&](const Target& target) { return number_of(target.card) == number; });
    if (number != 0 && !covered) targets.push_back({find_card(fmt::format("sm_{}", number)), origin});
  };
  for (const CompiledKernel& kernel : question.logged_kernels) add_architecture(kernel.architecture, TargetOrigin::log);
  if (question.log.empty() || targets.empty()) {
    // PTX beside machine code is for cards to come, not one more architecture to judge.
    for (const GpuCode& code : unit.gpu_code) {
      const bool assembled = llvm::any_of(unit.gpu_code, [&](const GpuCode& other) {
        return !other.is_ptx() && other.virtual_architecture == code.virtual_architecture;
      });
      if (!code.is_ptx() || !assembled) add_architecture(code.output(), TargetOrigin::compile_command);
    }
  }
  if (!targets.empty()) return targets;
  if (const auto card = local_card()) return {{*card, TargetOrigin::local_gpu}};
  return {{find_card(built_in_card), TargetOrigin::built_in}};
}

// As the driver chooses: the newest machine code of the card's generation, else the newest PTX that is not newer.
std::optional<GpuCode> code_that_runs(const std::vector<GpuCode>& codes, const Card& card) {
  std::optional<GpuCode> best;
  const auto rank = [](const GpuCode& code) {
    return std::tuple(!code.is_ptx(), architecture_number(code.output()), code.output().size());
  };
  for (const GpuCode& code : codes) {
    if (fit_of(code, card) > Fit::none && (!best || rank(code) > rank(*best))) best = code;
  }
  if (best && best->is_ptx()) {
    const std::string& input = best->virtual_architecture;
    const bool specific = input.ends_with('a') || input.ends_with('f');
    best->real_architecture = specific ? "sm_" + input.substr(input.find('_') + 1) : card.architecture.name();
  }
  return best;
}

int nearest_number(const std::set<int>& numbers, int wanted) {
  return *std::ranges::min_element(
      numbers, {}, [&](int number) { return std::pair(number / 10 != wanted / 10, std::abs(number - wanted)); });
}

GpuCode plain_code(int number) { return {fmt::format("compute_{}", number), fmt::format("sm_{}", number)}; }

GpuCode code_to_compile(const Unit& unit, Target& target) {
  std::set<int> supported;
  for (const std::string& name : unit.toolchain.architectures) supported.insert(architecture_number(name));
  const auto own = code_that_runs(unit.gpu_code, target.card);
  const auto can_make = [&](const std::string& name) { return supported.contains(architecture_number(name)); };
  if (own && can_make(own->virtual_architecture) && can_make(own->real_architecture)) return *own;

  const int wanted = number_of(target.card);
  const int nearest = supported.empty() ? wanted : nearest_number(supported, wanted);
  target.approximate = nearest != wanted;
  return plain_code(nearest);
}

GpuCode code_in_log(const Question& question, Target& target) {
  std::vector<GpuCode> codes;
  std::set<int> numbers;
  for (const CompiledKernel& kernel : question.logged_kernels) {
    if (numbers.insert(architecture_number(kernel.architecture)).second && !kernel.architecture.empty()) {
      codes.push_back({virtual_form(kernel.architecture), kernel.architecture});
    }
  }
  // The oldest logs name no architecture, and are taken to be the card's.
  if (codes.empty()) return plain_code(number_of(target.card));
  if (const auto own = code_that_runs(codes, target.card)) return *own;
  target.approximate = true;
  numbers.erase(0);
  return plain_code(nearest_number(numbers, number_of(target.card)));
}

}  // namespace

std::vector<Card> resolve_device(const std::string& name) {
  if (name == "native") {
    if (const auto card = local_card()) return {*card};
    throw InputError("--device native: this machine has no NVIDIA GPU with a working driver");
  }
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(name, ignored) && !std::filesystem::is_directory(name, ignored);
  if (!is_file && name.find('/') == std::string::npos) return {find_card(name)};
  const std::string bytes = read_file(name);
  if (!looks_like_profile(bytes)) return read_device_query(bytes, name);
  std::vector<Card> cards = read_profile(name).cards;
  if (cards.empty()) throw InputError(fmt::format("the profile '{}' recorded no card", name));
  return cards;
}

std::vector<Target> choose_targets(const Unit& unit, const Settings& settings, const std::vector<Card>& named,
                                   const Question& question) {
  std::vector<Target> candidates = named.empty() ? default_targets(unit, question) : std::vector<Target>();
  for (const Card& card : named) candidates.push_back({card, TargetOrigin::named});

  const auto limit = question.watchdog_seconds ? question.watchdog_seconds : settings.watchdog_seconds;
  std::vector<Target> targets;
  std::set<std::string> seen;
  for (Target& target : candidates) {
    target.watchdog_seconds = limit ? limit : target.card.watchdog_seconds;
    if (target.watchdog_seconds == 0) target.watchdog_seconds.reset();
    if (seen.insert(target.card.id).second) targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<TargetGroup> group_targets(const Unit& unit, std::vector<Target> targets, const Question& question) {
  std::vector<TargetGroup> groups;
  for (Target& target : targets) {
    const GpuCode code = question.log.empty() ? code_to_compile(unit, target) : code_in_log(question, target);
    target.compiled_for = code.real_architecture;
    auto group = std::ranges::find(groups, code, &TargetGroup::code);
    if (group == groups.end()) group = groups.insert(group, {code});
    group->targets.push_back(std::move(target));
  }
  return groups;
}

void leave_cards_to_their_commands(std::vector<Job>& jobs) {
  std::multimap<std::string, GpuCode> codes_of_files;
  for (const Job& job : jobs) {
    for (const GpuCode& code : job.unit.gpu_code) codes_of_files.emplace(job.unit.file, code);
  }
  for (Job& job : jobs) {
    if (job.unit.gpu_code.empty()) continue;
    const auto codes = llvm::make_second_range(llvm::make_range(codes_of_files.equal_range(job.unit.file)));
    const auto is_served_elsewhere = [&](const Target& target) {
      const auto runs = [&](const GpuCode& code) { return fit_of(code, target.card) == Fit::runs; };
      return llvm::none_of(job.unit.gpu_code, runs) && llvm::any_of(codes, runs);
    };
    for (TargetGroup& group : job.groups) std::erase_if(group.targets, is_served_elsewhere);
    std::erase_if(job.groups, [](const TargetGroup& group) { return group.targets.empty(); });
  }
  std::erase_if(jobs, [](const Job& job) { return job.groups.empty(); });
}

}  // namespace kernlint
