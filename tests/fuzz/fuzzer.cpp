#include <cstdint>
#include <cstdlib>

#include "support/error.h"
#include "tests/fuzz/readers.h"

// libFuzzer's entry. KERNLINT_READER names the reader.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const name = std::getenv("KERNLINT_READER");
  static const auto read = kernlint::fuzzed_readers().at(name != nullptr ? name : "");
  try {
    read({reinterpret_cast<const char*>(bytes), size});
  } catch (const kernlint::InputError&) {
    return 0;
  }
  return 0;
}
