#include "cupti_probe/format/lines.h"

#include <algorithm>
#include <charconv>
#include <cstddef>

namespace kernlint::recording {
namespace {

constexpr std::size_t most_fields = 128;
constexpr std::size_t most_frames = 256;

// Removes and returns what comes before the first separator.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool parse(std::string_view text, Number& value, int base) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() && value >= 0;
}

std::string hexadecimal(Number value) {
  std::array<char, 20> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr};
}

}  // namespace

std::string encode(Number value) { return std::to_string(value); }

std::string encode(const Triple& value) { return encode(value[0]) + ',' + encode(value[1]) + ',' + encode(value[2]); }

std::string encode(const std::string& value) {
  std::string text;
  for (const char character : value) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte > ' ' && byte < 0x7f && byte != '%') {
      text += character;
    } else {
      text.append(byte < 0x10 ? "%0" : "%") += hexadecimal(byte);
    }
  }
  return text;
}

std::string encode(const std::vector<Frame>& value) {
  std::string text;
  for (const Frame& frame : value) {
    text.append(text.empty() ? "" : ",").append(encode(frame.module)).append(":") += hexadecimal(frame.address);
  }
  return text;
}

bool decode(std::string_view text, Number& value) { return parse(text, value, 10); }

bool decode(std::string_view text, Triple& value) {
  return decode(take_until(text, ','), value[0]) && decode(take_until(text, ','), value[1]) && decode(text, value[2]);
}

bool decode(std::string_view text, std::string& value) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      value += text[at];
      continue;
    }
    Number byte = 0;
    if (text.size() - at < 3 || !parse(text.substr(at + 1, 2), byte, 16)) return false;
    value += static_cast<char>(byte);
    at += 2;
  }
  return true;
}

bool decode(std::string_view text, std::vector<Frame>& value) {
  while (!text.empty() && value.size() < most_frames) {
    std::string_view item = take_until(text, ',');
    Frame& frame = value.emplace_back();
    if (!decode(take_until(item, ':'), frame.module) || !parse(item, frame.address, 16)) return false;
  }
  return true;
}

std::optional<std::string_view> Line::find(std::string_view name) const {
  for (const auto& [key, value] : fields) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::optional<Line> split_line(std::string_view text) {
  if (!text.ends_with(" ;")) return std::nullopt;
  text.remove_suffix(2);
  Line line{.kind = take_until(text, ' ')};
  while (!text.empty()) {
    const std::string_view field = take_until(text, ' ');
    const std::size_t equals = field.find('=');
    // A name comes twice where one line was torn and the next was appended to it.
    if (equals == std::string_view::npos || line.find(field.substr(0, equals)) || line.fields.size() == most_fields) {
      return std::nullopt;
    }
    line.fields.emplace_back(field.substr(0, equals), field.substr(equals + 1));
  }
  return line;
}

}  // namespace kernlint::recording
