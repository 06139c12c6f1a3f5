#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/card.h"

namespace kernlint {

const std::vector<Card>& built_in_cards();

std::optional<Architecture> find_architecture(int major, int minor);

// A card's name in any spelling, or an architecture ("sm_89", "sm_90a"). Throws InputError, with a suggestion.
Card find_card(std::string_view name);

// Completes a card that a driver or a profile described (name, architecture.major and .minor, any figures) with
// its id, its architecture's limits, and what the table knows of it. Throws InputError for an unknown capability.
Card complete_card(Card described);

// The cards in deviceQuery output of any version. Throws InputError, which names `origin`.
std::vector<Card> read_device_query(std::string_view bytes, const std::string& origin);

// The first GPU of this machine, where it has a driver and a GPU.
std::optional<Card> local_card();

}  // namespace kernlint
