#pragma once

#include "engine/options.h"

namespace kernlint {

// The job for a unit that comes from no plan: with the nearest settings, and the cards that `check` would choose.
// Throws InputError for a broken settings file or card.
Job single_job(Unit unit, const Question& question);

}  // namespace kernlint
