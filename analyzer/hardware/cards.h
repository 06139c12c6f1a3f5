#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/card.h"

namespace kernlint {

// In rising order of compute capability.
const std::vector<Architecture>& built_in_architectures();
const std::vector<Card>& built_in_cards();

std::optional<Architecture> find_architecture(int major, int minor);

// From "sm_89", "sm_90a", "compute_100f" or "8.9".
std::optional<Architecture> find_architecture(std::string_view name);

// A card's name in any spelling, or an architecture ("sm_89", "sm_90a"). Throws InputError, with a suggestion.
// An architecture's suffix stays in the card's id.
Card find_card(std::string_view name);

// Completes a card that a driver or a profile described (name, architecture.major and .minor, any figures) with
// its id, its architecture's limits, and what the table knows of it. Throws InputError for an unknown capability.
Card complete_card(Card described);

// The same for a card that says whether it has a run-time limit, which decides its watchdog.
Card complete_card(Card described, bool has_run_time_limit);

// The cards in deviceQuery output of any version. Throws InputError, which names `origin`.
std::vector<Card> read_device_query(std::string_view bytes, const std::string& origin);

// The first GPU of this machine, where it has a driver and a GPU. Throws InputError for an unknown capability.
std::optional<Card> local_card();

}  // namespace kernlint
