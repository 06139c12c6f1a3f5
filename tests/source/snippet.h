#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "model/parse_request.h"
#include "support/files.h"

namespace kernlint {

// The root of the toolkit whose nvcc is on the path; empty when there is none.
inline std::string installed_toolkit() {
  const std::string nvcc = find_program("nvcc");
  if (nvcc.empty()) return "";
  const std::filesystem::path prefix = std::filesystem::path(real_path(nvcc)).parent_path().parent_path();
  for (const auto& root : {prefix / "targets/x86_64-linux", prefix / "targets/sbsa-linux", prefix}) {
    if (std::filesystem::exists(root / "include/cuda_runtime.h")) return root;
  }
  return "";
}

// A request to parse `code` as /snippet.cu. All snippets share one precompiled prelude.
inline ParseRequest snippet_request(const std::string& code) {
  static const ScratchFolder scratch;
  static const std::string toolkit = installed_toolkit();
  const char* cache = std::getenv("KERNLINT_CACHE_DIR");
  ParseRequest request{.architecture = "sm_90", .overlays = {{"/snippet.cu", code}}};
  request.precompiled_folder = (cache != nullptr ? std::filesystem::path(cache) : scratch.path()) / "precompiled";
  request.unit.file = "/snippet.cu";
  request.unit.directory = "/";
  request.unit.toolchain.toolkit_root = toolkit;
  return request;
}

}  // namespace kernlint
