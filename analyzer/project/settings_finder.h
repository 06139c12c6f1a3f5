#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/rule.h"
#include "model/settings.h"

namespace kernlint {

// The .kernlint.yaml at or above the folder, or an empty path.
std::string nearest_settings_file(const std::string& folder);

// Finds the settings that hold for each source, and reads each file of them once.
class SettingsFinder {
 public:
  // `chosen_file`, where it is not empty, takes the place of the nearest .kernlint.yaml.
  SettingsFinder(const std::vector<Rule>& rules, const std::string& chosen_file);

  // With no file, those of the working directory. Throws InputError for settings that are broken.
  const Settings& for_file(const std::string& file);

  [[nodiscard]] std::vector<std::string> files_read() const;

 private:
  const std::vector<Rule>& rules_;
  std::string chosen_file_;
  std::map<std::string, std::string> nearest_;  // by folder
  std::map<std::string, Settings> read_;
};

}  // namespace kernlint
