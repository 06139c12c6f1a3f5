#include "project/settings_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/files.h"

namespace kernlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Settings parsed(std::string_view text) {
  return parse_settings(text, "/project/.kernlint.yaml",
                        {{.id = "partial-warp"}, {.id = "resource-regression", .thresholds = {{"occupancy", 0}}}});
}

std::string sample() { return read_file("data/gate/settings_v1.yaml"); }

TEST(Settings, ReadsVersionOne) {
  const Settings settings = parsed(sample());
  EXPECT_THAT(settings.devices, ElementsAre("h100", "RTX 4090"));
  EXPECT_EQ(settings.watchdog_seconds, 2.5);
  EXPECT_FALSE(settings.rules.at("partial-warp").enabled);
  EXPECT_EQ(settings.rules.at("resource-regression").severity, Severity::warning);
  EXPECT_EQ(settings.rules.at("resource-regression").thresholds.at("occupancy"), 0.1);
  const Budget& budget = settings.budgets.at(0);
  EXPECT_EQ(budget.kernels, "gemm*");
  EXPECT_EQ(budget.max_registers, 128);
  EXPECT_EQ(budget.max_shared_bytes, 49152);
  EXPECT_EQ(budget.max_stack_bytes, 0);
  EXPECT_EQ(budget.max_spill_bytes, 16);
  EXPECT_EQ(budget.min_occupancy, 0.25);
  EXPECT_EQ(budget.max_seconds, 0.5);
}

TEST(Settings, TakesFilesAsPeopleSaveThem) {
  EXPECT_EQ(parsed("\xEF\xBB\xBF# caf\xC3\xA9\r\nwatchdog: off\r\n").watchdog_seconds, 0);
  EXPECT_EQ(parsed("---\n# caf\xE9\nrules:\nwatchdog: 3").watchdog_seconds, 3);
  EXPECT_FALSE(parsed("").watchdog_seconds);
  EXPECT_FALSE(parsed("# nothing yet\n").watchdog_seconds);
}

TEST(Settings, PathFilters) {
  const Settings settings = parsed(sample());
  for (const char* file :
       {"/project/src/a.cu", "/project/src/x/y/b.cu", "/project/src/third_party_like.cu", "/other/a.cuh"}) {
    EXPECT_TRUE(selects(settings, file)) << file;
  }
  for (const char* file :
       {"/project/a.cu", "/project/src/third_party/x/a.cu", "/project/src/a_test.cu", "/project/src/x/y/a_test.cu"}) {
    EXPECT_FALSE(selects(settings, file)) << file;
  }
  EXPECT_TRUE(selects(parsed("exclude: [/old, src/*.cu]"), "/project/src/old/a.cu"));
}

TEST(Settings, MistakesGetTheirLineAndASuggestion) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"version: 1\nwachdog: 2", ":2: unknown key 'wachdog'; did you mean 'watchdog'?"},
      {"rules:\n\n  partial-wrap: off", ":3: unknown rule 'partial-wrap'; did you mean 'partial-warp'?"},
      {"rules:\n  partial-warp: eror", ":2: unknown severity 'eror'; did you mean 'error'?"},
      {"rules:\n  resource-regression:\n    ocupancy: 1", ":3: unknown setting 'ocupancy'; did you mean 'occupancy'?"},
      {"devices:\n  - h100\n  - rtx4099", ":3: "},
      {"watchdog: 1\nwatchdog: 2", ":2: 'watchdog' is given twice"},
      {"watchdog: soon", ":1: expected seconds or 'off', not 'soon'"},
      {"\nwatchdog:\nversion: 1", ":2: expected a single value"},
      {"rules:\n  partial-warp: off\n\tlocal-memory: off", "line 3 is indented with a tab"},
      {"version:\u00A01\nwatchdog: 2", "line 1 holds a no-break space"},
      {"version: 2", "reads version 1"},
      {"budgets:\n  - max-registers: 8", ":2: this budget names no kernels"},
      {"budgets:\n  - kernels: k\n    min-occupancy: 50", ":3: expected a share"},
      {"exclude:\n  - *.cu", "needs quotes"},
      {"exclude: ['[a']", "not a valid glob"},
      {"watchdog: 1\nexclude: \"a", ":2: not valid YAML"},
      {"watchdog: 1\n---\nwatchdog: 2", "only one YAML document"},
      {"exclude: " + std::string(100'000, '['), "expected a single value"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&] { parsed(text); }, testing::ThrowsMessage<InputError>(HasSubstr(message))) << text.substr(0, 80);
  }
}

TEST(Settings, DamageIsRefusedWithAPlaceOrRead) {
  const std::string whole = sample();
  constexpr std::string_view syntax = "[]{}:-?*&!|>'\"%@\t\n #,\\";
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::string damaged = whole;
    for (int edits = 0; edits < 2; ++edits) damaged[random() % damaged.size()] = syntax[random() % syntax.size()];
    try {
      parsed(damaged);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("/project/.kernlint.yaml:")) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace kernlint
