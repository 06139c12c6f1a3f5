#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "model/program.h"
#include "model/settings.h"
#include "support/static_name.h"

namespace kernlint {

// The facts without which a rule can say nothing.
enum class Needs { source, compiler, profile, baseline };

struct RuleContext {
  const Program& program;
  const Settings& settings;
  std::map<std::string, double> thresholds;  // the rule's defaults, overridden by the settings
  std::vector<Finding> findings;

  // Each adds a finding and returns it, for its subject, notes and fixes. It is valid until the next one is added.
  Finding& report(Severity severity, const Location& where, std::string message);
  Finding& report(Severity severity, const Kernel& kernel, std::string message);
  Finding& report(Severity severity, const Launch& launch, std::string message);
};

struct Rule {
  std::string_view id;
  Severity severity = Severity::warning;  // its usual one
  std::string_view summary;
  Needs needs = Needs::source;
  std::map<std::string, double> thresholds;
  void (*check)(RuleContext&) = nullptr;  // none for a rule that triage raises
};

// rules/<id>.cpp specialises this, and the build lists it in all_rules().
template <StaticName Id>
Rule define_rule();

const std::vector<Rule>& all_rules();

// Runs the given rules as the settings ask. A changed severity applies to a rule's findings of its usual severity.
std::vector<Finding> run_rules(const std::vector<Rule>& rules, const Program& program, const Settings& settings);

}  // namespace kernlint
