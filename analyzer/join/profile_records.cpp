#include "join/profile_records.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace kernlint {
namespace {

constexpr std::size_t most_shapes = 8;

using Records = std::vector<ProfileRecord>;

// Each record counts as often as it was launched.
std::optional<double> weighted_mean(const Records& records, std::optional<double> RecordedLaunch::* figure) {
  double sum = 0;
  double weight = 0;
  for (const ProfileRecord& record : records) {
    if (!(record.launch->*figure)) continue;
    const auto count = static_cast<double>(std::max<std::int64_t>(record.launch->count, 1));
    sum += *(record.launch->*figure) * count;
    weight += count;
  }
  return weight > 0 ? std::optional(sum / weight) : std::nullopt;
}

Measurement measure(const Records& records, const Target& target, double all_seconds) {
  Measurement sum{.gpu = records.front().gpu(), .on_target = ran_on(records.front(), target)};
  std::int64_t timed = 0;
  double longest = 0;
  for (const ProfileRecord& record : records) {
    const RecordedLaunch& launch = *record.launch;
    sum.count += launch.count;
    sum.failed += launch.failed;
    sum.ambiguous |= record.ambiguous;
    timed += launch.timed;
    longest = std::max(longest, launch.max_seconds);
    if (launch.resources.registers > 0 && sum.resources.max_threads == 0) sum.resources = launch.resources;
    // A failure that is certain outranks a suspicion.
    const auto gravity = [](const auto& each) {
      return std::pair(each.failure > LaunchFailure::after_fault && each.failure_certain, each.failure);
    };
    if (gravity(launch) <= gravity(sum)) continue;
    sum.failure = launch.failure;
    sum.failure_certain = launch.failure_certain;
    sum.error = launch.error;
  }
  const double seconds = total_seconds(records);
  if (timed > 0) {
    sum.mean_seconds = seconds / static_cast<double>(timed);
    sum.max_seconds = longest;
  }
  sum.gpu_time_share = all_seconds > 0 ? seconds / all_seconds : 0;
  sum.timed_out = sum.failure == LaunchFailure::timed_out && sum.failure_certain;
  sum.achieved_occupancy = weighted_mean(records, &RecordedLaunch::achieved_occupancy);
  sum.local_load_bytes = weighted_mean(records, &RecordedLaunch::local_load_bytes);
  sum.local_store_bytes = weighted_mean(records, &RecordedLaunch::local_store_bytes);
  return sum;
}

void keep_one_gpu(Records& records, const Target& target) {
  std::map<std::string, std::pair<bool, double>> claims;
  for (const ProfileRecord& record : records) {
    auto& [on_target, seconds] = claims[record.gpu().name];
    on_target = ran_on(record, target);
    seconds += record.launch->total_seconds;
  }
  const std::string best = std::ranges::max_element(claims, {}, [](const auto& claim) { return claim.second; })->first;
  std::erase_if(records, [&](const ProfileRecord& record) { return record.gpu().name != best; });
}

// Returns whether the value was unknown.
bool fill(Value& value, std::int64_t measured) {
  if (value.constant) return false;
  value.constant = measured;
  value.follows.reset();
  if (value.text.empty()) value.text = std::to_string(measured);
  return true;
}

void fill_shape(Launch& launch, const RecordedLaunch& record) {
  LaunchFacts& facts = launch.facts;
  bool filled = fill(facts.dynamic_shared_bytes, record.dynamic_shared_bytes);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    filled |= fill(facts.grid[axis], record.grid[axis]);
    filled |= fill(facts.block[axis], record.block[axis]);
  }
  if (record.cluster && !(facts.cluster && volume(*facts.cluster))) {
    Dimensions& cluster = facts.cluster.emplace();
    for (const auto [side, blocks] : llvm::zip_equal(cluster, *record.cluster)) filled |= fill(side, blocks);
    // Code that hid the cluster may have hidden the opt-in for its size too.
    facts.large_clusters = OptInState::unknown;
  }
  facts.cooperative |= record.cooperative;
  // A program may size its launches for the GPU that it finds, so a shape is only certain on the GPU that saw it.
  const Measurement& measured = *launch.measured;
  facts.certain = (measured.on_target && !measured.ambiguous) || (facts.certain && !filled);
}

// The single longest launch first, then failures, then by total time.
void rank_shapes(std::vector<std::pair<Measurement, Records>>& shapes) {
  double longest = 0;
  for (const auto& shape : shapes) longest = std::max(longest, shape.first.max_seconds.value_or(0));
  const auto rank = [&](const auto& shape) {
    const Measurement& measured = shape.first;
    return std::tuple(measured.max_seconds == longest, measured.failure > LaunchFailure::after_fault,
                      measured.gpu_time_share, measured.count);
  };
  std::ranges::stable_sort(shapes, [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
}

}  // namespace

std::string ProfileRecord::identity() const {
  return fmt::format("{}:{}", launch - profile->launches.data(), profile->path);
}

std::vector<ProfileRecord> all_records(const std::vector<Profile>& profiles) {
  Records records;
  for (const Profile& profile : profiles) {
    for (const RecordedLaunch& launch : profile.launches) records.push_back({&profile, &launch});
  }
  return records;
}

double total_seconds(const Records& records) {
  double seconds = 0;
  for (const ProfileRecord& record : records) seconds += record.launch->total_seconds;
  return seconds;
}

bool ran_on(const ProfileRecord& record, const Target& target) {
  const Gpu& gpu = record.gpu();
  if (gpu.architecture.name() != target.gpu.architecture.name()) return false;
  return !target.gpu.sm_count || (gpu.id == target.gpu.id && gpu.sm_count == target.gpu.sm_count);
}

std::vector<Launch> measured_launches(const Launch& site, Records records, const Target& target, double all_seconds) {
  keep_one_gpu(records, target);
  const bool known = volume(site.facts.grid) && volume(site.facts.block) && site.facts.dynamic_shared_bytes.constant;
  Records rest;
  using Sides = std::array<std::int64_t, 3>;
  std::map<std::tuple<Sides, Sides, std::int64_t, std::optional<Sides>>, Records> by_shape;
  for (const ProfileRecord& record : records) {
    const RecordedLaunch& launch = *record.launch;
    (launch.has_shape ? by_shape[{launch.grid, launch.block, launch.dynamic_shared_bytes, launch.cluster}] : rest)
        .push_back(record);
  }
  if (known && by_shape.size() == 1) llvm::append_range(by_shape.begin()->second, std::exchange(rest, {}));
  std::vector<std::pair<Measurement, Records>> shapes;
  shapes.reserve(by_shape.size());
  for (auto& [shape, its] : by_shape) shapes.emplace_back(measure(its, target, all_seconds), std::move(its));
  rank_shapes(shapes);

  std::vector<Launch> launches;
  for (auto& [measured, its] : shapes) {
    if (launches.size() == most_shapes) {
      llvm::append_range(rest, its);
      continue;
    }
    Launch& launch = launches.emplace_back(site);
    launch.measured = std::move(measured);
    fill_shape(launch, *its.front().launch);
  }
  if (rest.empty()) return launches;
  const auto folded = static_cast<int>(shapes.size() - launches.size());
  Launch& others = launches.emplace_back(site);
  others.measured = measure(rest, target, all_seconds);
  others.measured->shapes = known ? 1 : std::max(folded, 2);
  return launches;
}

}  // namespace kernlint
