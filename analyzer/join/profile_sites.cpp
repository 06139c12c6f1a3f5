#include "join/profile_sites.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <string_view>
#include <tuple>

#include "support/symbols.h"

namespace kernlint {
namespace {

constexpr int most_known_values = 7;

// How far below a launch's first line its call can be placed. Where the file could be read, the frame has already
// been moved up to the line that launches.
int reach_of(const HostFrame& frame) { return frame.launches == true ? 1 : 6; }

llvm::StringRef bare_name(llvm::StringRef name) {
  name = name.split('<').first;
  return name.substr(name.rfind(':') + 1);
}

bool is_in(const HostFrame& frame, const std::string& file) {
  return frame.in_working_folder ? frame.where.file == file : same_file_name(frame.where.file, file);
}

bool is_at(const HostFrame& frame, const Location& where) {
  return frame.where.line == where.line && is_in(frame, where.file);
}

bool shape_fits(const LaunchFacts& launch_facts, const RecordedLaunch& record) {
  const auto fits = [](const Value& value, std::int64_t measured) {
    return value.constant.value_or(measured) == measured;
  };
  if (!record.has_shape) return true;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!fits(launch_facts.grid[axis], record.grid[axis]) || !fits(launch_facts.block[axis], record.block[axis]))
      return false;
    if (launch_facts.cluster && record.cluster && !fits((*launch_facts.cluster)[axis], (*record.cluster)[axis]))
      return false;
  }
  return fits(launch_facts.dynamic_shared_bytes, record.dynamic_shared_bytes);
}

int known_values(const LaunchFacts& launch_facts) {
  const auto known = [](const Value& value) { return value.constant.has_value(); };
  return static_cast<int>(std::ranges::count_if(launch_facts.grid, known) +
                          std::ranges::count_if(launch_facts.block, known)) +
         (known(launch_facts.dynamic_shared_bytes) ? 1 : 0);
}

// One site has a configuration for each caller, and the origins of its values name those callers.
std::size_t origins_on_stack(const LaunchFacts& launch_facts, const ProfileRecord& record) {
  std::set<Location> seen;
  const auto look = [&](const Value& value) {
    for (const Note& step : value.origin) {
      if (std::ranges::any_of(record.frames(), [&](const HostFrame& frame) { return is_at(frame, step.where); })) {
        seen.insert({step.where.file, step.where.line});
      }
    }
  };
  std::ranges::for_each(launch_facts.grid, look);
  std::ranges::for_each(launch_facts.block, look);
  look(launch_facts.dynamic_shared_bytes);
  for (const Argument& argument : launch_facts.arguments) {
    for (const ArgumentField& field : argument.fields) look(field.value);
  }
  return seen.size();
}

}  // namespace

bool same_file_name(const std::string& a, const std::string& b) {
  return std::string_view(a).substr(a.rfind('/') + 1) == std::string_view(b).substr(b.rfind('/') + 1);
}

const HostFrame* own_frame(const ProfileRecord& record) {
  const llvm::StringRef kernel = bare_name(record.kernel().name);
  bool stub_passed = false;
  for (const HostFrame& frame : record.frames()) {
    if (frame.in_library) continue;
    if (stub_passed || frame.launches == true || bare_name(frame.function) != kernel) return &frame;
    stub_passed = true;
  }
  return nullptr;
}

SiteFinder::SiteFinder(const UnitFacts& facts) : launches_(facts.launches), functions_(facts.source.functions) {
  for (std::size_t index = 0; index < launches_.size(); ++index) {
    const LaunchFacts& launch_facts = launches_[index].facts;
    if (launch_facts.from_device) continue;
    by_kernel_[launch_facts.kernel_symbol.empty() ? "" : symbol_identity(launch_facts.kernel_symbol)].push_back(index);
  }
}

SiteFinder::Sites SiteFinder::fitting(Sites sites, const ProfileRecord& record) const {
  std::erase_if(sites, [&](std::size_t site) { return !shape_fits(launches_[site].facts, *record.launch); });
  return sites;
}

SiteFinder::Sites SiteFinder::sites_on_stack(const Sites& sites, const ProfileRecord& record) const {
  Sites found;
  for (const HostFrame& frame : record.frames()) {
    llvm::copy_if(sites, std::back_inserter(found),
                  [&](std::size_t site) { return is_at(frame, launches_[site].facts.where); });
    if (!found.empty()) return found;
  }
  const HostFrame* frame = own_frame(record);
  for (int above = 1; frame != nullptr && found.empty() && above <= reach_of(*frame); ++above) {
    llvm::copy_if(fitting(sites, record), std::back_inserter(found), [&](std::size_t site) {
      const Location& where = launches_[site].facts.where;
      return where.line == frame->where.line - above && is_in(*frame, where.file);
    });
  }
  return found;
}

std::size_t SiteFinder::best_of(const Sites& sites, const ProfileRecord& record) const {
  if (sites.size() == 1) return sites.front();
  return *std::ranges::max_element(sites, {}, [&](std::size_t site) {
    const LaunchFacts& launch_facts = launches_[site].facts;
    const int known = known_values(launch_facts);
    // The shapes that the probe had no room for come from a configuration that is not constant.
    return std::tuple(record.launch->has_shape ? 0 : -known, origins_on_stack(launch_facts, record), known);
  });
}

// A function that ends in a launch leaves no frame of its own, but its caller's line names it.
SiteFinder::Sites SiteFinder::called_from(const Sites& sites, const HostFrame& frame) const {
  const auto is_named = [&](llvm::StringRef name) {
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(frame.code, words, " \t()<>,;:.&*!={}");
    return llvm::is_contained(words, bare_name(name));
  };
  Sites called;
  llvm::copy_if(sites, std::back_inserter(called), [&](std::size_t site) {
    const Location& where = launches_[site].facts.where;
    return std::ranges::any_of(functions_, [&](const SourceFunction& function) {
      return function.first_line <= where.line && where.line <= function.last_line &&
             function.where.file == where.file && is_named(function.name);
    });
  });
  return called;
}

bool SiteFinder::launches_another_kernel(const HostFrame& frame, const ProfileRecord& record) const {
  const llvm::StringRef ours = bare_name(record.kernel().name);
  return std::ranges::any_of(launches_, [&](const Launch& launch) {
    const llvm::StringRef theirs = bare_name(launch.facts.kernel_name);
    return is_at(frame, launch.facts.where) && !theirs.empty() && theirs != ours &&
           llvm::StringRef(frame.code).contains(theirs);
  });
}

SiteMatch SiteFinder::choose_by_shape(const Sites& fit, const ProfileRecord& record) const {
  std::set<Location> places;
  std::set<Location> exact_places;
  Sites exact;
  for (const std::size_t site : fit) {
    const LaunchFacts& launch_facts = launches_[site].facts;
    places.insert(launch_facts.where);
    if (known_values(launch_facts) < most_known_values || !record.launch->has_shape) continue;
    exact_places.insert(launch_facts.where);
    exact.push_back(site);
  }
  if (places.empty()) return {};
  if (places.size() == 1) return {best_of(fit, record)};
  SiteMatch match{.rivals = {places.begin(), places.end()}};
  if (exact_places.size() == 1) match.launch = best_of(exact, record);
  return match;
}

SiteMatch SiteFinder::find(const ProfileRecord& record) const {
  static const Sites none;
  const auto sites_of = [&](const std::string& identity) -> const Sites& {
    const auto found = by_kernel_.find(identity);
    return found != by_kernel_.end() ? found->second : none;
  };
  const bool named = !record.kernel().identity.empty();
  Sites sites = sites_of(record.kernel().identity);
  if (!named) {
    sites.clear();
    for (const auto& [identity, others] : by_kernel_) llvm::append_range(sites, others);
  }
  Sites here = sites_on_stack(sites, record);
  if (here.empty()) here = sites_on_stack(sites_of(""), record);
  if (!here.empty()) {
    const Sites fit = fitting(here, record);
    return fit.empty() ? SiteMatch{here.front(), true} : SiteMatch{best_of(fit, record)};
  }
  // Without such a frame the launch's own may just be missing, as after a tail call.
  const HostFrame* frame = own_frame(record);
  const bool moved = named && frame != nullptr && launches_another_kernel(*frame, record);
  if (frame != nullptr && frame->launches == true && !moved) return {.elsewhere = true};
  const Sites fit = named ? fitting(sites, record) : Sites();
  const Sites called = frame != nullptr ? called_from(fit, *frame) : Sites();
  SiteMatch match = choose_by_shape(called.empty() ? fit : called, record);
  match.unconfirmed = called.empty();
  match.moved = moved;
  return match;
}

}  // namespace kernlint
