#include "model/report.h"

#include <cstddef>

#include "support/text.h"

namespace kernlint {

std::optional<std::int64_t> volume(const Shape& shape) {
  Dimensions dimensions;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) dimensions[axis].constant = shape[axis];
  return volume(dimensions);
}

std::string without_template_arguments(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (const char character : name) {
    if (character == '<') {
      ++depth;
    } else if (depth == 0) {
      plain += character;
    } else if (character == '>') {
      --depth;
    }
  }
  return plain;
}

std::string describe_toolkit_change(const Comparison& comparison) {
  const std::vector<std::string>& before = comparison.toolkits_before;
  const std::vector<std::string>& after = comparison.toolkits_after;
  if (before.empty() || after.empty() || before == after) return {};
  return "changed from CUDA " + listed(before) + " to CUDA " + listed(after);
}

const std::string* quoted_line(const Report& report, const std::string& file, int line) {
  const auto lines = report.quoted_lines.find(file);
  if (lines == report.quoted_lines.end()) return nullptr;
  const auto found = lines->second.find(line);
  return found == lines->second.end() ? nullptr : &found->second;
}

}  // namespace kernlint
