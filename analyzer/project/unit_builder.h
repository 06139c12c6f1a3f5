#pragma once

#include <string>
#include <vector>

#include "model/unit.h"
#include "project/compile_database.h"
#include "project/toolchain.h"

namespace kernlint {

// `extra_flags` come last, and their paths start at the working directory. Throws InputError with the cause.
Unit build_unit(const CompileCommand& command, const std::vector<std::string>& extra_flags, Toolchains& toolchains);

}  // namespace kernlint
