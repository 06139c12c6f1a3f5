#include "join/launches.h"

#include <llvm/ADT/STLExtras.h>
#include <string_view>
#include <unordered_map>

#include "hardware/clusters.h"
#include "hardware/occupancy.h"

namespace kernlint {
namespace {

// A bound past the GPU's own limit says nothing.
std::optional<std::int64_t> most_threads_of(Dimensions block, const Architecture& architecture) {
  for (Value& side : block) side.constant = side.at_most;
  const auto threads = volume(block);
  return threads > 0 && threads <= architecture.threads_per_block ? threads : std::nullopt;
}

std::optional<Dimensions> cluster_of(const CompiledKernel& kernel) {
  const auto sides = kernel.declared_cluster();
  if (!sides || *sides == FixedShape().cluster) return std::nullopt;
  Dimensions cluster;
  for (const auto [side, blocks] : llvm::zip_equal(cluster, *sides)) {
    side = {.constant = blocks, .at_least = blocks, .at_most = blocks, .multiple_of = blocks};
  }
  return cluster;
}

}  // namespace

void join_launches(UnitFacts& facts) {
  std::unordered_map<std::string_view, std::size_t> by_symbol;
  for (std::size_t i = 0; i < facts.kernels.size(); ++i) {
    if (facts.kernels[i].source) by_symbol.emplace(facts.kernels[i].source->symbol, i);
  }
  for (const LaunchFacts& launch_facts : facts.flow.launches) {
    Launch& launch = facts.launches.emplace_back(Launch{.facts = launch_facts});
    if (const auto found = by_symbol.find(launch_facts.kernel_symbol); found != by_symbol.end())
      launch.kernel = found->second;
  }
}

void add_occupancy(UnitFacts& facts) {
  const Architecture& architecture = facts.target.gpu.architecture;
  for (Launch& launch : facts.launches) {
    const Kernel* kernel = facts.kernel_of(launch);
    const auto threads = volume(launch.facts.block);
    const auto shared = launch.facts.dynamic_shared_bytes.constant;
    if (!threads) launch.most_threads = most_threads_of(launch.facts.block, architecture);
    if (kernel == nullptr || !kernel->compiled) continue;
    const KernelResources& resources = kernel->compiled->resources;
    if (!launch.facts.cluster) launch.facts.cluster = cluster_of(*kernel->compiled);
    const auto occupancy_with = [&](std::int64_t block, std::int64_t bytes) {
      return in_clusters(compute_occupancy(architecture, resources, block, bytes), launch.facts, facts.target.gpu);
    };
    if (threads && shared) launch.occupancy = occupancy_with(*threads, *shared);
    if (const auto most_shared = launch.facts.dynamic_shared_bytes.at_most; launch.most_threads && most_shared) {
      launch.occupancy_at_most_threads = occupancy_with(*launch.most_threads, *most_shared);
    }
  }
}

}  // namespace kernlint
