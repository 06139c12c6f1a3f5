#pragma once

#include <bit>
#include <cstdint>

#include "device/timing/code.h"

// Values are kept in 64 bits: a whole number extended by its type's sign, and a real as its bits.
namespace kernlint::timing {

inline std::uint64_t extend(std::uint64_t bits, Type type) {
  const unsigned spare = 64U - type.bits;
  if (!type.is_signed()) return bits << spare >> spare;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare);
}

inline double real_of(std::uint64_t bits, Type type) {
  return type.bits == 64 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

inline std::uint64_t bits_of(double real, Type type) {
  return type.bits == 64 ? std::bit_cast<std::uint64_t>(real) : std::bit_cast<std::uint32_t>(static_cast<float>(real));
}

double approximate(Function function, double argument);

// The result of a pure op for one thread.
std::uint64_t compute(const Op& op, std::uint64_t first, std::uint64_t second, std::uint64_t third);

}  // namespace kernlint::timing
