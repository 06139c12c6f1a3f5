#include "model/json_mapping.h"

#include <llvm/ADT/StringRef.h>

namespace kernlint {
namespace {

// Copying a value recurses, so its depth is bounded before it is built.
bool nests_too_deeply(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= deepest; ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && (text[i] == '[' || text[i] == '{')) {
      ++depth;
    } else if (!quoted && (text[i] == ']' || text[i] == '}')) {
      --depth;
    }
  }
  return depth > deepest;
}

}  // namespace

Json parse_json_object(std::string_view bytes) {
  const std::string text = decode_text(bytes);
  if (llvm::StringRef(text).trim().empty()) throw InputError("it is empty");
  if (llvm::StringRef(text).contains("\n<<<<<<< ")) throw InputError("it holds the markers of a merge conflict");
  if (nests_too_deeply(text)) throw InputError("it nests too deeply");
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError(as_utf8(llvm::StringRef(error.what()).split("] ").second.take_front(200)));
  }
  if (!json.is_object()) throw InputError("expected a JSON object");
  return json;
}

std::string print_json_by_rows(const Json& object) {
  std::string text = "{";
  for (const auto& [name, value] : object.items()) {
    text += fmt::format("{}\n  \"{}\": ", text.size() > 1 ? "," : "", name);
    if (!value.is_array() || value.empty()) {
      text += value.dump();
      continue;
    }
    std::string_view separator = "[";
    for (const Json& row : value) text += fmt::format("{}\n    {}", std::exchange(separator, ","), row.dump());
    text += "\n  ]";
  }
  return text + "\n}\n";
}

}  // namespace kernlint
