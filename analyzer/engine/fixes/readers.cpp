#include "engine/fixes/readers.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "device/compile/compile.h"
#include "engine/fixes/edits.h"
#include "engine/fixes/fix_trial.h"
#include "engine/judgement/unit_analysis.h"
#include "engine/link/link.h"
#include "hardware/gpus.h"
#include "project/compiler_options.h"
#include "project/gpu_code.h"
#include "project/unit_builder.h"
#include "support/cache/codec.h"
#include "support/error.h"
#include "support/files.h"
#include "support/symbols.h"

namespace kernlint {
namespace {

namespace fs = std::filesystem;
using Files = std::set<std::string>;

bool launches_from(const Report& report, const Files& files) {
  return llvm::any_of(report.launches, [&](const LaunchRow& launch) { return files.contains(launch.kernel_file); });
}

// A database also lists tools that take a source and are no compiler. Those must not run.
void choose_host_compiler(Unit& unit, const CompileCommand& command) {
  static const llvm::Regex compilers(R"((^|-)(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|icx|icpx|mpicc|mpicxx)(-[0-9.]+)?$)");
  unit.toolchain.kind = CompilerKind::clang;
  unit.toolchain.compiler = command.compiler;
  if (compilers.match(fs::path(command.compiler).filename().string())) return;
  unit.toolchain.compiler = unit.language == Language::c ? "cc" : "c++";
  unit.compiler_arguments = unit.clang_arguments;
  unit.compiler_arguments.insert(unit.compiler_arguments.end(), {"-isystem", unit.toolchain.toolkit_root + "/include"});
}

void add_other_architectures(Job& job) {
  for (GpuCode code : job.unit.gpu_code) {
    const auto has_it = [&](const TargetGroup& group) {
      return code.is_ptx() ? group.code.virtual_architecture == code.virtual_architecture : group.code == code;
    };
    const auto architecture = find_architecture(code.output());
    if (!architecture || llvm::any_of(job.groups, has_it)) continue;
    if (code.is_ptx())
      code.real_architecture = "sm" + code.virtual_architecture.substr(code.virtual_architecture.find('_'));
    const Target target{find_gpu(architecture->name()), TargetOrigin::compile_command, code.real_architecture};
    job.groups.push_back({code, {target}});
  }
}

}  // namespace

Readers::Readers(Session& session, const Plan& plan, JobMaker& maker, const Progress& progress)
    : session_(session), plan_(plan), maker_(maker), progress_(progress) {
  Toolchains toolchains(session.cache, plan.selection.nvcc);
  for (const CompileCommand& command : plan.commands) add(command, toolchains);
}

void Readers::add(const CompileCommand& command, Toolchains& toolchains) {
  Reader& reader = readers_.emplace_back(Reader{.command = &command});
  Unit& unit = reader.job.unit;
  try {
    unit = build_unit(command, plan_.selection.extra_flags, toolchains);
  } catch (const InputError&) {
    unit = {.file = command.file};  // it has no compiler, so it stands in the way of a fix to what it includes
  }
  const auto planned = std::ranges::find_if(
      plan_.jobs, [&](const Job& job) { return job.unit.file == unit.file && encode(job.unit) == encode(unit); });
  if (planned != plan_.jobs.end()) {
    reader.job = *planned;
    analyse(reader);
    if (reader.report->files.front().status != FileStatus::failed) return;
  }
  // What is a system header to this unit may be the project's own to another.
  Unit searching = unit;
  std::ranges::replace(searching.clang_arguments, std::string("-isystem"), std::string("-iquote"));
  reader.files = includes_.files_of(searching);
  reader.reads_unknown_files =
      llvm::any_of(reader.files, [&](const std::string& file) { return includes_.includes_by_macro(file); });
  if (unit.language != Language::cuda) choose_host_compiler(unit, command);
}

void Readers::analyse(Reader& reader) {
  CacheInputs inputs;
  reader.report = reader.widened ? analyse_unit(session_, reader.job, {}, inputs).report
                                 : cached_analysis(session_, reader.job, inputs).report;
  const std::vector<std::string> toolkit{reader.job.unit.toolchain.toolkit_root, "/usr/include", "/usr/lib"};
  std::erase_if(inputs.files, [&](const std::string& file) { return in_any(toolkit, file); });
  reader.files.merge(inputs.files);
}

void Readers::prepare(Reader& reader) {
  if (reader.widened || reader.job.unit.language != Language::cuda) return;
  if (!reader.report) {
    const std::scoped_lock lock(planning_);
    Plan alone{.jobs = {maker_.job_for(reader.job.unit)}, .selection = plan_.selection, .commands = plan_.commands};
    link_units(session_, alone);
    reader.job = std::move(alone.jobs.front());
  }
  const std::size_t judged = reader.job.groups.size();
  add_other_architectures(reader.job);
  reader.widened = true;
  if (!reader.report || reader.job.groups.size() > judged) analyse(reader);
}

// Whether a unit that was not analysed may launch a kernel of these files, or be linked with their device code.
bool Readers::may_use(const Reader& reader, const Files& files) {
  const Unit& unit = reader.job.unit;
  if (unit.language != Language::cuda) return false;
  return llvm::any_of(readers_, [&](const Reader& owner) {
    return owner.report && llvm::any_of(owner.report->functions, [&](const FunctionRow& function) {
             const bool linkable = function.space == Space::global ||
                                   (function.space != Space::host && unit.relocatable && owner.job.unit.relocatable);
             if (!linkable || !files.contains(function.where.file)) return false;
             const std::string name = without_template_arguments(function.name);
             return words_.may_use(unit, owner.job.unit, name.substr(name.rfind(':') + 1));
           });
  });
}

std::vector<Readers::Reader*> Readers::affected_by(const Files& files) {
  std::vector<Reader*> affected;
  for (Reader& reader : readers_) {
    // A header may be read for one architecture alone.
    const bool has_more_code = reader.job.unit.gpu_code.size() > reader.job.groups.size() && !reader.widened;
    if (llvm::set_intersects(files, reader.files) || reader.reads_unknown_files ||
        (has_more_code && llvm::set_intersects(files, includes_.files_of(reader.job.unit))) ||
        (reader.report ? launches_from(*reader.report, files) : may_use(reader, files))) {
      affected.push_back(&reader);
    }
  }
  return affected;
}

std::string Readers::obstacle_in(const Reader& reader, const std::vector<const Fix*>& fixes,
                                 const std::vector<Overlay>& overlays) {
  const std::string name = display_path(reader.job.unit.file);
  const Report& before = *reader.report;
  if (before.files.front().status == FileStatus::failed) return fmt::format("it cannot be tried on '{}'", name);
  Files unread;
  for (const Overlay& overlay : overlays) {
    if (!reader.files.contains(overlay.file)) unread.insert(overlay.file);
  }
  const bool launches_them = launches_from(before, unread);
  for (const Fix* fix : fixes) {
    const auto doubts = [&](const Finding& finding) {
      return llvm::any_of(finding.fixes, [&](const Fix& own) { return own.edits == fix->edits && !own.safe; });
    };
    // Launch bounds were sized for the launches in the kernel's own file.
    if (llvm::any_of(before.findings, doubts) || (launches_them && fix->goal == FixGoal::higher_occupancy)) {
      return fmt::format("it is not safe for all kernels of '{}'", name);
    }
  }
  if (!launches_them && unread.size() == overlays.size()) return {};

  Plan alone{.jobs = {reader.job}, .selection = plan_.selection, .commands = plan_.commands};
  if (launches_them) {
    const std::scoped_lock lock(planning_);
    link_units(session_, alone, {}, overlays);
  }
  CacheInputs unused;
  const auto trial = try_overlays(session_, alone.jobs.front(), before, overlays, unused);
  if (!trial) return fmt::format("it would harm '{}'", name);
  if (trial->objection == FixObjection::binds_differently) {
    return fmt::format("it would select other overloads or types in '{}'", name);
  }
  if (trial->bloats) return fmt::format("it would add thousands of instructions to a kernel of '{}'", name);
  return trial->objection == FixObjection::none ? "" : fmt::format("a baseline would count '{}' as worse", name);
}

std::string Readers::obstacle_in_build(const Reader& reader, const std::vector<Overlay>& overlays) {
  const CompileCommand& command = *reader.command;
  CompileRequest request{.unit = reader.job.unit,
                         .code = reader.job.groups.empty() ? GpuCode() : reader.job.groups.front().code,
                         .overlays = overlays,
                         .deadline = session_.execution.compile_deadline};
  std::vector<std::string> warnings;
  if (command.kind == request.unit.toolchain.kind) {
    warnings = warning_options(command.kind, command.arguments, command.directory);
  }
  if (request.unit.language == Language::cuda && command.kind == CompilerKind::nvcc) {
    llvm::append_range(warnings, warning_options(command.kind, plan_.selection.extra_flags, real_path(".")));
  }
  const HostBuild after = build_for_host(request, warnings);
  if (after.failure.empty() && after.warnings == 0) return {};
  // Staged alike, since staging can change which headers count as the system's, and so what is warned of.
  for (Overlay& overlay : request.overlays) overlay.text = read_file(overlay.file);
  const HostBuild before = build_for_host(request, warnings);
  const std::string name = display_path(command.file);
  if (!before.failure.empty()) return fmt::format("it cannot be tried on '{}', which does not build here", name);
  if (!after.failure.empty()) return fmt::format("'{}' would no longer build", name);
  return after.warnings > before.warnings ? fmt::format("the compiler would warn of it in '{}'", name) : "";
}

std::string Readers::try_on(Reader& reader, const std::vector<const Fix*>& fixes, const Files& files,
                            const std::vector<Edit>& chosen) {
  prepare(reader);
  std::vector<Edit> seen;
  for (const Fix* fix : fixes) llvm::append_range(seen, fix->edits);
  // Leaving out the files that it does not read lets the cache serve the trials that were made before.
  llvm::copy_if(chosen, std::back_inserter(seen), [&](const Edit& edit) {
    return files.contains(edit.where.file) || reader.files.contains(edit.where.file);
  });
  const auto overlays = edited_files(seen);
  if (!overlays) return "a file changed meanwhile";
  if (!reader.report) return obstacle_in_build(reader, *overlays);
  std::string obstacle = obstacle_in(reader, fixes, *overlays);
  if (obstacle.empty() && llvm::set_intersects(files, reader.files)) obstacle = obstacle_in_build(reader, *overlays);
  return obstacle;
}

std::string Readers::obstacle_to(const std::vector<const Fix*>& fixes, const std::vector<Edit>& chosen) {
  Files files;
  for (const Fix* fix : fixes) {
    for (const Edit& edit : fix->edits) files.insert(edit.where.file);
  }
  const std::vector<Reader*> affected = affected_by(files);
  std::vector<Job> jobs;
  jobs.reserve(affected.size());
  for (const Reader* reader : affected) jobs.push_back(reader->job);

  // The obstacle of the earliest unit is named, whichever thread ends first.
  std::mutex mutex;
  std::map<std::size_t, std::string> obstacles;
  const auto is_needless = [&](std::size_t index) {
    const std::scoped_lock lock(mutex);
    return !obstacles.empty() && obstacles.begin()->first < index;
  };
  for_each_job(jobs, session_.execution, progress_, [&](std::size_t index) {
    if (is_needless(index)) return;
    std::string obstacle;
    try {
      obstacle = try_on(*affected[index], fixes, files, chosen);
    } catch (const std::exception& error) {
      obstacle = fmt::format("it cannot be tried on '{}': {}", display_path(jobs[index].unit.file), error.what());
    }
    const std::scoped_lock lock(mutex);
    if (!obstacle.empty()) obstacles[index] = std::move(obstacle);
  });
  return obstacles.empty() ? "" : obstacles.begin()->second;
}

}  // namespace kernlint
