#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kernlint {

std::string_view version();

// That of the toolkit which kernlint was built with; it need not exist on this machine.
std::string_view nvcc_of_the_build();

std::filesystem::path own_executable();

// Changes whenever one of these files is rebuilt or replaced, without the cost of reading them.
std::string identity_of(const std::vector<std::string>& programs);

// That of kernlint and its parser.
const std::string& build_identity();

// A part that is installed beside the program: the parser, the probe, the plugin.
std::filesystem::path private_file(std::string_view name);

}  // namespace kernlint
