#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "model/location.h"
#include "support/files.h"

// For the JSON that `occupancy`, `map` and `devices` write and nothing reads back.
namespace kernlint {

using OutputJson = nlohmann::ordered_json;

template <class Item>
OutputJson json_or_null(const std::optional<Item>& item) {
  return item ? OutputJson(*item) : OutputJson();
}

inline OutputJson json_place(const Location& where) {
  if (where.file.empty()) return {{"file", nullptr}, {"line", nullptr}};
  return {{"file", display_path(where.file)}, {"line", where.line}};
}

inline std::string json_text(const OutputJson& document) {
  return document.dump(2, ' ', false, OutputJson::error_handler_t::replace) + "\n";
}

}  // namespace kernlint
