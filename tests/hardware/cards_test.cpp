#include "hardware/cards.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "support/error.h"
#include "support/files.h"

namespace kernlint {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Card only_card(std::string_view text) {
  const std::vector<Card> cards = read_device_query(text, "paste.txt");
  EXPECT_EQ(cards.size(), 1U);
  return cards.at(0);
}

TEST(Cards, EachIsFoundByItsIdAndItsName) {
  for (const Card& card : built_in_cards()) {
    EXPECT_EQ(find_card(card.id).name, card.name);
    EXPECT_EQ(find_card("NVIDIA " + card.name).id, card.id);
  }
}

TEST(Cards, SpellingDoesNotMatter) {
  EXPECT_EQ(find_card("nvidia geforce RTX-4090").id, "rtx4090");
  EXPECT_EQ(find_card("NVIDIA H100 80GB HBM3").id, "h100");
  EXPECT_EQ(find_card("GTX 560 Ti").cores, 384);
  EXPECT_EQ(find_card("H200").memory_bytes, 150109880320);
}

TEST(Cards, AnArchitectureIsACardWithoutFigures) {
  EXPECT_EQ(find_card("SM_90A").id, "sm_90a");
  EXPECT_EQ(find_card("compute_100").architecture.major, 10);
  EXPECT_EQ(find_card("8.9").id, "sm_89");
  EXPECT_FALSE(find_card("sm_89").sm_count);
  EXPECT_THROW(find_card("sm_99"), InputError);
  EXPECT_THROW(find_card(""), InputError);
}

TEST(Cards, ANearMissGetsASuggestion) {
  EXPECT_THAT([] { find_card("rtx4900"); }, ThrowsMessage<InputError>(HasSubstr("did you mean 'rtx40")));
  EXPECT_THAT([] { find_card("4090"); }, ThrowsMessage<InputError>(HasSubstr("did you mean 'rtx4090'")));
}

TEST(Cards, TheWatchdogFollowsTheKindOfCard) {
  EXPECT_EQ(find_card("rtx3060").watchdog_seconds, 2);
  EXPECT_EQ(find_card("orin").watchdog_seconds, 5);
  EXPECT_FALSE(find_card("t4").watchdog_seconds);
  EXPECT_EQ(complete_card({.name = "NVIDIA GeForce MX450", .architecture = {7, 5}}).watchdog_seconds, 2);
}

TEST(Cards, AnotherChipOfTheSameNameTakesNothingFromTheTable) {
  const Card card = complete_card({.name = "GeForce GTX 560 Ti", .architecture = {2, 0}, .sm_count = 14});
  EXPECT_EQ(card.cores, 448);
  EXPECT_FALSE(card.memory_bytes);
}

TEST(DeviceQuery, ReadsAForumPaste) {
  const Card card = only_card(read_file("data/devicequery_geforce210.txt"));
  EXPECT_EQ(card.id, "geforce-210");
  EXPECT_EQ(card.architecture.name(), "sm_12");
  EXPECT_EQ(card.memory_bytes, 536870912);
  EXPECT_EQ(card.clock_hz, 1.4e9);
  EXPECT_FALSE(card.watchdog_seconds);
}

TEST(DeviceQuery, ARealH100AgreesWithTheTable) {
  const Card card = only_card(read_file("data/devicequery_h100.txt"));
  const Card listed = find_card("h100");
  EXPECT_EQ(card.id, listed.id);
  EXPECT_EQ(card.cores, listed.cores);
  EXPECT_EQ(card.clock_hz, listed.clock_hz);
  EXPECT_EQ(card.l2_bytes, listed.l2_bytes);
  EXPECT_EQ(card.memory_bytes, 85017493504);
  EXPECT_NEAR(card.memory_bytes_per_second.value(), listed.memory_bytes_per_second.value(), 5e9);
}

TEST(DeviceQuery, ReadsTheFirstVersionOnOneLine) {
  const Card card = only_card(
      "Device 0: \"GeForce 8800 GTS\" Major revision number: 1 Minor revision number: 0 Total amount of global "
      "memory: 335216640 bytes Texture alignment: 256 bytes Clock rate: 1188000 kilohertz Test PASSED");
  EXPECT_EQ(card.sm_count, 12);
  EXPECT_EQ(card.memory_bytes, 335216640);
  EXPECT_EQ(card.clock_hz, 1.188e9);
}

TEST(DeviceQuery, ReadsSeveralCardsInLaterLayouts) {
  const std::vector<Card> cards = read_device_query(R"(
> Device 0: "Quadro 600"
>   CUDA Capability Major/Minor version number:    2.1
>   Multiprocessors x Cores/MP = Cores:            2 (MP) x 48 (Cores/MP) = 96 (Cores)
>   Memory Clock rate:                             800.00 Mhz
>   GPU Clock Speed:                               1,28 GHz
Device 1: "NVIDIA RTX A2000 12GB"
  CUDA Capability Major/Minor version number:    8.6
  Total amount of global memory:                 12045 MBytes (12630294528 bytes)
  (026) Multiprocessors, (128) CUDA Cores/MP:    3328 CUDA Cores
  GPU Max Clock rate:                            1200 MHz (1.20 GHz)
  Memory Clock rate:                             6000 Mhz
  Memory Bus Width:                              192-bit
  L2 Cache Size:                                 3145728 bytes
  Run time limit on kernels:                     Yes
  Integrated GPU sharing Host Memory:            No
  Device PCI Domain ID / Bus ID / location ID:   0 / 1 / 0)",
                                                    "paste.txt");
  ASSERT_EQ(cards.size(), 2U);
  EXPECT_EQ(cards[0].cores, 96);
  EXPECT_EQ(cards[0].clock_hz, 1.28e9);
  EXPECT_FALSE(cards[0].memory_bytes);
  EXPECT_EQ(cards[1].id, "rtx-a2000-12gb");
  EXPECT_EQ(cards[1].sm_count, 26);
  EXPECT_EQ(cards[1].clock_hz, 1.2e9);
  EXPECT_EQ(cards[1].memory_bytes, 12630294528);
  EXPECT_EQ(cards[1].memory_bytes_per_second, 288e9);
  EXPECT_EQ(cards[1].watchdog_seconds, 2);
}

TEST(DeviceQuery, SkipsARepeatThatWasCutOut) {
  EXPECT_EQ(only_card("Device 0: \"Tesla T4\" [...]\nDevice 1: \"Tesla T4\"\nMajor/Minor version number: 7.5").id,
            "t4");
}

TEST(DeviceQuery, SaysWhatIsWrong) {
  const auto refused = [](const char* text, const char* cause) {
    EXPECT_THAT([&] { read_device_query(text, "paste.txt"); },
                ThrowsMessage<InputError>(testing::AllOf(HasSubstr("paste.txt"), HasSubstr(cause))));
  };
  refused("", "not deviceQuery's output");
  refused("Device 0: \"Cut short\"\n", "'Cut short' is missing");
  refused("Major/Minor version number: 99.0", "99.0");
  refused("Major revision number: 9999\nMinor revision number: 9999", "no GPU");
}

}  // namespace
}  // namespace kernlint
