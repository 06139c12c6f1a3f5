#include "engine/single_job.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <utility>

#include "engine/targets.h"
#include "model/rule.h"
#include "project/settings_file.h"

namespace kernlint {

Job single_job(Unit unit, const Question& question) {
  const std::string path = find_settings_file(std::filesystem::path(unit.file).parent_path());
  Job job{std::move(unit), path.empty() ? Settings() : read_settings(path, all_rules())};
  std::vector<Card> cards = question.devices;
  if (cards.empty()) {
    for (const std::string& name : job.settings.devices) llvm::append_range(cards, resolve_device(name));
  }
  job.groups = group_targets(job.unit, choose_targets(job.unit, job.settings, cards, question), question);
  return job;
}

}  // namespace kernlint
