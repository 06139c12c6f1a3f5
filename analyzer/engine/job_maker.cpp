#include "engine/job_maker.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "engine/targets.h"
#include "support/error.h"
#include "support/files.h"

namespace kernlint {
namespace {

std::vector<Card> cards_of(const Settings& settings) {
  std::vector<Card> cards;
  try {
    for (const std::string& name : settings.devices) llvm::append_range(cards, resolve_device(name));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", display_path(settings.file), error.what()));
  }
  return cards;
}

}  // namespace

JobMaker::JobMaker(const Question& question, const std::string& settings_file)
    : question_(question), finder_(all_rules(), settings_file) {}

const Settings& JobMaker::settings_for(const std::string& file) {
  const Settings& settings = finder_.for_file(file);
  if (!named_cards_.contains(settings.file)) {
    named_cards_[settings.file] = question_.devices.empty() ? cards_of(settings) : question_.devices;
  }
  return settings;
}

Job JobMaker::job_for(Unit unit) {
  const Settings& settings = settings_for(unit.file);
  Job job{std::move(unit), settings};
  std::vector<Target> targets = choose_targets(job.unit, settings, named_cards_.at(settings.file), question_);
  job.groups = group_targets(job.unit, std::move(targets), question_);
  return job;
}

}  // namespace kernlint
