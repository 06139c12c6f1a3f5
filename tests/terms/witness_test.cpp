#include "terms/witness.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace kernlint::flow {
namespace {

class WitnessTest : public testing::Test {
 protected:
  const Term* number(Int value, Scalar type = int_type) { return terms.constant(value, type); }
  const Term* above(const Term* term, Int limit) { return terms.binary(Op::less, number(limit, term->type), term); }
  const Term* equals(const Term* term, Int value) { return terms.binary(Op::equal, term, number(value, term->type)); }
  const Term* with(const Term* term, Op op, Int value) { return terms.binary(op, term, number(value, term->type)); }

  // The inputs, each from 1 up, at which the conditions first hold.
  std::optional<std::vector<std::int64_t>> smallest(const std::vector<const Term*>& inputs,
                                                    const std::vector<const Term*>& conditions) {
    Formula formula(conditions);
    Box box;
    for (const Term* symbol : formula.symbols()) box.push_back(between(1, symbol->range.high));
    std::vector<std::size_t> places;
    places.reserve(inputs.size());
    for (const Term* input : inputs) places.push_back(formula.place_of(input));
    const Verdict verdict = WitnessSearch(formula, conditions).find_smallest(box, places);
    EXPECT_NE(verdict, Verdict::undecided);
    if (verdict != Verdict::found) return std::nullopt;
    std::vector<std::int64_t> values;
    values.reserve(places.size());
    for (const std::size_t place : places) values.push_back(saturate(box[place].low));
    return values;
  }

  using Values = std::vector<std::int64_t>;
  Arena arena;
  Terms terms{arena};
  const Term* a = terms.symbol(int_type, from_input);
  const Term* b = terms.symbol(int_type, from_input);
};

TEST_F(WitnessTest, HasTheLeastMaximumAndThenGoesInOrder) {
  const Term* product = terms.binary(Op::multiply, a, b);
  EXPECT_EQ(smallest({a, b}, {above(product, 65535)}), (Values{256, 256}));
  EXPECT_EQ(smallest({a, b}, {above(product, 1024)}), (Values{32, 33}));
  EXPECT_EQ(smallest({b, a}, {above(product, 1024), terms.negation(above(a, 4))}), (Values{257, 4}));
}

TEST_F(WitnessTest, FindsAWindowBetweenWorkingSizes) {
  const Term* bytes = with(a, Op::multiply, 4);
  EXPECT_EQ(smallest({a}, {above(bytes, 45056), terms.negation(above(bytes, 49152))}), Values{11265});
}

TEST_F(WitnessTest, NeverRestsOnASignedOverflow) {
  const Term* blocks = with(with(a, Op::add, 255), Op::divide, 256);
  EXPECT_EQ(smallest({a}, {terms.negation(above(blocks, 0))}), std::nullopt);
}

TEST_F(WitnessTest, FollowsUnsignedArithmeticAsItWraps) {
  const Term* count = terms.symbol(unsigned_type, from_input);
  EXPECT_EQ(smallest({count}, {equals(with(with(count, Op::add, 255), Op::divide, 256), 0)}), Values{4294967041});
}

TEST_F(WitnessTest, LeavesWhatRangesCannotSettleToZ3) {
  const Term* product = terms.binary(Op::multiply, a, b);
  EXPECT_EQ(smallest({a, b}, {equals(product, Int{1009} * 1013), above(a, 1), above(b, 1)}), (Values{1009, 1013}));
  EXPECT_EQ(
      smallest({a, b}, {equals(terms.binary(Op::subtract, with(a, Op::bit_or, 1), with(b, Op::shift_left, 1)), 0)}),
      std::nullopt);
}

TEST_F(WitnessTest, WithLessEffortLeavesOpenWhatItCannotSettle) {
  using Effort = WitnessSearch::Effort;
  const auto verdict = [&](Effort effort, const std::vector<const Term*>& conditions) {
    Formula formula(conditions);
    Box box(formula.symbols().size(), between(2, 100'000));
    WitnessSearch search(formula, conditions);
    search.effort = effort;
    return search.find(box);
  };
  EXPECT_EQ(verdict(Effort::corners, {above(a, 65535)}), Verdict::found);
  EXPECT_EQ(verdict(Effort::corners, {above(a, 100'000)}), Verdict::none);
  EXPECT_EQ(verdict(Effort::corners, {equals(with(a, Op::divide, 3), 4099)}), Verdict::undecided);
  EXPECT_EQ(verdict(Effort::boxes, {equals(with(a, Op::divide, 3), 4099)}), Verdict::found);
  const Term* has_factors = equals(terms.binary(Op::multiply, a, b), Int{1009} * 1013);
  EXPECT_EQ(verdict(Effort::boxes, {has_factors}), Verdict::undecided);
  EXPECT_EQ(verdict(Effort::full, {has_factors}), Verdict::found);
}

TEST_F(WitnessTest, MeetsManyChecksOfShapesWithoutASearch) {
  std::vector<const Term*> conditions{above(a, 65535), equals(with(a, Op::remainder, 8), 0)};
  for (int tensor = 0; tensor < 40; ++tensor) {
    const Term* side = terms.symbol(offset_type, from_input);
    const Term* is_absent = equals(terms.symbol(int_type, from_input), 0);
    const Term* wanted = terms.convert(with(a, Op::subtract, tensor), offset_type);
    conditions.push_back(terms.either(is_absent, terms.binary(Op::equal, side, wanted)));
  }
  Formula formula(conditions);
  Box box(formula.symbols().size(), between(1, 1'000'000));
  WitnessSearch search(formula, conditions);
  search.effort = WitnessSearch::Effort::boxes;
  const std::size_t place = formula.place_of(a);
  ASSERT_EQ(search.find_smallest(box, place), Verdict::found);
  EXPECT_EQ(saturate(box[place].low), 65536);
  formula.evaluate(box);
  for (const Term* condition : conditions) EXPECT_TRUE(formula.constant_of(condition) == 1);
}

TEST_F(WitnessTest, GoesPastTheSmallestPointThatOtherConditionsRuleOut) {
  EXPECT_EQ(smallest({a}, {above(a, 1000), equals(with(a, Op::remainder, 96), 5)}), Values{1061});
  EXPECT_EQ(smallest({a}, {above(a, 1000), terms.binary(Op::equal, a, b), terms.negation(above(b, 1000))}),
            std::nullopt);
}

TEST_F(WitnessTest, KeepsAFormulaOfTooManyGatesFromZ3) {
  std::vector<const Term*> remainders;
  for (int shift = 1; shift <= 200; ++shift)
    remainders.push_back(terms.binary(Op::remainder, with(a, Op::add, shift), b));
  EXPECT_TRUE(BitVectorSolver::can_take(Formula(llvm::ArrayRef(remainders).take_front(10))));
  EXPECT_FALSE(BitVectorSolver::can_take(Formula(remainders)));
}

TEST_F(WitnessTest, SearchesFloatingPointByEvaluation) {
  const Scalar real{64, false, true};
  const Term* quotient = terms.binary(Op::divide, terms.convert(a, real), number(floating_bits(16, real), real));
  EXPECT_EQ(smallest({a}, {above(terms.convert(terms.unary(Op::ceiling, quotient), int_type), 65535)}),
            Values{1048561});
}

TEST_F(WitnessTest, TheSideOfAChoiceThatIsNotTakenMayBeUndefined) {
  const Term* less_one = with(a, Op::subtract, 1);
  const Term* share = terms.choice(equals(a, 1), number(2000), terms.binary(Op::divide, number(1000), less_one));
  EXPECT_EQ(smallest({a}, {above(share, 1024)}), Values{1});
  EXPECT_EQ(smallest({a}, {above(terms.binary(Op::divide, number(1000), less_one), 1024)}), std::nullopt);
}

}  // namespace
}  // namespace kernlint::flow
