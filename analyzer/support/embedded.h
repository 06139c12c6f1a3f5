#pragma once

#include <map>
#include <string_view>

namespace kernlint {

// analyzer/*/resources/* and rules/*.md, under their paths in the repository.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace kernlint
