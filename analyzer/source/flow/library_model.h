#pragma once

#include "source/flow/scene.h"

namespace kernlint::flow {

// Each carries out a call that it knows and gives its result, or gives nothing.

// Arithmetic, host allocation, copying and clocks.
Datum call_library_function(Scene& scene, const Call& call);

// std::vector and its iterators, smart pointers, std::tie and the storing of a target in std::function.
Datum call_container(Scene& scene, const Call& call);

// Thrust's vectors, and the raw pointers that are taken from them.
Datum call_thrust(Scene& scene, const Call& call);

// New pageable memory of the host.
Datum allocate_on_host(Scene& scene, Datum bytes, clang::SourceRange where);

// The reading of a clock that a number or a struct holds, or 0.
int reading_in(Scene& scene, const Operand& operand);

// A value of any type that stands for a reading of a clock.
Datum as_reading(Scene& scene, clang::QualType type, Datum into, int reading);

}  // namespace kernlint::flow
