#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernlint {

// UTF-8 with "\n" line ends, from UTF-8, UTF-16 or Windows-1252 with any line ends and byte-order mark.
std::string decode_text(std::string_view bytes);

// The text itself where it is UTF-8, else read as Windows-1252.
std::string as_utf8(std::string_view bytes);

// Without their "\n" or "\r\n".
std::vector<std::string_view> split_lines(std::string_view text);

std::string with_commas(std::int64_t number);                           // "65,536"
std::string counted(std::int64_t number, std::string_view noun);        // "1 block", "1,200 blocks"
std::string readable_bytes(std::int64_t bytes);                         // "128 bytes", "16.5 GiB"
std::string readable_seconds(double seconds);                           // "2.2 ms", "290 s"
std::string percent(double ratio);                                      // "62%"
std::string listed(const std::vector<std::string>& items);              // "a, b and c"
std::string some_of(std::vector<std::string> items, std::size_t most);  // "a, b and 4 more"

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& candidates);

// "did you mean 'x'?" where there is such a candidate.
std::string suggestion_or(std::string_view otherwise, std::string_view word,
                          const std::vector<std::string>& candidates);

}  // namespace kernlint
