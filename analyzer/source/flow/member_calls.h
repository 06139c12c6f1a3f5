#pragma once

#include "source/flow/scene.h"

// What the models of library classes share.
namespace kernlint::flow {

// Of the class that the callee is a member of; null where it is not a type.
clang::QualType template_argument(const Call& call, unsigned index);

bool is_class(clang::QualType type, llvm::StringRef name);
bool is_constructor(const Call& call);
bool is_operator(const Call& call, clang::OverloadedOperatorKind kind);

// Whether the vector that is called takes its memory from the standard allocator, and that from the host.
bool is_pageable(const Scene& scene, const Call& call);
bool is_standard_allocator(const Scene& scene, clang::QualType type);

// A vector keeps a pointer in its first eight bytes, and its length in the next eight.
Datum length_of(Scene& scene, Datum vector, clang::SourceRange asked_at);
// Gives the vector that is called new storage for that many elements, and returns the storage.
Object* allocate_elements(Scene& scene, const Call& call, Datum length, MemoryKind memory);

// The pointer `count` elements on.
Datum step_from(Scene& scene, Datum pointer, clang::QualType element, Datum count, bool backwards = false);

}  // namespace kernlint::flow
