#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/profile.h"
#include "model/program.h"

namespace kernlint {

// Sets Launch::measured and Kernel::gpu_time_share, fills unknown shapes in (one launch for each measured shape, up to
// a bound), and adds the launches of this unit's kernels that only the profiles know. Adds the records that it used to
// `claimed`, and returns remarks. It touches nothing but `program` and `claimed`.
std::vector<std::string> join_profiles(Program& program, const std::vector<Profile>& profiles,
                                       std::set<std::string>& claimed);

// Remarks on the records that several units took by their shape alone. `claimed` is that of all units together.
std::vector<std::string> contested_records(const std::vector<Profile>& profiles, const std::set<std::string>& claimed);

// Fills an empty program with the kernels and launches that no unit claimed, with their recorded resources. Call it
// once for each card: where the profiles hold several, a record goes to the card that it ran on.
void add_unclaimed(Program& program, const std::vector<Profile>& profiles, const std::set<std::string>& claimed);

}  // namespace kernlint
