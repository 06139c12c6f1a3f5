#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <random>

#include "support/error.h"
#include "support/files.h"
#include "tests/fuzz/readers.h"

namespace kernlint {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::array awkward = {"-1",   "0",   "99999999999999999999", "2147483648", "1e999", "\n", "\"", "{", "]",
                                  "\xFF", "null"};
  for (auto steps = 1 + random() % 4; steps > 0 && !text.empty(); --steps) {
    const std::size_t at = random() % text.size();
    const std::size_t length = random() % 12;
    switch (random() % 4) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.replace(at, length % 3, awkward.at(random() % awkward.size()));
        break;
      case 2:
        text.insert(at, text.substr(random() % text.size(), length * 8));
        break;
      default:
        text.resize(at);
    }
  }
  return text;
}

TEST(Readers, ReadTheirSeedsAndRefuseDamageWithAMessage) {
  for (const auto& [name, read] : fuzzed_readers()) {
    int refused = 0;
    for (const auto& file : std::filesystem::directory_iterator("fuzz/seeds/" + name)) {
      const std::string seed = read_file(file);
      EXPECT_NO_THROW(read(seed)) << file;
      for (unsigned trial = 0; trial < 200; ++trial) {
        SCOPED_TRACE(file.path().string() + ", trial " + std::to_string(trial));
        std::mt19937 random(trial);
        try {
          read(mutated(seed, random));
        } catch (const InputError& error) {
          EXPECT_STRNE(error.what(), "");
          ++refused;
        }
      }
    }
    EXPECT_GT(refused, 0) << name;
  }
}

}  // namespace
}  // namespace kernlint
