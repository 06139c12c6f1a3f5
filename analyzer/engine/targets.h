#pragma once

#include <string>
#include <vector>

#include "engine/options.h"

namespace kernlint {

// A value of --device: a card, an architecture, "native", or a file of deviceQuery output or a profile.
// Throws InputError with the cause.
std::vector<Card> resolve_device(const std::string& name);

// The named cards, else the architectures that the unit is compiled for and the cards of profiles, else those of
// the log, else the local GPU, else the built-in card.
std::vector<Target> choose_targets(const Unit& unit, const Settings& settings, const std::vector<Card>& named,
                                   const Question& question);

// Finds the code that would run on each card, or the nearest that the compiler can make.
std::vector<TargetGroup> group_targets(const Unit& unit, std::vector<Target> targets, const Question& question);

// Where a project compiles a file once for each architecture, a card is judged only with the commands that serve it.
void leave_cards_to_their_commands(std::vector<Job>& jobs);

}  // namespace kernlint
