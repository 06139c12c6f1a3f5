#include "engine/cache_inputs.h"

#include <filesystem>
#include <set>

#include "model/library_folders.h"
#include "support/files.h"

namespace kernlint {
namespace fs = std::filesystem;
namespace {

// The "util" of an #include "util/size.h" that may have led from one of these folders to another.
std::set<fs::path> ways_down(const std::set<std::string>& folders) {
  std::set<fs::path> ways;
  for (const std::string& top : folders) {
    for (const std::string& folder : folders) {
      if (is_below(folder, top)) ways.insert(fs::path(folder).lexically_relative(top));
    }
  }
  return ways;
}

// A folder that is not there yet will show in the listing of the one above it.
void add_existing_steps(fs::path folder, const fs::path& way, std::set<std::string>& folders) {
  for (const fs::path& step : way) {
    if (std::error_code ignored; !fs::is_directory(folder /= step, ignored)) return;
    folders.insert(folder);
  }
}

}  // namespace

void record_inputs(const Unit& unit, const std::vector<std::string>& dependencies, CacheInputs& inputs) {
  const std::vector<std::string> libraries = library_folders(unit);
  std::set<std::string> searched;
  inputs.files.insert(unit.file);
  for (const std::string& file : dependencies) {
    // A scratch copy or a file in memory is gone by now, and its text is in the key.
    if (std::error_code ignored; !fs::exists(file, ignored)) continue;
    inputs.files.insert(file);
    if (!in_any(libraries, file)) searched.insert(fs::path(file).parent_path());
  }
  for (const std::string& word : unit.clang_arguments) {
    if (word.starts_with("-I")) searched.insert(word.substr(2));
  }
  for (const fs::path& way : ways_down(searched)) {
    for (const std::string& folder : searched) add_existing_steps(folder, way, inputs.search_folders);
  }
  inputs.search_folders.merge(searched);
}

}  // namespace kernlint
