#pragma once

#include <string>
#include <string_view>

// Source text, paths and kernel names come from the code under review, and must stay text in every format.
namespace kernlint {

// One line of UTF-8, with control characters and those that reorder text spelt out as "<U+001B>".
std::string printable(std::string_view bytes);

// One line that Markdown, also in a table, shows as it is. A quoted name becomes a code span.
std::string markdown_text(std::string_view bytes);

// A path as a URI reference.
std::string percent_encoded(std::string_view path);

}  // namespace kernlint
