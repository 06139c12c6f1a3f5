#include "report/places.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <cstdint>
#include <limits>

namespace kernlint {
namespace {

// In a line that is unknown or not UTF-8, each byte is a character.
int character_column(const std::string* line, std::int64_t offset) {
  if (line != nullptr && llvm::json::isUTF8(*line)) {
    const llvm::StringRef before = llvm::StringRef(*line).take_front(offset);
    offset -= llvm::count_if(before, [](char byte) { return (byte & 0xC0) == 0x80; });
    if (before.starts_with("\xEF\xBB\xBF")) --offset;
  }
  return static_cast<int>(std::min<std::int64_t>(offset + 1, std::numeric_limits<int>::max()));
}

}  // namespace

Span span_of(const Report& report, const Location& where) {
  const std::int64_t start = std::max(where.column, 1) - 1;
  const std::string* line = quoted_line(report, where.file, where.line);
  Span span{.column = character_column(line, start), .end_line = where.line};
  std::int64_t end = start + where.length;
  while (line != nullptr && end > std::ssize(*line) && span.end_line < std::numeric_limits<int>::max()) {
    end -= std::ssize(*line) + 1;
    line = quoted_line(report, where.file, ++span.end_line);
  }
  span.end_column = character_column(line, end);
  return span;
}

Location anchor_of(const Report& report, const Finding& finding) {
  if (!finding.where.file.empty() || report.files.empty()) return finding.where;
  const auto not_compiled = std::ranges::find(report.files, std::string(), &FileRow::toolkit);
  return {.file = (not_compiled == report.files.end() ? report.files.front() : *not_compiled).path};
}

}  // namespace kernlint
