#include "join/slot_owners.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>

#include <tuple>
#include "support/call_order.h"
#include "support/files.h"

namespace kernlint {
namespace {

using Accesses = std::vector<const SlotAccess*>;
using Variables = std::vector<const DeviceVariable*>;

constexpr std::int64_t usual_alignment = 16;
constexpr std::int64_t largest_alignment = 128;
// nvcc gives all of a statement the place where it starts.
constexpr int lines_of_a_statement = 3;
constexpr int same_line = 3;

bool can_be_local(const DeviceVariable& variable) {
  const bool per_thread = variable.storage == Storage::automatic || variable.storage == Storage::parameter;
  return per_thread && variable.bytes > 0 && (variable.aggregate || !variable.uses.empty());
}

bool is_forced(const DeviceVariable& variable) {
  return llvm::any_of(variable.uses, [](const VariableUse& use) { return use.kind != UseKind::plain; });
}

bool in_scope(const DeviceVariable& variable, const Location& place) {
  // A parameter's copy is made on the first line of its function, which may be above it.
  const int first = variable.where.line - (variable.storage == Storage::parameter ? lines_of_a_statement : 0);
  return place.file == variable.where.file && place.line >= first && place.line <= variable.last_line;
}

bool scopes_overlap(const DeviceVariable& a, const DeviceVariable& b) {
  return a.where.file == b.where.file && a.where.line <= b.last_line && b.where.line <= a.last_line;
}

int agreement_at(const VariableUse& use, const SlotAccess& access, const Location& place) {
  const int below = use.where.line - place.line;
  if (below < 0 || below > lines_of_a_statement || use.where.file != place.file) return 0;
  if (below > 0) return 1;
  // A use that writes may read as well, and a callee may do either.
  const bool same_kind = use.kind == UseKind::passed || access.kind == AccessKind::read ||
                         (access.kind == AccessKind::write && use.writes);
  const bool both_indexed = access.indexed && use.kind != UseKind::plain;
  return (same_kind ? firm_agreement : same_line) + (both_indexed ? 1 : 0);
}

// nvcc places an access at the start of its statement, and Clang at its operator.
int column_evidence(const DeviceVariable& variable, const SlotAccess& access) {
  constexpr int operator_width = 3;
  int best = 0;
  for (const Location& place : access.places) {
    for (const VariableUse& use : variable.uses) {
      if (use.where.line != place.line || use.where.column + use.where.length + operator_width < place.column) continue;
      best = std::max(best, use.where.column - operator_width <= place.column ? 2 : 1);
    }
  }
  return best;
}

int evidence_at(const DeviceVariable& variable, const SlotAccess& access, const Location& place) {
  const bool initialises = access.kind == AccessKind::write && !access.indexed && place.line == variable.where.line &&
                           place.file == variable.where.file;
  int best = initialises ? firm_agreement : 0;
  for (const VariableUse& use : variable.uses) best = std::max(best, agreement_at(use, access, place));
  return best;
}

// Each step of the inlining counts: a shared helper's line fits any array, and the line of its call only one.
int evidence(const DeviceVariable& variable, const SlotAccess& access) {
  if (llvm::none_of(access.places, [&](const Location& place) { return in_scope(variable, place); })) return 0;
  int total = 0;
  for (const Location& place : access.places) total += evidence_at(variable, access, place);
  return total;
}

Accesses explained_by(const DeviceVariable& variable, const Accesses& accesses, int least = 1) {
  Accesses explained;
  for (const SlotAccess* access : accesses) {
    if (evidence(variable, *access) >= least) explained.push_back(access);
  }
  return explained;
}

Accesses placed_accesses(const FrameSlot& slot) {
  Accesses accesses;
  for (const SlotAccess& access : slot.accesses) {
    if (!access.places.empty()) accesses.push_back(&access);
  }
  return accesses;
}

bool fills(const DeviceVariable& variable, const FrameSlot& slot) {
  const std::int64_t end = slot.offset + slot.bytes;
  const std::int64_t padding = slot.bytes - variable.bytes;
  return padding >= 0 && padding < std::min(end & -end, largest_alignment);
}

// How much the size speaks for a variable. The compiler can split a struct, and keep only its array in memory.
int size_weight(const DeviceVariable& variable, const FrameSlot& slot, const Accesses& accesses) {
  if (fills(variable, slot)) {
    const std::int64_t padding = slot.bytes - variable.bytes;
    if (padding == 0) return 6;
    return padding < usual_alignment ? 4 : 2;
  }
  const bool indexed = llvm::any_of(accesses, [](const SlotAccess* access) { return access->indexed; });
  const bool split = indexed && variable.bytes > slot.bytes && is_forced(variable) &&
                     4 * explained_by(variable, accesses, firm_agreement).size() >= 3 * accesses.size();
  return split ? 1 : 0;
}

template <class Score>
Variables best_of(const Variables& variables, Score score_of) {
  Variables best;
  std::int64_t highest = 1;
  for (const DeviceVariable* variable : variables) {
    const std::int64_t score = score_of(*variable);
    if (score > highest) best.clear();
    if (score >= highest) best.push_back(variable);
    highest = std::max(highest, score);
  }
  return best;
}

std::int64_t total_evidence(const DeviceVariable& variable, const Accesses& accesses) {
  std::int64_t total = 0;
  for (const SlotAccess* access : accesses) total += evidence(variable, *access);
  return total;
}

// A library's own array is touched within one call. The caller's array is filled by one call and read by another.
bool is_handed_to_library(const DeviceVariable& variable, const FrameSlot& slot, const Accesses& accesses) {
  std::set<int> statements;
  for (const SlotAccess* access : explained_by(variable, accesses, same_line)) {
    for (const Location& place : access->places) {
      if (in_scope(variable, place)) statements.insert(place.line);
    }
  }
  return fills(variable, slot) && statements.size() > 1;
}

// An array in a lambda is used where the accesses are, and a closure of its size only where they are called from.
bool is_named_by_all(const DeviceVariable& variable, const Accesses& accesses) {
  return llvm::all_of(accesses, [&](const SlotAccess* access) {
    return evidence_at(variable, *access, access->places.front()) >= firm_agreement;
  });
}

Variables likeliest_owners(const FrameSlot& slot, const Variables& candidates, bool only_library) {
  const Accesses accesses = placed_accesses(slot);
  const bool indexed = llvm::any_of(slot.accesses, [](const SlotAccess& access) { return access.indexed; });
  return best_of(candidates, [&](const DeviceVariable& variable) -> std::int64_t {
    if (only_library && !is_handed_to_library(variable, slot, accesses)) return 0;
    const bool copy = slot.copies_parameter && variable.storage == Storage::parameter && fills(variable, slot);
    const std::int64_t lines = total_evidence(variable, accesses) + (copy ? 2 : 0);
    if (lines < 2) return accesses.empty() && is_forced(variable) && fills(variable, slot) ? 1 : 0;
    return lines * size_weight(variable, slot, accesses) * (!indexed || is_forced(variable) ? 2 : 1) *
           (is_named_by_all(variable, accesses) ? 2 : 1);
  });
}

// Variables whose lives do not overlap can share a slot. Each must fill and use it on lines of its own.
std::vector<SlotOwner> with_sharers(const FrameSlot& slot, const DeviceVariable& first, const Variables& candidates) {
  std::vector<SlotOwner> owners{{&first}};
  Accesses rest;
  for (const SlotAccess& access : slot.accesses) {
    (evidence(first, access) > 1 ? owners[0].accesses : rest).push_back(&access);
  }
  while (!rest.empty()) {
    const Variables next = best_of(candidates, [&](const DeviceVariable& variable) -> std::int64_t {
      const bool apart =
          llvm::none_of(owners, [&](const SlotOwner& owner) { return scopes_overlap(*owner.variable, variable); });
      if (!apart || variable.bytes > slot.bytes || !is_forced(variable)) return 0;
      const Accesses own = explained_by(variable, rest, firm_agreement);
      return llvm::any_of(own, [](const SlotAccess* each) { return each->indexed || each->kind == AccessKind::passed; })
                 ? total_evidence(variable, rest)
                 : 0;
    });
    if (next.size() != 1) break;
    owners.push_back({next[0], explained_by(*next[0], rest)});
    std::erase_if(rest, [&](const SlotAccess* access) { return llvm::is_contained(owners.back().accesses, access); });
  }
  llvm::append_range(owners[0].accesses, rest);
  return owners;
}

Variables nearest_by_column(const FrameSlot& slot, const Variables& variables) {
  return best_of(variables, [&](const DeviceVariable& variable) {
    std::int64_t total = 0;
    for (const SlotAccess& access : slot.accesses) total += column_evidence(variable, access);
    return total;
  });
}

// Where the lines cannot tell variables apart, one that already has a slot yields. If as many slots as variables are
// then left, all of them are in memory, and the order does not matter. Otherwise only the columns can decide.
void break_ties(const std::vector<const FrameSlot*>& slots, std::vector<Variables>& choices) {
  std::set<const DeviceVariable*> placed;
  for (const Variables& choice : choices) {
    if (choice.size() == 1) placed.insert(choice[0]);
  }
  std::map<Variables, std::vector<std::size_t>> ties;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (choices[i].size() < 2) continue;
    Variables open = choices[i];
    std::erase_if(open, [&](const DeviceVariable* variable) { return placed.contains(variable); });
    ties[open.empty() ? choices[i] : open].push_back(i);
  }
  for (const auto& [variables, tied] : ties) {
    for (std::size_t i = 0; i < tied.size(); ++i) {
      Variables& choice = choices[tied[i]];
      choice = tied.size() < variables.size() ? nearest_by_column(*slots[tied[i]], variables)
                                              : Variables{variables[i % variables.size()]};
      if (choice.size() > 1) choice.clear();
    }
  }
}

void add_variables(Variables& variables, const std::vector<const SourceFunction*>& functions) {
  std::set<std::tuple<Location, std::int64_t, std::string>> seen;  // all that one macro declares share a place
  for (const SourceFunction* function : functions) {
    for (const DeviceVariable& variable : function->variables) {
      if (can_be_local(variable) && seen.emplace(variable.where, variable.bytes, variable.name).second)
        variables.push_back(&variable);
    }
  }
}

}  // namespace

int agreement(const VariableUse& use, const SlotAccess& access) {
  int best = 0;
  for (const Location& place : access.places) best = std::max(best, agreement_at(use, access, place));
  return best;
}

OwnerFinder::OwnerFinder(const SourceFacts& source, const DeviceFacts& device)
    : source_(source), library_folders_(source.library_folders) {
  llvm::append_range(library_folders_, device.library_folders);
  for (const SourceFunction& function : source.functions) {
    if (llvm::none_of(function.variables, can_be_local)) continue;
    std::vector<const SourceFunction*>& instantiations = all_[function.where];
    instantiations.push_back(&function);
    for (int line = function.first_line; instantiations.size() == 1 && line <= function.last_line; ++line) {
      functions_on_line_[{function.where.file, line}].push_back(function.where);
    }
  }
}

bool OwnerFinder::in_library(const std::string& file) const { return in_any(library_folders_, file); }

bool OwnerFinder::only_library_touches(const FrameSlot& slot) const {
  const Accesses accesses = placed_accesses(slot);
  return !accesses.empty() &&
         llvm::all_of(accesses, [&](const SlotAccess* access) { return in_library(access->places[0].file); });
}

OwnerFinder::Instantiations OwnerFinder::reached_from(const SourceKernel* kernel) const {
  Instantiations reached;
  if (kernel == nullptr || !kernel->function) return reached;
  for (const std::size_t index : callees_first(source_.functions, *kernel->function)) {
    reached[source_.functions[index].where].push_back(&source_.functions[index]);
  }
  return reached;
}

Variables OwnerFinder::variables_of(const SourceKernel& kernel) const {
  Variables variables;
  for (const auto& [where, functions] : reached_from(&kernel)) add_variables(variables, functions);
  return variables;
}

// Those of the functions that hold the slot's accesses. A function that is called through a library or a pointer is
// not known to be reached, so any of its instantiations may be the one.
Variables OwnerFinder::candidates(const FrameSlot& slot, const Instantiations& reached) const {
  std::set<Location> functions;
  for (const SlotAccess& access : slot.accesses) {
    for (const Location& place : access.places) {
      const auto found = functions_on_line_.find({place.file, place.line});
      if (found != functions_on_line_.end()) functions.insert(found->second.begin(), found->second.end());
    }
  }
  Variables variables;
  for (const Location& where : functions)
    add_variables(variables, reached.contains(where) ? reached.at(where) : all_.at(where));
  return variables;
}

std::vector<std::vector<SlotOwner>> OwnerFinder::find(const SourceKernel* kernel,
                                                      const std::vector<const FrameSlot*>& slots) const {
  const Instantiations reached = reached_from(kernel);
  std::vector<Variables> possible;
  std::vector<Variables> choices;
  for (const FrameSlot* slot : slots) {
    const bool unplaced = kernel != nullptr && placed_accesses(*slot).empty();
    possible.push_back(unplaced ? variables_of(*kernel) : candidates(*slot, reached));
    choices.push_back(likeliest_owners(*slot, possible.back(), only_library_touches(*slot)));
  }
  break_ties(slots, choices);
  std::vector<std::vector<SlotOwner>> owners(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!choices[i].empty()) owners[i] = with_sharers(*slots[i], *choices[i][0], possible[i]);
  }
  return owners;
}

}  // namespace kernlint
