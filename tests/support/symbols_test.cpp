#include "support/symbols.h"

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <utility>

namespace kernlint {
namespace {

TEST(Symbols, NvccAndClangAgreeOnIdentity) {
  const std::initializer_list<std::pair<const char*, const char*>> pairs{
      {"_Z3st2Pi", "_ZL3st2Pi"},
      {"__nv_static_18__c1efa4b5_4_n_cu_c__Z2stIiEvPT_", "_ZL2stIiEvPT_"},
      {"_ZN1n29_GLOBAL__N__c1efa4b5_4_n_cu_c2anEPNS0_1SES2_", "_ZN1n12_GLOBAL__N_12anEPNS0_1SES2_"},
      {"_Z2apIZN27_INTERNAL_c1efa4b5_4_n_cu_c2sfEPiEUliE_EvT_", "_Z2apIZL2sfPiEUliE_EvT_"},
      {"_Z2fpIXadL_ZN27_INTERNAL_c1efa4b5_4_n_cu_c2opEfEEEvPf", "_ZL2fpIXadL_ZL2opfEEEvPf"},
      {"_Z2auILi3EJifEEvDpT0_", "_Z2auITnDaLi3EJifEEvDpT0_"},
      {"_Z3reciPi$1", "_Z3reciPi"},
      {"_Z3st2Pi", "_ZL3st2Pi__intern__5a1f0c"},
      {"_ZN3cub16_V_300001_SM_9004scanEPi", "_ZN3cub20_V_300001_SM_750_9004scanEPi"},
  };
  for (const auto& [one, other] : pairs) EXPECT_EQ(symbol_identity(one), symbol_identity(other));
}

TEST(Symbols, DifferentFunctionsStayDifferent) {
  EXPECT_NE(symbol_identity("_Z4fillPi"), symbol_identity("_Z4fillPf"));
  EXPECT_NE(symbol_identity("_Z2apIZ4mainEUliE_EvT_"), symbol_identity("_Z2apIZ4mainEUliE1_EvT_"));
  EXPECT_NE(symbol_identity("_Z2enIL1E0EEvPi"), symbol_identity("_Z2enIL1E1EEvPi"));
}

TEST(Symbols, DisplayNames) {
  EXPECT_EQ(symbol_display_name("_Z4walkIiLi32EEvPKT_PS0_"), "walk<int, 32>");
  EXPECT_EQ(symbol_display_name("_ZN1n29_GLOBAL__N__c1efa4b5_4_n_cu_c3antINS0_1SEEEvPT_"), "n::ant<n::S>");
  EXPECT_EQ(symbol_display_name("saxpy"), "saxpy");
}

TEST(Symbols, WhatCannotBeDemangledIsKept) {
  const std::string deep = "_Z1f" + std::string(100'000, 'P') + "i";
  for (const std::string& symbol : {std::string(), std::string("_Z9"), std::string("__nv_static_99_x"), deep}) {
    EXPECT_EQ(symbol_display_name(symbol), symbol);
  }
}

}  // namespace
}  // namespace kernlint
