#include "source/flow/member_calls.h"

#include <clang/AST/DeclTemplate.h>

#include <cstdint>

namespace kernlint::flow {

clang::QualType template_argument(const Call& call, unsigned index) {
  const auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(call.callee->getDeclContext());
  if (record == nullptr || index >= record->getTemplateArgs().size()) return {};
  const clang::TemplateArgument& argument = record->getTemplateArgs()[index];
  return argument.getKind() == clang::TemplateArgument::Type ? argument.getAsType() : clang::QualType();
}

bool is_class(clang::QualType type, llvm::StringRef name) { return plain_name(record_of(type)) == name; }

bool is_constructor(const Call& call) { return llvm::isa<clang::CXXConstructorDecl>(call.callee); }

bool is_operator(const Call& call, clang::OverloadedOperatorKind kind) {
  return call.callee->getOverloadedOperator() == kind;
}

bool is_pageable(const Scene& scene, const Call& call) {
  return is_standard_allocator(scene, template_argument(call, 1));
}

bool is_standard_allocator(const Scene& scene, clang::QualType type) {
  const clang::CXXRecordDecl* allocator = record_of(type);
  return plain_name(allocator) == "allocator" && allocator->isInStdNamespace() &&
         !scene.survey.graph.replaces_global_new();
}

Datum length_of(Scene& scene, Datum vector, clang::SourceRange asked_at) {
  const Datum value = scene.machine.load(scene.machine.advance(vector, pointer_type.bytes()), size_type);
  if (value.term->op == Op::symbol && value.term->where.isInvalid()) value.term->where = asked_at;
  return value;
}

Object* allocate_elements(Scene& scene, const Call& call, Datum length, MemoryKind memory) {
  Machine& machine = scene.machine;
  const Datum step = machine.number(scene.layout.size(template_argument(call, 0)), size_type);
  Object* storage = machine.create(Home::heap, 0);
  machine.set_initial(storage, machine.editor.unknown(storage->extent, from_lost));
  storage->memory = memory;
  storage->tracked = false;
  storage->where = call.where;
  storage->bytes = machine.compute(Op::multiply, length, step).term;
  machine.store(call.self, machine.address_of(storage));
  machine.store(machine.advance(call.self, pointer_type.bytes()), length);
  return storage;
}

Datum step_from(Scene& scene, Datum pointer, clang::QualType element, Datum count, bool backwards) {
  const std::int64_t step = scene.layout.size(element);
  Machine& machine = scene.machine;
  return machine.advance(
      pointer, machine.compute(Op::multiply, count, machine.number(backwards ? -step : step, offset_type)).term);
}

}  // namespace kernlint::flow
