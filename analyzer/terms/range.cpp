#include "terms/range.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace kernlint::flow {
namespace {

using Bits = unsigned __int128;

constexpr Int huge = Int{1} << 100;
constexpr Int largest_multiple = Int{1} << 62;

Int magnitude(Int value) { return value < 0 ? -value : value; }

Int lowest_bit(Int value) { return value & -value; }

Int product(Int a, Int b) {
  constexpr Int small = Int{1} << 50;
  if (magnitude(a) < small && magnitude(b) < small) return a * b;
  const long double estimate = static_cast<long double>(a) * static_cast<long double>(b);
  if (std::fabs(estimate) < static_cast<long double>(huge)) return a * b;
  return estimate < 0 ? -huge : huge;
}

// Moves the bounds in to the nearest multiples. The result may be empty.
Range tightened(Range range) {
  if (range.multiple > largest_multiple) range.multiple = 1;
  if (range.multiple > 1) {
    range.low = ceiling_divide(range.low, range.multiple) * range.multiple;
    range.high = floor_divide(range.high, range.multiple) * range.multiple;
  }
  return range.is_constant() ? exactly(range.low) : range;
}

Range fit(const Range& range, Scalar type, bool wraps) {
  if (range.is_constant()) return exactly(wrap(range.low, type));
  Range limits = whole(type);
  if (range.low >= limits.low && range.high <= limits.high) return tightened(range);
  if (!wraps) {
    if (const auto clamped = intersect(range, limits); clamped && !clamped->is_constant()) return *clamped;
  }
  if (range.multiple > 0 && range.multiple <= largest_multiple) {
    limits.multiple = std::min(lowest_bit(range.multiple), Int{1} << (type.bits / 2));
  }
  return tightened(limits);
}

Range multiplied(const Range& a, const Range& b) {
  const auto [low, high] =
      std::minmax({product(a.low, b.low), product(a.low, b.high), product(a.high, b.low), product(a.high, b.high)});
  const Int multiple = product(a.multiple, b.multiple);
  Range result{low, high, multiple > largest_multiple ? 1 : multiple};
  const bool rises = (a.low >= 0 && b.low >= 0) || (a.is_constant() && a.low > 0) || (b.is_constant() && b.low > 0);
  const bool all_stated = a.low_stated && a.high_stated && b.low_stated && b.high_stated;
  result.low_stated = rises ? a.low_stated && b.low_stated : all_stated;
  result.high_stated = rises ? a.high_stated && b.high_stated : all_stated;
  return result;
}

Range divided(const Range& a, const Range& b, Scalar type) {
  if (b.low < 0 || b.high == 0) return whole(type);
  const Int least = std::max<Int>(b.low, 1);
  const auto [low, high] = std::minmax({a.low / least, a.low / b.high, a.high / least, a.high / b.high});
  const bool exact = b.is_constant() && a.multiple % least == 0;
  return {low, high, exact ? a.multiple / least : 1, a.low_stated && b.high_stated, a.high_stated};
}

Range remainder_of(const Range& a, const Range& b, Scalar type) {
  if (b.low < 0 || b.high == 0) return whole(type);
  if (b.is_constant() && a.multiple % b.low == 0) return exactly(0);
  if (a.low >= 0 && a.high < b.low) return a;
  if (a.low >= 0 && b.is_constant() && a.low / b.low == a.high / b.low) {
    return {a.low % b.low, a.high % b.low, common_divisor(a.multiple, b.low), a.low_stated, a.high_stated};
  }
  const Int most = b.high - 1;
  return {std::clamp<Int>(a.low, -most, 0), std::clamp<Int>(a.high, 0, most), common_divisor(a.multiple, b.multiple),
          a.low >= 0 ? a.low_stated : b.high_stated, a.high < most ? a.high_stated : b.high_stated};
}

Range shifted(Op op, const Range& a, const Range& b, Scalar type) {
  if (b.low < 0 || b.high >= type.bits) return whole(type);
  const Range factor{Int{1} << b.low, Int{1} << b.high, Int{1} << b.low, b.low_stated, b.high_stated};
  if (op == Op::shift_left) return multiplied(a, factor);
  const auto [low, high] = std::minmax({a.low >> b.low, a.low >> b.high, a.high >> b.low, a.high >> b.high});
  return {low, high, 1, a.low_stated && b.high_stated, a.high_stated};
}

Range masked(const Range& a, const Range& b, Scalar type) {
  if (a.multiple == 0 || b.multiple == 0) return exactly(0);
  Range result = whole(type);
  result.multiple = std::max(lowest_bit(a.multiple), lowest_bit(b.multiple));
  for (const auto& [side, other] : {std::pair{a, b}, std::pair{b, a}}) {
    const bool rounds_down = other.is_constant() && wrap(other.low + lowest_bit(other.low), type) == 0;
    if (side.low >= 0) result.low = std::max(result.low, rounds_down ? side.low & other.low : 0);
    if ((side.low >= 0 || other.high < 0) && side.high < result.high) {
      result.high = side.high;
      // A mask that only rounds down, such as ~31u, says nothing of the size.
      result.high_stated = side.high_stated && side.high < whole(type).high / 2;
    }
  }
  return result;
}

Range combined_bits(const Range& a, const Range& b, Scalar type) {
  if (a.low < 0 || b.low < 0) return whole(type);
  const auto width = std::bit_width(static_cast<std::uint64_t>(std::max(a.high, b.high)));
  return {0, (Int{1} << width) - 1, 1, false, a.high_stated && b.high_stated};
}

Range extreme(Op op, const Range& a, const Range& b) {
  const bool least = op == Op::minimum;
  if (a.high <= b.low) return least ? a : b;
  if (b.high <= a.low) return least ? b : a;
  const Range& low = (a.low < b.low) == least ? a : b;
  const Range& high = (a.high < b.high) == least ? a : b;
  return {low.low, high.high, common_divisor(a.multiple, b.multiple), low.low_stated, high.high_stated};
}

Range verdict(bool always, bool never) {
  if (always || never) return exactly(always ? 1 : 0);
  return between(0, 1);
}

double floating_of(const Range& range) { return std::bit_cast<double>(static_cast<std::uint64_t>(range.low)); }

std::optional<double> compute_floating(Op op, double a, double b) {
  switch (op) {
    case Op::convert:
      return a;
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::minimum:
      return std::fmin(a, b);
    case Op::maximum:
      return std::fmax(a, b);
    case Op::less:
      return a < b ? 1 : 0;
    case Op::equal:
      return a == b ? 1 : 0;
    case Op::ceiling:
      return std::ceil(a);
    case Op::floor:
      return std::floor(a);
    case Op::round:
      return std::round(a);
    case Op::square_root:
      return std::sqrt(a);
    case Op::log2:
      return std::log2(a);
    case Op::power:
      return std::pow(a, b);
    default:
      return std::nullopt;
  }
}

Range apply_floating(Op op, Scalar from, Scalar to, const Range& a, const Range& b);

// Numbers that are not negative are in the order of their bits, and these operations keep or reverse that order.
std::optional<Range> between_corners(Op op, Scalar from, Scalar to, const Range& a, const Range& b) {
  const Int infinity = floating_bits(HUGE_VAL, {64, false, true});
  const auto is_ordered = [&](const Range& range) { return range.low >= 0 && range.high < infinity; };
  if (op == Op::equal || !is_ordered(a) || !is_ordered(b)) return std::nullopt;
  Range result{whole(to).high, whole(to).low};
  for (const Int left : {a.low, a.high}) {
    for (const Int right : {b.low, b.high}) {
      const Range corner = apply_floating(op, from, to, exactly(left), exactly(right));
      if (!corner.is_constant() || !is_ordered(corner)) return std::nullopt;
      result = {std::min(result.low, corner.low), std::max(result.high, corner.low)};
    }
  }
  return tightened(result);
}

Range apply_floating(Op op, Scalar from, Scalar to, const Range& a, const Range& b) {
  const Range limits = whole(to);
  if (!a.is_constant() || !b.is_constant()) return between_corners(op, from, to, a, b).value_or(limits);
  const auto result =
      compute_floating(op, from.is_floating ? floating_of(a) : static_cast<double>(a.low), floating_of(b));
  if (!result) return limits;
  if (to.is_floating) return exactly(floating_bits(*result, to));
  const bool fits = *result > static_cast<double>(limits.low) - 1 && *result < static_cast<double>(limits.high) + 1;
  return fits ? exactly(static_cast<Int>(*result)) : limits;
}

// Those that the ranges' own arithmetic would not give exactly.
std::optional<Int> compute_constant(Op op, Int a, Int b, Scalar type) {
  const bool shifts = b >= 0 && b < type.bits;
  switch (op) {
    case Op::multiply:
      return static_cast<Int>(static_cast<Bits>(a) * static_cast<Bits>(b));
    case Op::divide:
      return b != 0 ? std::optional(a / b) : std::nullopt;
    case Op::remainder:
      return b != 0 ? std::optional(a % b) : std::nullopt;
    case Op::shift_left:
      return shifts ? std::optional(static_cast<Int>(static_cast<Bits>(a) << b)) : std::nullopt;
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::leading_zeros:
      return type.bits - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(a)));
    default:
      return std::nullopt;
  }
}

}  // namespace

bool Range::contains(const Range& other) const {
  return low <= other.low && other.high <= high && (multiple <= 1 || other.multiple % multiple == 0);
}

Range exactly(Int value) { return {value, value, magnitude(value), true, true}; }

Range between(Int low, Int high) { return low == high ? exactly(low) : Range{low, high, 1, true, true}; }

Range whole(Scalar type) {
  if (type.is_floating) return {0, (Int{1} << 64) - 1};
  if (!type.is_signed) return {0, (Int{1} << type.bits) - 1};
  return {-(Int{1} << (type.bits - 1)), (Int{1} << (type.bits - 1)) - 1};
}

Range hull(const Range& a, const Range& b) {
  const Range& low = a.low < b.low || (a.low == b.low && !a.low_stated) ? a : b;
  const Range& high = a.high > b.high || (a.high == b.high && !a.high_stated) ? a : b;
  return {low.low, high.high, common_divisor(a.multiple, b.multiple), low.low_stated, high.high_stated};
}

std::optional<Range> intersect(const Range& a, const Range& b) {
  if (a.is_constant()) return b.contains(exactly(a.low)) ? std::optional(exactly(a.low)) : std::nullopt;
  if (b.is_constant()) return a.contains(exactly(b.low)) ? std::optional(exactly(b.low)) : std::nullopt;
  const Range& low = b.low > a.low ? b : a;
  const Range& high = b.high < a.high ? b : a;
  if (low.low > high.high) return std::nullopt;
  const Int multiple = product(a.multiple / common_divisor(a.multiple, b.multiple), b.multiple);
  const Range result = tightened({low.low, high.high, multiple, low.low_stated, high.high_stated});
  return result.low <= result.high ? std::optional(result) : std::nullopt;
}

Int wrap(Int value, Scalar type) {
  if (type.is_floating) return value;
  const Int span = Int{1} << type.bits;
  const Int bits = value & (span - 1);
  return type.is_signed && bits >= span / 2 ? bits - span : bits;
}

Int common_divisor(Int a, Int b) {
  if (a == 1 || b == 1) return 1;
  return b == 0 ? magnitude(a) : common_divisor(b, a % b);
}

Int floor_divide(Int dividend, Int divisor) { return dividend / divisor - (dividend % divisor < 0 ? 1 : 0); }

Int ceiling_divide(Int dividend, Int divisor) { return -floor_divide(-dividend, divisor); }

std::int64_t saturate(Int value) {
  using Limits = std::numeric_limits<std::int64_t>;
  return static_cast<std::int64_t>(std::clamp<Int>(value, Limits::min(), Limits::max()));
}

Int floating_bits(double value, Scalar type) {
  return std::bit_cast<std::uint64_t>(type.bits == 32 ? static_cast<double>(static_cast<float>(value)) : value);
}

Range unbounded(Op op, const Range& a, const Range& b) {
  if (op == Op::multiply) return multiplied(a, b);
  const Int multiple = common_divisor(a.multiple, b.multiple);
  if (op == Op::add) {
    return {a.low + b.low, a.high + b.high, multiple, a.low_stated && b.low_stated, a.high_stated && b.high_stated};
  }
  return {a.low - b.high, a.high - b.low, multiple, a.low_stated && b.high_stated, a.high_stated && b.low_stated};
}

Range apply(Op op, Scalar from, Scalar to, const Range& a, const Range& b, Overflow overflow) {
  if (from.is_floating || to.is_floating) return apply_floating(op, from, to, a, b);
  if (a.is_constant() && b.is_constant()) {
    if (const auto result = compute_constant(op, a.low, b.low, from)) return exactly(wrap(*result, to));
  }
  const bool wraps = overflow == Overflow::wraps;
  switch (op) {
    case Op::convert:
      return fit(a, to, wraps);
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      return fit(unbounded(op, a, b), to, wraps && !to.is_signed);
    case Op::divide:
      return fit(divided(a, b, to), to, wraps);
    case Op::remainder:
      return fit(remainder_of(a, b, to), to, wraps);
    case Op::shift_left:
    case Op::shift_right:
      return fit(shifted(op, a, b, to), to, wraps);
    case Op::bit_and:
      return fit(masked(a, b, to), to, wraps);
    case Op::bit_or:
    case Op::bit_xor:
      return fit(combined_bits(a, b, to), to, wraps);
    case Op::minimum:
    case Op::maximum:
      return extreme(op, a, b);
    case Op::less:
      return verdict(a.high < b.low, a.low >= b.high);
    case Op::equal:
      return verdict(a.is_constant() && b.is_constant() && a.low == b.low, !intersect(a, b));
    case Op::negation:
      return verdict(a.high == 0, a.low == 1);
    case Op::both:
      return verdict(a.low == 1 && b.low == 1, a.high == 0 || b.high == 0);
    case Op::either:
      return verdict(a.low == 1 || b.low == 1, a.high == 0 && b.high == 0);
    case Op::leading_zeros:
      return {0, from.bits};
    default:
      return whole(to);
  }
}

}  // namespace kernlint::flow
