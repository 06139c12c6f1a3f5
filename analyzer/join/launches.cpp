#include "join/launches.h"

#include <string_view>
#include <unordered_map>

#include "hardware/occupancy.h"

namespace kernlint {

void join_launches(Program& program) {
  std::unordered_map<std::string_view, std::size_t> by_symbol;
  for (std::size_t i = 0; i < program.kernels.size(); ++i) {
    if (program.kernels[i].source) by_symbol.emplace(program.kernels[i].source->symbol, i);
  }
  for (const LaunchFacts& facts : program.flow.launches) {
    Launch& launch = program.launches.emplace_back(Launch{.facts = facts});
    if (const auto found = by_symbol.find(facts.kernel_symbol); found != by_symbol.end()) launch.kernel = found->second;
  }
}

void add_occupancy(Program& program) {
  for (Launch& launch : program.launches) {
    const Kernel* kernel = program.kernel_of(launch);
    const auto threads = volume(launch.facts.block);
    const auto shared = launch.facts.dynamic_shared_bytes.constant;
    if (kernel == nullptr || !kernel->compiled || !threads || !shared) continue;
    launch.occupancy =
        compute_occupancy(program.target.card.architecture, kernel->compiled->resources, *threads, *shared);
  }
}

}  // namespace kernlint
