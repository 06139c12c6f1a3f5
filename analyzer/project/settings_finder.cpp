#include "project/settings_finder.h"

#include <cstdint>
#include <filesystem>

#include "project/settings_file.h"
#include "support/files.h"

namespace kernlint {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t size_limit = 1 << 20;

}  // namespace

std::string nearest_settings_file(const std::string& folder) {
  for (fs::path at = folder;; at = at.parent_path()) {
    if (std::error_code ignored; fs::exists(at / ".kernlint.yaml", ignored)) return at / ".kernlint.yaml";
    if (at == at.parent_path()) return {};
  }
}

SettingsFinder::SettingsFinder(const std::vector<Rule>& rules, const std::string& chosen_file)
    : rules_(rules), chosen_file_(chosen_file.empty() ? "" : real_path(chosen_file)) {}

const Settings& SettingsFinder::for_file(const std::string& file) {
  const std::string folder = file.empty() ? real_path(".") : fs::path(file).parent_path().string();
  const auto [nearest, added] = nearest_.try_emplace(folder, chosen_file_);
  std::string& path = nearest->second;
  if (added && path.empty()) path = nearest_settings_file(folder);
  if (!path.empty() && !read_.contains(path)) read_[path] = parse_settings(read_file(path, size_limit), path, rules_);
  return read_[path];
}

std::vector<std::string> SettingsFinder::files_read() const {
  std::vector<std::string> paths;
  for (const auto& [path, settings] : read_) {
    if (!path.empty()) paths.push_back(path);
  }
  return paths;
}

}  // namespace kernlint
