#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cupti_probe/format/records.h"

namespace kernlint {

struct FoundBinary {
  std::string path;          // empty when no file of the recorded build was found
  bool other_build = false;  // the recorded path now holds another build
};

// Looks for a recorded module at its own path, then by name below the folders of KERNLINT_BINARY_PATH, the profile's
// folder and the working directory. Only a file of the very build is taken.
class BinaryFinder {
 public:
  explicit BinaryFinder(const std::filesystem::path& profile) : profile_folder_(profile.parent_path()) {}

  FoundBinary find(const recording::Module& module);

 private:
  const std::multimap<std::string, std::string>& files_by_name();

  std::filesystem::path profile_folder_;
  std::optional<std::multimap<std::string, std::string>> files_;
};

}  // namespace kernlint
