#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cupti_probe/format/records.h"

namespace kernlint::recording {

std::string encode(Number value);
std::string encode(const Triple& value);
std::string encode(const std::string& value);
std::string encode(const std::vector<Frame>& value);

bool decode(std::string_view text, Number& value);
bool decode(std::string_view text, Triple& value);
bool decode(std::string_view text, std::string& value);
bool decode(std::string_view text, std::vector<Frame>& value);

// One line, taken apart but not yet decoded.
struct Line {
  std::string_view kind;
  std::vector<std::pair<std::string_view, std::string_view>> fields;

  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const;
};

// Nothing for a line that is torn or malformed.
std::optional<Line> split_line(std::string_view text);

// Fields that are zero or empty are left out.
template <typename Record>
std::string write_line(const std::string& section, Number id, const Record& record) {
  std::string line = std::string(Record::kind) + " in=" + encode(section) + " id=" + encode(id);
  Record::fields(record, [&](std::string_view name, const auto& value) {
    if (value != std::remove_cvref_t<decltype(value)>{}) line.append(" ").append(name).append("=") += encode(value);
  });
  return line + " ;\n";
}

template <typename Record>
std::optional<Record> read_fields(const Line& line) {
  Record record;
  bool valid = true;
  Record::fields(record, [&](std::string_view name, auto& value) {
    if (const auto text = line.find(name)) valid = decode(*text, value) && valid;
  });
  return valid ? std::optional(std::move(record)) : std::nullopt;
}

}  // namespace kernlint::recording
