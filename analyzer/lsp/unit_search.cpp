#include "lsp/unit_search.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>
#include <utility>

#include "project/compile_database.h"
#include "project/settings_file.h"
#include "support/codec.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/text.h"

namespace kernlint::lsp {
namespace fs = std::filesystem;
namespace {

// Reads #include lines without regard to conditions, which is quick enough for a whole project.
class IncludeScanner {
 public:
  bool may_include(const Unit& unit, const std::string& header) {
    std::vector<std::string> folders;
    std::vector<std::string> open{unit.file};
    for (const auto [index, word] : llvm::enumerate(unit.clang_arguments)) {
      if (word.starts_with("-I")) folders.push_back(word.substr(2));
      if (index > 0 && unit.clang_arguments[index - 1] == "-include") open.push_back(word);
    }
    for (std::set<std::string> seen; !open.empty();) {
      const std::string file = std::move(open.back());
      open.pop_back();
      if (file == header) return true;
      if (file.empty() || !seen.insert(file).second) continue;
      for (const std::string& name : names_in(file)) open.push_back(resolve(name, file, folders));
    }
    return false;
  }

 private:
  const std::vector<std::string>& names_in(const std::string& file) {
    const auto [entry, added] = names_.try_emplace(file);
    if (!added) return entry->second;
    try {
      const std::string text = decode_text(read_file(file));
      for (llvm::StringRef line : split_lines(text)) {
        line = line.ltrim();
        if (!line.consume_front("#") || !line.ltrim().starts_with("include")) continue;
        line = line.substr(line.find_first_of("\"<")).substr(1);
        entry->second.emplace_back(line.take_front(line.find_first_of("\">")));
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a file that cannot be read includes nothing
    }
    return entry->second;
  }

  std::string resolve(const std::string& name, const std::string& from, std::vector<std::string> folders) {
    folders.insert(folders.begin(), fs::path(from).parent_path());
    for (const std::string& folder : folders) {
      const auto [entry, added] = real_paths_.try_emplace(fs::path(folder) / name);
      if (std::error_code ignored; added && fs::is_regular_file(entry->first, ignored)) {
        entry->second = real_path(entry->first);
      }
      if (!entry->second.empty()) return entry->second;
    }
    return {};
  }

  std::map<std::string, std::vector<std::string>> names_;
  std::map<std::string, std::string> real_paths_;
};

std::string database_for(const Setup& setup, const std::string& file) {
  const std::string& named = setup.selection.database;
  if (named.empty()) return find_compile_database(fs::path(file).parent_path());
  std::error_code ignored;
  return fs::is_directory(named, ignored) ? named + "/compile_commands.json" : named;
}

// The likeliest first: one that is already analysed, then one of the same name, then the nearest.
std::vector<Job> candidates(Session& session, const Setup& setup, const SearchRequest& request) {
  Selection selection = setup.selection;
  selection.database = database_for(setup, request.file);
  if (selection.database.empty()) {
    selection.paths.assign(request.known_includers.begin(), request.known_includers.end());
    if (selection.paths.empty()) selection.paths = {request.root};
  }
  std::vector<Job> jobs = make_plan(session, selection).jobs;
  std::ranges::stable_sort(jobs, std::greater(), [&](const Job& job) {
    const std::string& file = job.unit.file;
    return std::tuple(request.known_includers.contains(file), fs::path(file).stem() == fs::path(request.file).stem(),
                      std::ranges::mismatch(file, request.file).in1 - file.begin());
  });
  return jobs;
}

std::optional<Job> find_includer(Session& session, const Setup& setup, const SearchRequest& request) {
  int parses_left = 4;
  IncludeScanner scanner;
  for (Job& job : candidates(session, setup, request)) {
    if (*session.method.cancelled || parses_left == 0) break;
    if (job.unit.file == request.file || job.groups.empty()) continue;
    if (request.known_includers.contains(job.unit.file)) return std::move(job);
    if (!scanner.may_include(job.unit, request.file)) continue;
    // Only the preprocessor knows whether a condition switches the line off.
    --parses_left;
    CacheInputs inputs;
    parse_unit(session, job.unit, job.groups.front(), {}, {}, true, inputs);
    if (inputs.files.contains(request.file)) return std::move(job);
  }
  return std::nullopt;
}

SearchResult assigned(const Session& session, Job job, std::vector<std::string> remarks = {}) {
  std::string identity = digest(encode(session.question_digest, job));
  return {.assignment = std::make_shared<const Assignment>(Assignment{session.question, std::move(job), identity}),
          .remarks = std::move(remarks)};
}

SearchResult search(Session& session, const Setup& setup, const SearchRequest& request) {
  Selection selection = setup.selection;
  selection.paths = {request.file};
  selection.unsaved = true;
  Plan plan = make_plan(session, selection);
  const fs::path extension = fs::path(request.file).extension();
  const bool is_loose = extension == ".cu" && database_for(setup, request.file).empty();
  if (!plan.jobs.empty() && (plan.jobs.front().unit.from_database || is_loose)) {
    return assigned(session, std::move(plan.jobs.front()));
  }
  const auto refused = std::ranges::find(plan.report.files, request.file, &FileRow::path);
  if (refused != plan.report.files.end()) throw InputError(refused->reason);
  if (plan.jobs.empty()) return {.remarks = plan.report.remarks};

  if (auto job = find_includer(session, setup, request)) {
    std::string remark =
        "'" + display_path(request.file) + "' is analysed through '" + display_path(job->unit.file) + "'";
    return assigned(session, std::move(*job), {std::move(remark)});
  }
  if (extension != ".cu" && extension != ".cuh") return {};
  return assigned(session, std::move(plan.jobs.front()), plan.report.remarks);
}

}  // namespace

SearchResult find_unit(const Setup& setup, const SearchRequest& request, const std::atomic<bool>& cancelled) {
  try {
    Method method = setup.method;
    method.cancelled = &cancelled;
    Session session(setup.read_question(), method, setup.cache_folder);
    return search(session, setup, request);
  } catch (const std::exception& error) {
    return {.problem = error.what()};
  }
}

std::string configuration_stamp(const Setup& setup, const std::string& file) {
  std::vector<std::string> files = setup.question_files;
  const std::string& settings = setup.selection.settings_file;
  files.push_back(settings.empty() ? find_settings_file(fs::path(file).parent_path()) : settings);
  files.push_back(database_for(setup, file));
  return identity_of(files);
}

}  // namespace kernlint::lsp
