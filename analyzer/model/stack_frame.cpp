#include "model/stack_frame.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "support/text.h"

namespace kernlint {

std::string_view cause_name(LocalCause cause) {
  static constexpr std::array names{"parameter-copy", "address-escapes", "dynamic-index", "loop-not-unrolled", "other"};
  return names.at(static_cast<std::size_t>(cause));
}

std::string_view frame_part_name(FramePartKind kind) {
  static constexpr std::array names{"variable", "parameter-copy", "spills",  "printf",     "maths-library",
                                    "library",  "call",           "padding", "unexplained"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string describe_parts(const StackFrame& frame) {
  std::vector<FramePart> parts = frame.parts;
  std::ranges::stable_sort(parts, std::ranges::greater{}, &FramePart::bytes);
  std::vector<std::string> items;
  for (const FramePart& part : parts) {
    const bool named = part.kind == FramePartKind::variable || part.kind == FramePartKind::parameter_copy;
    items.push_back((named ? "'" + part.label + "'" : part.label) + " " + with_commas(part.bytes));
  }
  return listed(items);
}

}  // namespace kernlint
