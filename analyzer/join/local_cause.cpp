#include "join/local_cause.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "support/symbols.h"

namespace kernlint {
namespace {

using Accesses = std::vector<const SlotAccess*>;
using Uses = std::vector<VariableUse>;

bool is_passed(const SlotAccess* access) { return access->kind == AccessKind::passed; }
bool is_indexed(const SlotAccess* access) { return access->indexed; }

bool is_library_function(const std::string& symbol, const CompiledKernel& kernel) {
  const auto frame = std::ranges::find(kernel.frames, symbol, &FunctionFrame::symbol);
  if (frame != kernel.frames.end()) return frame->in_library;
  return symbol == "vprintf" || symbol.starts_with("cuda") || symbol.starts_with("__");
}

// Whether a library's code is all that keeps an object out of registers, as with the state of cuRAND.
bool only_for_library(const Accesses& accesses, const CompiledKernel& kernel, const OwnerFinder& finder) {
  const auto by_library = [&](const SlotAccess* access) {
    return !access->places.empty() && finder.in_library(access->places[0].file);
  };
  bool forced = false;
  for (const SlotAccess* access : accesses) {
    if (!is_passed(access) && !access->indexed) continue;
    // The optimiser can lose the line of an access, which is then taken to be among the others.
    if (!is_passed(access) && access->places.empty()) {
      forced = forced || llvm::any_of(accesses, by_library);
      continue;
    }
    if (is_passed(access) ? !is_library_function(access->callee, kernel) : !by_library(access)) return false;
    forced = true;
  }
  return forced;
}

Uses uses_of_kind(const DeviceVariable& variable, UseKind kind) {
  Uses uses = variable.uses;
  std::erase_if(uses, [&](const VariableUse& use) { return use.kind != kind; });
  return uses;
}

// Those that the compiled code still indexes at run time. Inlining and unrolling made the others constant.
Uses still_indexed(Uses uses, const Accesses& accesses, int least_agreement) {
  std::erase_if(uses, [&](const VariableUse& use) {
    return llvm::none_of(accesses, [&](const SlotAccess* access) {
      return access->indexed && agreement(use, *access) >= least_agreement;
    });
  });
  return uses;
}

VariableUse use_at(const SlotAccess& access, const Location& where) {
  VariableUse use{.where = where, .writes = access.kind == AccessKind::write, .in_loop = access.in_loop};
  use.kind = is_passed(&access) ? UseKind::passed : UseKind::dynamic_index;
  if (!access.callee.empty()) use.callee = symbol_display_name(access.callee);
  return use;
}

// The calls that were not inlined, as the source has them where it does.
Uses escapes(const DeviceVariable& variable, const Accesses& accesses) {
  const Uses passed = uses_of_kind(variable, UseKind::passed);
  Uses uses;
  std::set<std::string> callees;
  for (const SlotAccess* access : accesses) {
    if (!is_passed(access) || !callees.insert(access->callee).second) continue;
    const std::string name = symbol_display_name(access->callee);
    const VariableUse* best = nullptr;
    for (const VariableUse& use : passed) {
      if (symbol_display_name(use.callee_symbol) != name) continue;
      if (best == nullptr || agreement(use, *access) > agreement(*best, *access)) best = &use;
    }
    if (best != nullptr) {
      uses.push_back(*best);
    } else if (!access->places.empty()) {
      uses.push_back(use_at(*access, access->places.front()));
    }
  }
  return uses;
}

void set_index_cause(LocalVariable& local, const DeviceVariable& variable, const Accesses& accesses) {
  const Uses dynamic = uses_of_kind(variable, UseKind::dynamic_index);
  const Uses looped = uses_of_kind(variable, UseKind::loop_index);
  const auto choose = [&](LocalCause cause, const Uses& uses) {
    if (!local.forcing.empty() || uses.empty()) return;
    local.cause = cause;
    local.forcing = uses;
  };
  // An index that no loop encloses cannot come from a loop's counter.
  const auto loose = std::ranges::find_if(accesses, [](const SlotAccess* access) {
    return access->indexed && !access->in_loop && !access->places.empty();
  });
  choose(LocalCause::dynamic_index, still_indexed(dynamic, accesses, 2));
  choose(LocalCause::dynamic_index, still_indexed(dynamic, accesses, 1));
  if (loose != accesses.end()) choose(LocalCause::dynamic_index, dynamic);
  choose(LocalCause::loop_not_unrolled, still_indexed(looped, accesses, 1));
  if (llvm::none_of(accesses, is_indexed)) return;
  choose(LocalCause::dynamic_index, dynamic);
  choose(LocalCause::loop_not_unrolled, looped);
  if (loose != accesses.end()) choose(LocalCause::dynamic_index, {use_at(**loose, (*loose)->places.front())});
}

LocalVariable local_of(const DeviceVariable& variable) {
  return {.name = variable.name,
          .where = variable.where,
          .bytes = variable.bytes,
          .aggregate = variable.aggregate,
          .avoid_copy = variable.avoid_copy};
}

void finish(LocalVariable& local, const DeviceVariable& variable) {
  if (variable.storage == Storage::parameter) local.cause = LocalCause::parameter_copy;
  local.accessed_in_loop |= llvm::any_of(local.forcing, [](const VariableUse& use) { return use.in_loop; });
}

}  // namespace

LocalVariable explain_variable(const SlotOwner& owner, const FrameSlot& slot, const CompiledKernel& kernel,
                               const OwnerFinder& finder) {
  const DeviceVariable& variable = *owner.variable;
  LocalVariable local = local_of(variable);
  local.bytes = std::min(local.bytes, slot.bytes);
  // A library's array class is indexed in its own code, but by the project.
  const auto subscripts = [](const VariableUse& use) { return use.kind != UseKind::plain && use.text.ends_with(']'); };
  local.only_for_library = only_for_library(owner.accesses, kernel, finder) &&
                           (llvm::none_of(owner.accesses, is_indexed) || llvm::none_of(variable.uses, subscripts));
  // The loop that the compiler writes for an initialiser or a copy is not the user's.
  local.accessed_in_loop = llvm::any_of(owner.accesses, [&](const SlotAccess* access) {
    return access->in_loop &&
           llvm::any_of(variable.uses, [&](const VariableUse& use) { return agreement(use, *access) > 1; });
  });
  if (llvm::any_of(owner.accesses, is_passed)) {
    local.cause = LocalCause::address_escapes;
    local.forcing = escapes(variable, owner.accesses);
  } else {
    set_index_cause(local, variable, owner.accesses);
  }
  finish(local, variable);
  return local;
}

LocalVariable explain_unnamed(const FrameSlot& slot, const CompiledKernel& kernel, const OwnerFinder& finder) {
  LocalVariable local{.where = kernel.where, .bytes = slot.bytes};
  Accesses accesses;
  for (const SlotAccess& access : slot.accesses) accesses.push_back(&access);
  local.only_for_library = only_for_library(accesses, kernel, finder);
  int best = 0;
  for (const SlotAccess* access : accesses) {
    const auto own =
        std::ranges::find_if(access->places, [&](const Location& place) { return !finder.in_library(place.file); });
    if (own == access->places.end()) continue;
    local.accessed_in_loop |= access->in_loop;
    // Without the source, an index in a loop may be the loop's counter.
    int rank = 1;
    if (access->indexed) rank = access->in_loop ? 2 : 3;
    if (is_passed(access)) rank = 4;
    if (rank <= best) continue;
    best = rank;
    local.where = *own;
    if (rank > 1) local.forcing = {use_at(*access, *own)};
    if (rank > 2) local.cause = is_passed(access) ? LocalCause::address_escapes : LocalCause::dynamic_index;
  }
  return local;
}

LocalVariable explain_from_source(const DeviceVariable& variable) {
  LocalVariable local = local_of(variable);
  local.forcing = uses_of_kind(variable, UseKind::dynamic_index);
  if (!local.forcing.empty()) local.cause = LocalCause::dynamic_index;
  finish(local, variable);
  return local;
}

}  // namespace kernlint
