#pragma once

#include <optional>

#include "model/program.h"

namespace kernlint::timing {

// Whether enough is known of a card to give a time on it. A bare architecture is not.
bool can_time(const Card& card);

// Puts a launch's measured time in the place of its estimate: as it is on the card where it ran, and else scaled to
// `card`. `slowdown` is the model's time on `card` over its time on the measured one, where it has both.
void apply_measurement(Launch& launch, const Card& card, std::optional<double> slowdown);

}  // namespace kernlint::timing
