#include "report/escaping.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <cstddef>

#include "support/text.h"

namespace kernlint {
namespace {

bool steers_display(llvm::UTF32 code) {
  const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return control || reorders;
}

// Backslashes do not stop a mention, an issue's number or an address from becoming a link; a word joiner does.
std::string markdown_prose(llvm::StringRef text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char character = text[i];
    if (character == '<' || character == '>' || character == '&') {
      escaped += character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (llvm::StringRef("\\`*_[]|~$#!{}").contains(character)) escaped += '\\';
    escaped += character;
    const bool address = text.substr(i).starts_with("://") || text.take_front(i + 1).ends_with_insensitive("www");
    if (character == '@' || character == '#' || address) escaped += "&#8288;";
  }
  return escaped;
}

}  // namespace

std::string printable(std::string_view bytes) {
  const std::string text = as_utf8(bytes);
  std::string shown;
  const auto* at = reinterpret_cast<const llvm::UTF8*>(text.data());
  for (const llvm::UTF8* end = at + text.size(); at != end;) {
    const llvm::UTF8* start = at;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&at, end, &code, llvm::strictConversion) != llvm::conversionOK) at = start + 1;
    if (code == '\t') {
      shown += ' ';
    } else if (steers_display(code)) {
      shown += fmt::format("<U+{:04X}>", code);
    } else if (code != 0xFEFF) {
      shown.append(start, at);
    }
  }
  return shown;
}

std::string markdown_text(std::string_view bytes) {
  const std::string text = printable(bytes);
  std::string escaped;
  std::size_t done = 0;
  for (auto open = text.find('\''); open != std::string::npos; open = text.find('\'', open + 1)) {
    const auto close = text.find_first_of("'`|\\", open + 1);
    const bool starts_word = open == 0 || text[open - 1] == ' ' || text[open - 1] == '(';
    if (!starts_word || close == std::string::npos || text[close] != '\'' || close == open + 1) continue;
    escaped += markdown_prose(text.substr(done, open - done)) + "`" + text.substr(open + 1, close - open - 1) + "`";
    done = close + 1;
    open = close;
  }
  return escaped + markdown_prose(text.substr(done));
}

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const char character : path) {
    if (llvm::isAlnum(character) || llvm::StringRef("-._~/").contains(character)) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(character));
    }
  }
  return encoded;
}

}  // namespace kernlint
