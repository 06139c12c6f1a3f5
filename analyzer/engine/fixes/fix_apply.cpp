#include "engine/fixes/fix_apply.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <optional>
#include <set>
#include <span>

#include "engine/fixes/edits.h"
#include "engine/fixes/own_sources.h"
#include "engine/fixes/readers.h"
#include "support/files.h"

namespace kernlint {
namespace {

struct Candidate {
  const Fix* fix = nullptr;
  std::string place;
};

class FixChooser {
 public:
  FixChooser(Session& session, const Plan& plan, std::chrono::system_clock::time_point began, const Progress& progress)
      : session_(session),
        plan_(plan),
        began_(began),
        progress_(progress),
        maker_(session.options, plan.selection.settings_file),
        sources_(plan, maker_) {}

  // Takes the finding's first fix that is safe, and that goes with those taken before.
  void consider(const Finding& finding) {
    const auto key = [&](const std::string& kernel) { return finding.where.file + '\n' + kernel; };
    const bool edited =
        llvm::any_of(finding.kernels, [&](const std::string& kernel) { return kernels_.contains(key(kernel)); });
    for (const Fix& fix : finding.fixes) {
      const bool about_figures = fix.goal != FixGoal::finding_gone;
      // Figures that were proved for a kernel do not hold once another fix has changed it.
      if (!fix.safe || !fix.proof || (edited && about_figures)) continue;
      if (llvm::all_of(fix.edits, [&](const Edit& edit) { return llvm::is_contained(considered_, edit); })) return;
      const Candidate candidate{&fix, fmt::format("{}:{}", display_path(finding.where.file), finding.where.line)};
      if (const std::string obstacle = obstacle_in_files(fix); !obstacle.empty()) {
        refuse(candidate, obstacle);
        continue;
      }
      std::vector<Edit> together = considered_;
      llvm::append_range(together, fix.edits);
      if (!edited_files(together)) continue;
      considered_ = std::move(together);
      for (const std::string& kernel : finding.kernels) kernels_.insert(key(kernel));
      by_file_[fix.edits.front().where.file].push_back(candidate);
      return;
    }
  }

  FixRound write() && {
    for (const auto& [file, candidates] : by_file_) choose_among(candidates);
    const auto files = edited_files(chosen_);
    if (!files || llvm::any_of(*files, [&](const Overlay& file) { return changed_since(file.file, began_); })) {
      round_.messages.emplace_back("nothing was fixed in this pass: a file changed meanwhile");
      return std::move(round_);
    }
    for (const Overlay& file : *files) write_file_atomically(file.file, file.text);
    round_.applied = static_cast<int>(successes_.size());
    llvm::append_range(round_.messages, successes_);
    return std::move(round_);
  }

 private:
  void refuse(const Candidate& candidate, const std::string& obstacle) {
    round_.messages.push_back(fmt::format("{}: did not {}: {}", candidate.place, candidate.fix->title, obstacle));
  }

  std::string obstacle_in_files(const Fix& fix) {
    for (const Edit& edit : fix.edits) {
      const std::string& file = edit.where.file;
      const std::string reason = changed_since(file, began_) ? "changed meanwhile" : sources_.why_not(file);
      if (!reason.empty()) return fmt::format("'{}' {}", display_path(file), reason);
    }
    return {};
  }

  // A file's fixes mostly pass together. Where they do not, each half is tried.
  void choose_among(std::span<const Candidate> candidates) {
    if (!readers_) readers_.emplace(session_, plan_, maker_, progress_);
    std::vector<const Fix*> fixes;
    for (const Candidate& candidate : candidates) fixes.push_back(candidate.fix);
    const std::string obstacle = readers_->obstacle_to(fixes, chosen_);
    if (obstacle.empty()) {
      for (const auto& [fix, place] : candidates) {
        llvm::append_range(chosen_, fix->edits);
        successes_.push_back(fmt::format("{}: fixed: {}", place, fix->title));
      }
    } else if (candidates.size() == 1) {
      refuse(candidates.front(), obstacle);
    } else {
      choose_among(candidates.first(candidates.size() / 2));
      choose_among(candidates.subspan(candidates.size() / 2));
    }
  }

  Session& session_;
  const Plan& plan_;
  std::chrono::system_clock::time_point began_;
  const Progress& progress_;
  JobMaker maker_;
  OwnSources sources_;
  std::optional<Readers> readers_;
  std::set<std::string> kernels_;
  std::vector<Edit> considered_;
  std::map<std::string, std::vector<Candidate>> by_file_;
  std::vector<Edit> chosen_;
  std::vector<std::string> successes_;
  FixRound round_;
};

}  // namespace

FixRound apply_fixes(Session& session, const Plan& plan, const Report& report,
                     std::chrono::system_clock::time_point began, const Progress& progress) {
  FixChooser chooser(session, plan, began, progress);
  for (const Finding& finding : report.findings) chooser.consider(finding);
  return std::move(chooser).write();
}

}  // namespace kernlint
