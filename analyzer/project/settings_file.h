#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/rule.h"
#include "model/settings.h"

namespace kernlint {

// Throws InputError with the line, and a suggestion for a misspelt key, rule or threshold.
Settings parse_settings(std::string_view bytes, const std::string& path, const std::vector<Rule>& rules);

// Whether the path filters let a file through.
bool selects(const Settings& settings, const std::string& file);

}  // namespace kernlint
