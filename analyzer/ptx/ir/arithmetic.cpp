#include "ptx/ir/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <compare>

namespace kernlint::ptx {
namespace {

using Bits = std::uint64_t;
__extension__ using Wide = __int128;
__extension__ using WideBits = unsigned __int128;

Wide integer_of(Bits bits, Type type) { return type.is_signed() ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits}; }

[[gnu::always_inline]] inline bool holds(Comparison comparison, std::partial_ordering order) {
  switch (comparison) {
    case Comparison::equal:
      return std::is_eq(order);
    case Comparison::unequal:
      return std::is_neq(order);
    case Comparison::less:
      return std::is_lt(order);
    case Comparison::at_most:
      return std::is_lteq(order);
    case Comparison::greater:
      return std::is_gt(order);
    case Comparison::at_least:
      return std::is_gteq(order);
    default:
      return (order == std::partial_ordering::unordered) == (comparison == Comparison::unordered);
  }
}

double rounded(double number, Rounding rounding) {
  switch (rounding) {
    case Rounding::towards_zero:
      return std::trunc(number);
    case Rounding::nearest:
      return std::nearbyint(number);
    case Rounding::down:
      return std::floor(number);
    case Rounding::up:
      return std::ceil(number);
    default:
      return number;
  }
}

Bits saturated(double number, Type type) {
  if (std::isnan(number)) return 0;
  const Wide most = (Wide{1} << (type.bits - (type.is_signed() ? 1 : 0))) - 1;
  const auto integer = static_cast<Wide>(std::clamp(number, -1e30, 1e30));
  return static_cast<Bits>(std::clamp(integer, type.is_signed() ? -most - 1 : Wide{0}, most));
}

double compute_floating(const Op& op, double a, double b, double c) {
  switch (op.code) {
    case Opcode::convert:
      return rounded(a, op.rounding);
    case Opcode::add:
      return a + b;
    case Opcode::subtract:
      return a - b;
    case Opcode::multiply:
      return a * b;
    case Opcode::multiply_add:
      return a * b + c;
    case Opcode::divide:
      return a / b;
    case Opcode::negate:
      return -a;
    case Opcode::absolute:
      return std::fabs(a);
    case Opcode::minimum:
      return std::fmin(a, b);
    case Opcode::maximum:
      return std::fmax(a, b);
    case Opcode::square_root:
      return std::sqrt(a);
    case Opcode::reciprocal:
      return 1 / a;
    default:
      return a;
  }
}

// What integer arithmetic needs of an op. Where the opcode is a constant, the switches over it fold.
struct IntegerOp {
  Opcode code;
  Type type;
  Type source;
  Comparison comparison;
};

[[gnu::always_inline]] inline Bits compute_bits(IntegerOp op, Bits a, Bits b, Bits c) {
  const unsigned width = op.source.bits;
  const auto count = static_cast<std::uint32_t>(b);
  const Bits both = (b << 32U) | (a & UINT32_MAX);
  switch (op.code) {
    case Opcode::pack:
      return a | (b << (width % 64));
    case Opcode::bit_and:
      return a & b;
    case Opcode::bit_or:
      return a | b;
    case Opcode::bit_xor:
      return a ^ b;
    case Opcode::bit_not:
      return ~a;
    case Opcode::shift_left:
      return count >= width ? 0 : a << count;
    case Opcode::shift_right:
      return static_cast<Bits>(integer_of(a, op.source) >> std::min(count, 64U));
    case Opcode::funnel_left:
      return both << (c % 32) >> 32U;
    case Opcode::funnel_right:
      return both >> (c % 32);
    case Opcode::bit_field:
      return c % 256 == 0 ? 0 : extend(a >> (b % 64), {op.type.kind, std::min<std::uint8_t>(c % 256, 64)});
    case Opcode::bit_insert: {
      const Bits field = (c / 256 >= 64 ? ~Bits{0} : (Bits{1} << (c / 256)) - 1) << (c % 64);
      return (b & ~field) | (a << (c % 64) & field);
    }
    case Opcode::leading_zeros:
      return width - static_cast<unsigned>(std::bit_width(a));
    case Opcode::count_ones:
      return static_cast<Bits>(std::popcount(a));
    default:
      return a;
  }
}

[[gnu::always_inline]] inline Bits compute_integer(IntegerOp op, Bits a, Bits b, Bits c) {
  const Wide x = integer_of(a, op.source);
  const Wide y = integer_of(b, op.source);
  switch (op.code) {
    case Opcode::add:
      return a + b;
    case Opcode::subtract:
      return a - b;
    case Opcode::multiply:
      return a * b;
    case Opcode::multiply_add:
      return a * b + c;
    case Opcode::multiply_high:
      return static_cast<Bits>(static_cast<WideBits>(x) * static_cast<WideBits>(y) >> op.source.bits);
    case Opcode::divide:
      return y == 0 ? ~Bits{0} : static_cast<Bits>(x / y);
    case Opcode::remainder:
      return y == 0 ? a : static_cast<Bits>(x % y);
    case Opcode::negate:
      return 0 - a;
    case Opcode::absolute:
      return x < 0 ? 0 - a : a;
    case Opcode::minimum:
      return x < y ? a : b;
    case Opcode::maximum:
      return x < y ? b : a;
    case Opcode::compare:
      return holds(op.comparison, x <=> y) ? 1 : 0;
    default:
      return compute_bits(op, a, b, c);
  }
}

using Lanes = std::array<Bits, 32>;

bool is_uniform(const Lanes& lanes) { return std::equal(lanes.begin() + 1, lanes.end(), lanes.begin()); }

template <Opcode Code>
bool compute_lanes_if(const Op& op, const Lanes& a, const Lanes& b, const Lanes& c, Lanes& result) {
  if (op.code != Code) return false;
  const IntegerOp fixed{Code, op.type, op.source, op.comparison};
  for (std::size_t lane = 0; lane < result.size(); ++lane) {
    const Bits bits = compute_integer(fixed, extend(a[lane], fixed.source), extend(b[lane], fixed.source), c[lane]);
    result[lane] = extend(bits, fixed.type);
  }
  return true;
}

template <Opcode... Codes>
bool compute_common_lanes(const Op& op, const Lanes& a, const Lanes& b, const Lanes& c, Lanes& result) {
  return op.type.is_integer() && op.source.is_integer() && (compute_lanes_if<Codes>(op, a, b, c, result) || ...);
}

}  // namespace

double approximate(SpecialFunction function, double argument) {
  switch (function) {
    case SpecialFunction::sine:
      return std::sin(argument);
    case SpecialFunction::cosine:
      return std::cos(argument);
    case SpecialFunction::exp2:
      return std::exp2(argument);
    case SpecialFunction::log2:
      return std::log2(argument);
    case SpecialFunction::inverse_root:
      return 1 / std::sqrt(argument);
    case SpecialFunction::tanh:
      return std::tanh(argument);
    default:
      return std::fmin(std::fmax(argument, 0), 1);
  }
}

std::uint64_t compute(const Op& op, std::uint64_t first, std::uint64_t second, std::uint64_t third) {
  if (op.code == Opcode::select) return (third & 1U) != 0 ? first : second;
  if (op.code == Opcode::extract) return extend(first >> (static_cast<Bits>(op.immediate) % 64), op.type);
  if (op.source.is_floating()) {
    const double a = floating_of(first, op.source);
    const double b = floating_of(second, op.source);
    if (op.code == Opcode::compare) return holds(op.comparison, a <=> b) ? 1 : 0;
    const double result = compute_floating(op, a, b, floating_of(third, op.source));
    return op.type.is_floating() ? bits_of(result, op.type) : saturated(result, op.type);
  }
  const Bits a = extend(first, op.source);
  if (op.type.is_floating()) return bits_of(static_cast<double>(integer_of(a, op.source)), op.type);
  const IntegerOp plain{op.code, op.type, op.source, op.comparison};
  return extend(compute_integer(plain, a, extend(second, op.source), third), op.type);
}

void compute_lanes(const Op& op, const Lanes& first, const Lanes& second, const Lanes& third, Lanes& result) {
  using enum Opcode;
  if (is_uniform(first) && is_uniform(second) && is_uniform(third)) {
    return result.fill(compute(op, first[0], second[0], third[0]));
  }
  if (compute_common_lanes<add, multiply, compare, convert, shift_left, multiply_add, bit_and, subtract, shift_right,
                           bit_or, bit_xor, bit_not>(op, first, second, third, result)) {
    return;
  }
  for (std::size_t lane = 0; lane < result.size(); ++lane)
    result[lane] = compute(op, first[lane], second[lane], third[lane]);
}

}  // namespace kernlint::ptx
