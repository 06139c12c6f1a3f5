#include "profile/binaries.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cstddef>
#include <cstdlib>
#include <deque>
#include <system_error>
#include <utility>

#include "cupti_probe/format/build_identity.h"

namespace kernlint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries_of_a_folder = 20'000;
constexpr int deepest_search = 4;

// Empty where there is no ELF file.
std::string build_of(const std::string& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return {};
  const auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  return file ? recording::build_identity_of_file((*file)->getBuffer()) : std::string();
}

// Breadth first, so that the bound cuts off what lies deepest.
void list_files(const fs::path& root, std::multimap<std::string, std::string>& files) {
  std::deque<std::pair<fs::path, int>> folders{{root, 1}};
  for (std::size_t seen = 0; !folders.empty(); folders.pop_front()) {
    const auto [folder, depth] = folders.front();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      if (++seen > most_entries_of_a_folder) return;
      const std::string name = entry->path().filename();
      std::error_code ignored;
      if (!entry->is_directory(ignored)) {
        files.emplace(name, entry->path());
      } else if (depth < deepest_search && !name.starts_with('.')) {
        folders.emplace_back(entry->path(), depth + 1);
      }
    }
  }
}

}  // namespace

const std::multimap<std::string, std::string>& BinaryFinder::files_by_name() {
  if (files_) return *files_;
  files_.emplace();
  if (const char* named = std::getenv("KERNLINT_BINARY_PATH")) {
    for (const llvm::StringRef folder : llvm::split(named, ':')) list_files(folder.str(), *files_);
  }
  if (!profile_folder_.empty()) list_files(profile_folder_, *files_);
  list_files(".", *files_);
  return *files_;
}

FoundBinary BinaryFinder::find(const recording::Module& module) {
  if (module.build.empty()) return {};
  const std::string in_place = build_of(module.path);
  if (in_place == module.build) return {module.path};
  FoundBinary found{.other_build = !in_place.empty()};
  const auto [first, last] = files_by_name().equal_range(fs::path(module.path).filename());
  for (auto candidate = first; candidate != last; ++candidate) {
    if (build_of(candidate->second) == module.build) return {candidate->second};
  }
  return found;
}

}  // namespace kernlint
