#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/unit.h"
#include "project/compiler_options.h"

namespace kernlint {

// 90 for "sm_90a" and "compute_90"; 0 for anything else.
int architecture_number(std::string_view name);

// "compute_90a" for "sm_90a".
std::string virtual_form(std::string_view real_architecture);

// What -arch, -code and -gencode ask for. Throws InputError for an architecture that makes no sense.
std::vector<GpuCode> read_gpu_code(const std::vector<CompilerOption>& options, const Toolchain& toolchain);

}  // namespace kernlint
