#pragma once

#include <filesystem>
#include <string_view>

namespace kernlint {

std::string_view version();

std::filesystem::path own_executable();

// A part that is installed beside the program: the parser, the probe, the plugin.
std::filesystem::path private_file(std::string_view name);

}  // namespace kernlint
