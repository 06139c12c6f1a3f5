#include "ptx/sim/values.h"

#include <algorithm>
#include <optional>

#include "ptx/ir/arithmetic.h"

namespace kernlint::ptx {
namespace {

std::uint64_t scramble(std::uint64_t bits) {
  for (int iteration = 0; iteration < 3; ++iteration) bits = (bits ^ (bits >> 29U) ^ 0x5bd1U) * 0x9e3779b97f4a7c15U;
  return bits ^ (bits >> 32U);
}

// A floating-point number between 0 and 1, an aligned pointer, or an integer that is not negative.
std::uint64_t stand_in(const Op& op, std::uint64_t seed) {
  const std::uint64_t bits = scramble(seed);
  if (op.used_as_floating) return bits_of(static_cast<double>(bits >> 44U) / (1U << 20U), op.type);
  if (op.type.bits == 64) return op.used_as_pointer ? bits >> 28U << 8U : bits >> 20U;
  return extend(bits, {Type::Kind::unsigned_integer, static_cast<std::uint8_t>(std::min<int>(op.type.bits, 31))});
}

// Addresses in one array can be compared and subtracted. None where the result depends on the made-up bases.
std::optional<std::uint64_t> pointers_in(const Op& op, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  switch (op.code) {
    case Opcode::add:
      return a + b;
    case Opcode::subtract:
      return a - b;
    case Opcode::negate:
    case Opcode::bit_not:
      return 0 - a;
    case Opcode::convert:
    case Opcode::extract:
      return a;
    case Opcode::compare:
      return a == b ? std::optional<std::uint64_t>(0) : std::nullopt;
    case Opcode::select:
      return a == b ? std::optional(a) : std::nullopt;
    default:
      return a == 0 && b == 0 ? std::optional(c) : std::nullopt;
  }
}

void fill(WarpValue& value, Mask lanes, std::uint64_t bits) {
  for_each_lane(lanes, [&](unsigned lane) { value.lanes[lane] = bits; });
}

void set_known(WarpValue& value, Mask lanes, Mask known, Causes causes) {
  value.known = (value.known & ~lanes) | (known & lanes);
  value.causes = (lanes & ~known) == 0 ? 0 : causes;
}

}  // namespace

Mask WarpValue::where_true() const {
  Mask mask = 0;
  for (unsigned lane = 0; lane < 32; ++lane) mask |= static_cast<Mask>(lanes[lane] & 1U) << lane;
  return mask;
}

Values::Values(const Code& code, const LaunchSetup& setup) : code_(code), setup_(setup), slots_(code.slots) {}

Mask Values::start_warp(const std::array<std::int64_t, 3>& block, std::int64_t warp) {
  block_ = block;
  first_thread_ = warp * 32;
  clock = {.lanes = {}, .known = ~Mask{0}, .causes = 0, .pointers = 0, .uneven = 0};
  clock.lanes.fill(1U << 20U);
  const std::int64_t threads = setup_.threads() - first_thread_;
  return threads >= 32 ? ~Mask{0} : (Mask{1} << threads) - 1;
}

std::uint64_t Values::read_index(std::int64_t index, unsigned lane) const {
  const auto axis = static_cast<std::size_t>(index % 3);
  std::int64_t thread = first_thread_ + lane;
  switch (static_cast<Index>(index / 3)) {
    case Index::thread:
      for (std::size_t below = 0; below < axis; ++below) thread /= setup_.block[below];
      return static_cast<std::uint64_t>(thread % setup_.block[axis]);
    case Index::block:
      return static_cast<std::uint64_t>(block_[axis]);
    case Index::block_size:
      return static_cast<std::uint64_t>(setup_.block[axis]);
    case Index::grid_size:
      return static_cast<std::uint64_t>(setup_.grid[axis]);
    default:
      return lane;
  }
}

// Without a source, nothing but its use tells a pointer from a size.
bool Values::is_pointer(std::uint64_t parameter) const {
  return setup_.assumed_size == 0 || !setup_.fields.empty() || std::ranges::any_of(code_.ops, [&](const Op& op) {
           return op.is_access() && op.access.space == Space::global && op.access.array == parameter;
         });
}

// An unknown integer stands in as the number of threads, so that a test against a size lets them all through.
void Values::read_parameter(const Op& op, Mask lanes, WarpValue& result) const {
  const std::uint64_t address =
      (*this)[op.in[0]].lanes[std::countr_zero(lanes)] + static_cast<std::uint64_t>(op.immediate);
  const double threads = std::clamp(setup_.blocks() * double(setup_.threads()), 1024.0, 0x1p30);
  const auto size =
      setup_.assumed_size != 0 ? static_cast<std::uint64_t>(setup_.assumed_size) : static_cast<std::uint64_t>(threads);
  std::int64_t missing = op.type.bits / 8;
  std::uint64_t bits = 0;
  Causes causes = 0;
  for (const Field& field : setup_.fields) {
    if (field.address >= address + op.type.bits / 8U || address >= field.address + field.bytes) continue;
    const Type type{Type::Kind::unsigned_integer, static_cast<std::uint8_t>(8 * field.bytes)};
    const std::uint64_t value = extend(field.value ? static_cast<std::uint64_t>(*field.value) : size, type);
    bits |= field.address >= address ? value << 8 * (field.address - address) : value >> 8 * (address - field.address);
    causes |= field.value ? 0 : field.cause;
    missing -= field.bytes;
  }
  if (const auto number = setup_.floating.find(address); number != setup_.floating.end() && op.used_as_floating) {
    bits = bits_of(number->second, op.type);
  } else if (missing == 8 && !op.used_as_floating && is_pointer(address)) {
    bits = result.pointers = (scramble(address) >> 46U | 1U) << 44U;
    if (const auto past = setup_.misalignments.find(address); past != setup_.misalignments.end()) bits += past->second;
  } else if (missing == op.type.bits / 8 || missing >= 4) {
    bits = op.used_as_floating ? stand_in(op, address) : size;
    causes |= from_unnamed_argument;
  }
  fill(result, lanes, extend(bits, op.type));
  set_known(result, lanes, causes == 0 ? lanes : 0, causes);
}

void Values::evaluate_unknown(const Op& op, Mask lanes, WarpValue& result) const {
  const std::size_t inputs = op.is_access() ? 1 : op.in.size();
  Causes causes = op.is_access() || op.code >= Opcode::barrier ? from_data : from_skipping;
  for (std::size_t i = 0; i < inputs; ++i) causes |= (*this)[op.in[i]].causes & (op.is_access() ? 0 : ~Causes{0});
  for_each_lane(lanes, [&](unsigned lane) {
    auto seed = static_cast<std::uint64_t>(op.immediate);
    for (std::size_t i = 0; i < inputs; ++i) seed += (*this)[op.in[i]].lanes[lane];
    if (op.code == Opcode::function) {
      const double argument = floating_of((*this)[op.in[0]].lanes[lane], op.source);
      result.lanes[lane] = bits_of(approximate(static_cast<SpecialFunction>(op.immediate), argument), op.type);
    } else {
      result.lanes[lane] = op.code == Opcode::resembles ? (*this)[op.in[0]].lanes[lane] : stand_in(op, seed);
    }
  });
  set_known(result, lanes, 0, causes);
}

void Values::evaluate_pure(const Op& op, Mask lanes, WarpValue& result) const {
  const WarpValue& a = (*this)[op.in[0]];
  const WarpValue& b = (*this)[op.in[std::min<std::size_t>(1, op.in.size() - 1)]];
  const WarpValue& c = (*this)[op.in.back()];
  Lanes computed;
  compute_lanes(op, a.lanes, b.lanes, c.lanes, computed);
  for_each_lane(lanes, [&](unsigned lane) { result.lanes[lane] = computed[lane]; });

  Mask known = a.known & b.known & c.known;
  Causes causes = a.causes | b.causes | c.causes;
  if (op.code == Opcode::select) {
    known = c.known & ((c.where_true() & a.known) | (~c.where_true() & b.known));
  } else if (op.type.bits == 1 && op.code == Opcode::bit_and) {
    known |= (a.known & ~a.where_true()) | (b.known & ~b.where_true());
  } else if (op.type.bits == 1 && op.code == Opcode::bit_or) {
    known |= (a.known & a.where_true()) | (b.known & b.where_true());
  }
  const std::optional<std::uint64_t> pointers = pointers_in(op, a.pointers, b.pointers, c.pointers);
  result.pointers = pointers.value_or(0);
  if (!pointers) {
    known = 0;
    causes |= from_unnamed_argument;
  }
  set_known(result, lanes, known, causes);
}

void Values::evaluate(Id id, Mask lanes) {
  const Op& op = code_.ops[id];
  WarpValue& result = slots_[op.slot];
  result.pointers = 0;
  if (op.is_pure()) {
    evaluate_pure(op, lanes, result);
  } else if (op.code == Opcode::constant) {
    fill(result, lanes, static_cast<std::uint64_t>(op.immediate));
    set_known(result, lanes, lanes, 0);
  } else if (op.code == Opcode::index) {
    for_each_lane(lanes, [&](unsigned lane) { result.lanes[lane] = read_index(op.immediate, lane); });
    const bool assumed = static_cast<Index>(op.immediate / 3) == Index::grid_size &&
                         setup_.assumed_grid[static_cast<std::size_t>(op.immediate % 3)];
    set_known(result, lanes, assumed ? 0 : lanes, from_unnamed_argument);
  } else if (op.reads_clock()) {
    const double scale = op.code == Opcode::timer ? 1e9 / setup_.clock_hz : 1;
    for_each_lane(lanes, [&](unsigned lane) {
      result.lanes[lane] = static_cast<std::uint64_t>(std::min(static_cast<double>(clock.lanes[lane]) * scale, 1e19));
    });
    set_known(result, lanes, lanes, 0);
  } else if (op.code == Opcode::load && op.access.space == Space::parameter && op.access.place) {
    read_parameter(op, lanes, result);
  } else {
    evaluate_unknown(op, lanes, result);
  }
  result.uneven = result.is_known(lanes) ? 0 : unevenness(op, lanes, result);
}

}  // namespace kernlint::ptx
