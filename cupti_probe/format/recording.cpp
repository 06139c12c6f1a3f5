#include "cupti_probe/format/recording.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <functional>

#include "cupti_probe/format/lines.h"

namespace kernlint::recording {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

void check_first_line(std::string_view line) {
  Number version = 0;
  if (!line.starts_with(signature) || !decode(line.substr(signature.size()), version)) {
    throw FormatError("is not a profile; 'kernlint record -o PROFILE -- COMMAND' makes one");
  }
  if (version != format_version) {
    throw FormatError("is a profile of version " + encode(version) + ", and this kernlint reads version " +
                      encode(format_version));
  }
}

template <typename Record>
bool store(const Line& line, Number id, Table<Record>& table) {
  if (line.kind != Record::kind) return true;
  auto record = read_fields<Record>(line);
  if (record) table.insert_or_assign(id, std::move(*record));
  return record.has_value();
}

// Kinds and fields that a later kernlint added are passed over.
bool read_line(std::string_view text, Recording& recording) {
  const auto line = split_line(text);
  std::string section;
  Number id = 0;
  if (!line || !decode(line->find("in").value_or(""), section) || section.empty() ||
      !decode(line->find("id").value_or(""), id)) {
    return false;
  }
  return std::apply([&](auto&... tables) { return (store(*line, id, tables) && ...); },
                    recording.sections[section].tables);
}

template <typename Record>
void write_table(const std::string& section, const Table<Record>& table, std::string& text) {
  for (const auto& [id, record] : table) text += write_line(section, id, record);
}

}  // namespace

std::string first_line() { return std::string(signature) + encode(format_version) + '\n'; }

std::string new_section_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::uint64_t mixed = std::hash<std::string>()(encode(getpid()) + ' ' + encode(now) + host.data());
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), mixed >> 16, 36).ptr};
}

Recording parse_recording(std::string_view text) {
  check_first_line(take_line(text));
  Recording recording;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.starts_with(signature)) {
      check_first_line(line);  // profiles may be concatenated
    } else if (!line.empty() && !read_line(line, recording)) {
      ++recording.damaged_lines;
    }
  }
  return recording;
}

std::string write_recording(const Recording& recording) {
  std::string text = first_line();
  for (const auto& section : recording.sections) {
    std::apply([&](const auto&... tables) { (write_table(section.first, tables, text), ...); }, section.second.tables);
  }
  return text;
}

}  // namespace kernlint::recording
