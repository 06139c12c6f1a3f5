#pragma once

#include <compare>
#include <string>

namespace kernlint {

// Paths are absolute and free of symbolic links until a report is written. Lines and byte columns count from 1;
// 0 is unknown. `length` is in bytes, and may run past the end of the line.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;
  int length = 0;

  auto operator<=>(const Location&) const = default;
};

struct Note {
  Location where;
  std::string text;

  auto operator<=>(const Note&) const = default;
};

// Replaces `where.length` bytes. New lines in `text` are "\n", and take the file's own form when applied.
struct Edit {
  Location where;
  std::string text;

  auto operator<=>(const Edit&) const = default;
};

}  // namespace kernlint
