#pragma once

#include <string>
#include <vector>

#include "model/card.h"

namespace kernlint {

// One line for each card.
std::string card_table_text(const std::vector<Card>& cards);

// A card's figures and the limits of its compute capability.
std::string card_text(const Card& card);

std::string cards_json(const std::vector<Card>& cards);

}  // namespace kernlint
