#pragma once

#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "cupti_probe/format/records.h"

namespace kernlint::recording {

inline constexpr std::string_view signature = "kernlint-profile ";
inline constexpr Number format_version = 1;

template <typename Record>
using Table = std::map<Number, Record>;

// The records of one writer (a run of the recorder, or a process), or the source lines of one build.
struct Section {
  std::tuple<Table<Run>, Table<Process>, Table<Device>, Table<Module>, Table<Stack>, Table<Kernel>, Table<Launch>,
             Table<Fault>, Table<Memory>, Table<FailedAllocation>, Table<Problem>, Table<SourceLine>, Table<End>>
      tables;

  template <typename Record>
  Table<Record>& all() {
    return std::get<Table<Record>>(tables);
  }
  template <typename Record>
  [[nodiscard]] const Table<Record>& all() const {
    return std::get<Table<Record>>(tables);
  }
  template <typename Record>
  [[nodiscard]] const Record* find(Number id = 0) const {
    const auto found = all<Record>().find(id);
    return found == all<Record>().end() ? nullptr : &found->second;
  }
};

struct Recording {
  std::map<std::string, Section> sections;
  Number damaged_lines = 0;
};

// Its message continues a sentence that starts with the file's name.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string first_line();

// A name that no other writer has, on any machine.
std::string new_section_name();

// Of records with the same kind, section and id, the last one holds. Throws FormatError.
Recording parse_recording(std::string_view text);

std::string write_recording(const Recording& recording);

// Counts come from files, so their sums must not overflow.
inline Number saturating_sum(Number a, Number b) {
  Number sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::numeric_limits<Number>::max() : sum;
}

}  // namespace kernlint::recording
