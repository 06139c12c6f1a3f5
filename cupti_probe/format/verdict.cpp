#include "cupti_probe/format/verdict.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cupti_probe/format/errors.h"

namespace kernlint::recording {
namespace {

void add_problem(Verdict& verdict, std::string text, bool loses_launches) {
  constexpr std::size_t most_problems = 64;
  verdict.complete = verdict.complete && !loses_launches;
  if (verdict.problems.size() < most_problems && std::ranges::count(verdict.problems, text) == 0) {
    verdict.problems.push_back(std::move(text));
  }
}

void judge_run(const Section& run, Verdict& verdict) {
  const End* end = run.find<End>();
  if (end == nullptr) {
    add_problem(verdict, "cut short: the recorder did not see its command end", true);
  } else if (end->signal != 0) {
    const std::string name = strsignal(static_cast<int>(end->signal));
    add_problem(verdict, "cut short: the command died of signal " + std::to_string(end->signal) + " (" + name + ")",
                true);
  }
}

void judge_process(const Section& section, const Process& process, Verdict& verdict) {
  ++verdict.processes;
  Number accepted = 0;
  Number timed = 0;
  for (const auto& [id, launch] : section.all<Launch>()) {
    verdict.launches = saturating_sum(verdict.launches, launch.count);
    if (launch.key.error != 0) {
      verdict.refused = saturating_sum(verdict.refused, launch.count);
    } else {
      accepted = saturating_sum(accepted, launch.count);
      timed = saturating_sum(timed, launch.timed);
    }
  }
  const Number untimed = accepted - timed;
  for (const auto& [id, fault] : section.all<Fault>()) {
    add_problem(verdict, "a kernel ended in " + error_name(fault.error) + ", and its context ran nothing more", true);
  }
  if (section.find<End>() == nullptr) {
    verdict.cut_short = true;
    add_problem(verdict,
                "cut short: '" + process.program +
                    "' did not reach a normal exit (a crash, a kill, _exit, exec or a full disk), so its last "
                    "launches may be missing",
                true);
  } else if (untimed > 0 && section.all<Fault>().empty()) {
    add_problem(verdict,
                "no time was recorded for " + std::to_string(untimed) + (untimed == 1 ? " launch" : " launches") +
                    " of '" + process.program +
                    "': the program exited without waiting, records were dropped, or another profiler took them",
                false);
  }
}

}  // namespace

Verdict judge(const Recording& recording) {
  Verdict verdict;
  for (const auto& [name, section] : recording.sections) {
    for (const auto& [id, problem] : section.all<Problem>()) {
      add_problem(verdict, problem.text, problem.loses_launches != 0);
    }
    if (section.find<Run>() != nullptr) judge_run(section, verdict);
    if (const auto* process = section.find<Process>()) judge_process(section, *process, verdict);
  }
  if (recording.damaged_lines > 0) {
    add_problem(verdict, "damaged lines were left out: " + std::to_string(recording.damaged_lines), true);
  }
  if (verdict.launches == 0 && verdict.complete) {
    add_problem(verdict,
                verdict.processes == 0
                    ? "nothing was recorded: the command never used CUDA, or cleared its environment before it did"
                    : "nothing was recorded: the command started CUDA but launched no kernel",
                true);
  }
  return verdict;
}

}  // namespace kernlint::recording
