#include "source/flow/scene.h"

#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "support/symbols.h"

namespace kernlint::flow {
namespace {

constexpr std::size_t most_calls_shown = 3;

// "data" for `data[i].x`, `*data` and `data->x`.
const clang::Expr* pointer_in(const clang::Expr* place) {
  place = place->IgnoreParenCasts();
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(place)) return element->getBase();
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(place)) {
    return member->isArrow() ? member->getBase() : pointer_in(member->getBase());
  }
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(place);
  return unary != nullptr && unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr() : place;
}

}  // namespace

const Location& Survey::locate(clang::SourceRange range) {
  const auto [entry, added] = locations_.try_emplace({range.getBegin(), range.getEnd()});
  if (added) entry->second = unit.locate(range);
  return entry->second;
}

const KnownKernel* Survey::known_kernel(const clang::FunctionDecl& kernel) {
  if (kernels_by_identity_.empty()) {
    for (const KnownKernel& known : known_kernels) kernels_by_identity_[symbol_identity(known.symbol)] = &known;
  }
  const auto found = kernels_by_identity_.find(symbol_identity(unit.symbol_of(kernel)));
  return found != kernels_by_identity_.end() ? found->second : nullptr;
}

bool Survey::is_exported(const clang::FunctionDecl& function) const {
  if (!function.isExternallyVisible() || function.isInlined() || function.isMain() ||
      function.getTemplateSpecializationKind() == clang::TSK_ImplicitInstantiation) {
    return false;
  }
  const clang::SourceManager& sources = unit.context().getSourceManager();
  const auto file_of = [&](const clang::Decl* d) {
    return sources.getFileID(sources.getExpansionLoc(d->getLocation()));
  };
  const clang::FunctionDecl* definition = function.getDefinition();
  if (function.getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition) return true;
  if (definition == nullptr || (function.isExternC() && !graph.has_main())) return true;
  return llvm::any_of(function.redecls(), [&](const clang::Decl* d) { return file_of(d) != file_of(definition); });
}

Scene::Scene(Survey& survey, const Entry& entry) : survey(survey), layout(survey.layout), entry(entry) {
  const Space space = survey.unit.space_of(*entry.function);
  on_device = space == Space::device || space == Space::global;
}

Datum Scene::temporary(clang::QualType type) {
  Object* object = machine.create(Home::local, layout.size(type));
  object->record = record_of(type);
  return machine.address_of(object);
}

Datum Scene::unknown(clang::QualType type, Datum into, Source source) {
  if (const auto scalar = layout.scalar(type)) return {machine.terms.symbol(*scalar, source)};
  if (!type.isNull() && type->isVoidType()) return machine.number(0, int_type);
  if (!into) into = temporary(type);
  if (const std::int64_t bytes = layout.data_size(type); bytes > 0) {
    machine.write(into, {machine.editor.unknown({0, bytes}, source)});
  } else if (record_of(type) == nullptr) {
    machine.forget(into, source);
  }
  return into;
}

Datum Scene::load(Datum place, Scalar type, const clang::Expr* written) {
  const Datum value = machine.load(place, type);
  if (written != nullptr && value.term->op == Op::symbol && value.term->where.isInvalid()) {
    value.term->where = written->getSourceRange();
  }
  return value;
}

Datum Scene::value_of(const Operand& operand) {
  const auto scalar = operand.is_place ? layout.scalar(operand.type) : std::nullopt;
  return scalar ? load(operand.datum, *scalar, operand.written) : operand.datum;
}

Datum Scene::argument(const Call& call, std::size_t index, Scalar type) {
  if (index >= call.operands.size()) return {machine.terms.symbol(type, from_lost)};
  return machine.convert(value_of(call.operands[index]), type);
}

Operand Scene::field(Datum place, const clang::FieldDecl& field) {
  const auto offset = layout.offset(field);
  if (!offset) return {{machine.terms.symbol(pointer_type, from_lost)}, field.getType(), true};
  // A struct's last array is often declared shorter than it is.
  const std::int64_t bytes = layout.size(field.getType());
  const bool open_ended =
      field.getType()->isArrayType() && bytes <= layout.size({field.getType()->getBaseElementTypeUnsafe(), 0});
  return {machine.member(place, *offset, open_ended ? 0 : bytes), field.getType(), true};
}

Operand Scene::field(const Operand& place, llvm::StringRef name) {
  if (const clang::FieldDecl* found = find_field(place.type, name)) return field(place.datum, *found);
  if (const clang::CXXRecordDecl* record = record_of(place.type)) {
    for (const clang::FieldDecl* inner : record->fields()) {
      if (inner->isAnonymousStructOrUnion() && find_field(inner->getType(), name) != nullptr) {
        return field(field(place.datum, *inner), name);
      }
    }
  }
  return {{machine.terms.symbol(pointer_type, from_lost)}, survey.unit.context().IntTy, true};
}

void Scene::access(Datum place, const clang::Expr& written, const Caller* caller) {
  if (!has_device_memory || on_device || entry.unreachable || !machine.now.live) return;
  const auto objects = machine.pointees(place);
  const auto is_device = [](const Object* object) { return object->memory == MemoryKind::device; };
  if (objects.empty() || !llvm::all_of(objects, is_device)) return;
  HostAccess found{.where = survey.locate(written.getSourceRange()),
                   .allocated_at = survey.locate(objects[0]->where),
                   .allocator = objects[0]->allocator.str()};
  const clang::Expr* pointer = written.isGLValue() ? pointer_in(&written) : &written;
  found.pointer = survey.unit.text_of(pointer->IgnoreParenCasts()->getSourceRange());
  for (; caller->outer != nullptr && found.calls.size() < most_calls_shown; caller = caller->outer) {
    if (survey.graph.is_library(*caller->function)) {
      found.where = survey.locate(caller->call);
      found.pointer.clear();
    } else {
      found.calls.push_back(
          {survey.locate(caller->call), fmt::format("'{}' is called here", survey.unit.name_of(*caller->function))});
    }
  }
  survey.ledger.add(found);
}

}  // namespace kernlint::flow
