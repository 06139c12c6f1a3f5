#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace kernlint {

// A string literal as a template argument.
template <std::size_t Size>
struct StaticName {
  std::array<char, Size> characters{};

  constexpr StaticName(const char (&text)[Size]) { std::copy_n(text, Size, characters.begin()); }
};

}  // namespace kernlint
