#include "engine/judgement/tabulate.h"

#include <iterator>
#include <utility>

#include "hardware/best_occupancy.h"

namespace kernlint {
namespace {

GpuRow gpu_row(const Target& target) {
  const Gpu& gpu = target.gpu;
  return {.id = gpu.id,
          .name = gpu.name,
          .major = gpu.architecture.major,
          .minor = gpu.architecture.minor,
          .sm_count = gpu.sm_count,
          .origin = target.origin,
          .compiled_for = target.compiled_for,
          .approximate = target.approximate,
          .watchdog_seconds = target.watchdog_seconds};
}

void add_figures(KernelRow& row, const CompiledKernel& compiled, const Gpu& gpu) {
  if (!compiled.architecture.empty()) row.architecture = compiled.architecture;
  row.final_figures = compiled.final_figures;
  row.registers = compiled.resources.registers;
  row.shared_bytes = compiled.resources.static_shared_bytes;
  row.stack_bytes = compiled.stack_bytes;
  if (!compiled.from_profile && !compiled.spills_unknown) {
    row.spill_store_bytes = compiled.spill_store_bytes;
    row.spill_load_bytes = compiled.spill_load_bytes;
  }
  if (!compiled.from_profile) row.barriers = compiled.resources.barriers;
  if (const auto cluster = compiled.declared_cluster()) {
    std::ranges::copy(*cluster, row.cluster.begin());
  }
  row.max_threads = compiled.max_threads;
  row.best_occupancy[gpu.id] = best_occupancy_of(gpu.architecture, compiled);
}

KernelRow kernel_row(const Kernel& kernel, const Target& target) {
  KernelRow row{.name = kernel.name,
                .symbol = kernel.symbol(),
                .identity = kernel.identity(),
                .where = kernel.where,
                .architecture = target.compiled_for.empty() ? target.gpu.architecture.name() : target.compiled_for,
                .devices = {target.gpu.id},
                .in_library = kernel.in_library,
                .has_source = kernel.source.has_value(),
                .frame = kernel.frame.parts,
                .gpu_time_share = kernel.gpu_time_share};
  if (kernel.source) row.code = kernel.source->code;
  if (kernel.compiled) add_figures(row, *kernel.compiled, target.gpu);
  for (const LocalVariable& variable : kernel.frame.variables) {
    row.local_variables.push_back({variable.name, variable.where, variable.bytes, variable.cause});
  }
  return row;
}

Shape shape_of(const Dimensions& dimensions) {
  return {dimensions[0].constant, dimensions[1].constant, dimensions[2].constant};
}

MeasurementRow measurement_row(const Measurement& measured) {
  const bool ran_untimed = !measured.mean_seconds && measured.count > measured.failed;
  return {.device = measured.gpu.id,
          .count = measured.count,
          .failed = measured.failed,
          .mean_seconds = measured.mean_seconds,
          .max_seconds = measured.max_seconds,
          .achieved_occupancy = measured.achieved_occupancy,
          .gpu_time_share = ran_untimed ? std::nullopt : std::optional(measured.gpu_time_share),
          .timed_out = measured.timed_out,
          .error = measured.error,
          .local_load_bytes = measured.local_load_bytes,
          .local_store_bytes = measured.local_store_bytes,
          .shapes = measured.shapes,
          .ambiguous = measured.ambiguous};
}

LaunchRow launch_row(const Launch& launch, const Target& target, const Kernel* kernel) {
  const LaunchFacts& launch_facts = launch.facts;
  LaunchRow row{.kernel = launch_facts.kernel_name,
                .where = launch_facts.where,
                .device = target.gpu.id,
                .in_library = launch_facts.in_library,
                .certain = launch_facts.certain,
                .grid = shape_of(launch_facts.grid),
                .block = shape_of(launch_facts.block),
                .dynamic_shared_bytes = launch_facts.dynamic_shared_bytes.constant,
                .occupancy = launch.occupancy,
                .seconds = launch.time,
                .safety = launch.safety.coverage,
                .cluster = shape_of(launch_facts.cluster.value_or(Dimensions())),
                .most_threads = launch.most_threads,
                .occupancy_at_most_threads = launch.occupancy_at_most_threads,
                .follows_unseen = launch.follows_unseen,
                .memory = launch.memory};
  for (const InputName& input : launch.inputs) row.inputs.push_back(input.name);
  if (kernel != nullptr) {
    row.kernel = kernel->name;
    row.identity = kernel->identity();
    row.kernel_file = kernel->where.file;
  }
  for (Growth& growth : row.seconds.growth) growth.samples.clear();  // they are many, and only rules read them
  if (launch.measured) row.measured = measurement_row(*launch.measured);
  return row;
}

template <class Row>
void move_to_end(std::vector<Row>& rows, std::vector<Row>& more) {
  if (rows.capacity() == 0) return rows.swap(more);
  rows.insert(rows.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace

void tabulate(const UnitFacts& facts, Report& report) {
  report.gpus.push_back(gpu_row(facts.target));
  for (const SourceFunction& function : facts.source.functions) {
    report.functions.push_back(
        {function.name, function.where, function.first_line, function.last_line, function.space});
  }
  for (const Kernel& kernel : facts.kernels) report.kernels.push_back(kernel_row(kernel, facts.target));
  for (const Launch& launch : facts.launches) {
    const Kernel* kernel = facts.kernel_of(launch);
    report.launches.push_back(launch_row(launch, facts.target, kernel));
  }
}

void append(Report& report, Report part) {
  move_to_end(report.files, part.files);
  move_to_end(report.binaries, part.binaries);
  move_to_end(report.gpus, part.gpus);
  move_to_end(report.functions, part.functions);
  move_to_end(report.kernels, part.kernels);
  move_to_end(report.launches, part.launches);
  move_to_end(report.findings, part.findings);
  move_to_end(report.suppressed, part.suppressed);
  move_to_end(report.remarks, part.remarks);
  for (auto& [file, lines] : part.quoted_lines) report.quoted_lines[file].merge(lines);
}

}  // namespace kernlint
