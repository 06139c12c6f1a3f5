#include "support/text.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace kernlint {
namespace {

std::string from_windows_1252(std::string_view bytes) {
  // Only 0x80 to 0x9F differ from Latin-1.
  constexpr std::u16string_view differing = u"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ";
  std::string text;
  for (const unsigned char byte : bytes) {
    std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> encoded{};
    char* end = encoded.data();
    llvm::ConvertCodePointToUTF8(byte >= 0x80 && byte < 0xA0 ? differing[byte - 0x80] : byte, end);
    text.append(encoded.data(), end);
  }
  return text;
}

std::string three_digits(double number) {
  return number >= 999.5 ? with_commas(std::llround(number)) : fmt::format("{:.3g}", number);
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
  return llvm::json::isUTF8(bytes) ? std::string(bytes) : from_windows_1252(bytes);
}

std::string decode_text(std::string_view bytes) {
  std::string text;
  const std::string aligned(bytes);
  const llvm::ArrayRef<char> units(aligned.data(), aligned.size());
  if (!llvm::hasUTF16ByteOrderMark(units) || !llvm::convertUTF16ToUTF8String(units, text)) {
    text = as_utf8(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > (number < 0 ? 1 : 0); at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(std::int64_t number, std::string_view noun) {
  const bool hisses = noun.ends_with("ch") || noun.ends_with('x') || noun.ends_with('s');
  const std::string_view plural = hisses ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

std::string readable_bytes(std::int64_t bytes) {
  if (bytes < 10240) return counted(bytes, "byte");
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  double scaled = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; scaled >= 1024 && unit + 1 < units.size(); ++unit) scaled /= 1024;
  return fmt::format("{} {}", three_digits(scaled), units[unit]);
}

std::string readable_seconds(double seconds) {
  if (seconds >= 1e6) return fmt::format("{:.2g} s", seconds);
  if (seconds >= 0.9995) return three_digits(seconds) + " s";
  return seconds >= 0.9995e-3 ? three_digits(seconds * 1e3) + " ms" : three_digits(seconds * 1e6) + " µs";
}

std::string percent(double ratio) { return fmt::format("{:.0f}%", ratio * 100); }

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  return text;
}

std::string some_of(std::vector<std::string> items, std::size_t most) {
  if (const std::size_t count = items.size(); count > most + 1) {
    items.resize(most);
    items.push_back(fmt::format("{} more", count - most));
  }
  return listed(items);
}

std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  std::optional<std::string> nearest;
  unsigned least = static_cast<unsigned>(std::clamp<std::size_t>(word.size() / 3, 2, 6)) + 1;
  for (const std::string& candidate : candidates) {
    const unsigned distance = llvm::StringRef(word).edit_distance_insensitive(candidate, true, least);
    if (distance < least && distance < std::max(word.size(), candidate.size())) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string suggestion_or(std::string_view otherwise, std::string_view word,
                          const std::vector<std::string>& candidates) {
  const auto nearest = nearest_word(word, candidates);
  return nearest ? fmt::format("did you mean '{}'?", *nearest) : std::string(otherwise);
}

}  // namespace kernlint
