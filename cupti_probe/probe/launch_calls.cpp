#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

#include "cupti_probe/probe/calls.h"

namespace kernlint::probe {
namespace {

struct Request {
  const void* function = nullptr;
  LaunchKey key;  // its shape
};

std::string_view symbol_of(const Call& call) { return call.data.symbolName != nullptr ? call.data.symbolName : ""; }

// cuLaunchKernel and cuLaunchCooperativeKernel begin alike.
Request driver_request(const Call& call) {
  const auto& given = call.parameters<cuLaunchCooperativeKernel_params>();
  return {given.f,
          {.grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
           .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
           .dynamic_shared = given.sharedMemBytes}};
}

LaunchKey with_attributes(LaunchKey key, const CUlaunchAttribute* attributes, unsigned count) {
  for (const CUlaunchAttribute& attribute : std::span(attributes, attributes != nullptr ? count : 0)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) key.cooperative = attribute.value.cooperative != 0 ? 1 : 0;
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    key.cluster = {attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z};
  }
  return key;
}

Request configured_driver_request(const Call& call) {
  const auto& given = call.parameters<cuLaunchKernelEx_params>();
  if (given.config == nullptr) return {given.f};
  const CUlaunchConfig& config = *given.config;
  const LaunchKey shape{.grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                        .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                        .dynamic_shared = config.sharedMemBytes};
  return {given.f, with_attributes(shape, config.attrs, config.numAttrs)};
}

LaunchKey runtime_shape(dim3 grid, dim3 block, std::size_t shared) {
  return {.grid = {grid.x, grid.y, grid.z},
          .block = {block.x, block.y, block.z},
          .dynamic_shared = static_cast<Number>(std::min<std::size_t>(shared, std::numeric_limits<Number>::max()))};
}

Request runtime_request(const Call& call) {
  const auto& given = call.parameters<cudaLaunchKernel_v7000_params>();
  return {given.func, runtime_shape(given.gridDim, given.blockDim, given.sharedMem)};
}

Request configured_runtime_request(const Call& call) {
  const auto& given = call.parameters<cudaLaunchKernelExC_v11060_params>();
  if (given.config == nullptr) return {given.func};
  const cudaLaunchConfig_t& config = *given.config;
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute) &&
                offsetof(cudaLaunchAttribute, val) == offsetof(CUlaunchAttribute, value) &&
                int{cudaLaunchAttributeCooperative} == CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
                int{cudaLaunchAttributeClusterDimension} == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  return {given.func, with_attributes(runtime_shape(config.gridDim, config.blockDim, config.dynamicSmemBytes),
                                      reinterpret_cast<const CUlaunchAttribute*>(config.attrs), config.numAttrs)};
}

template <Request (*Read)(const Call&)>
Request cooperative(const Call& call) {
  Request request = Read(call);
  request.key.cooperative = 1;
  return request;
}

// The usual launch takes no lock and hashes no name.
Row& row_of(const Call& call, const Request& request) {
  LaunchKey key = request.key;
  key.stack = call.stack();
  key.device = call.device();
  const std::uint32_t unloads = call.session.module_unloads.load(std::memory_order_relaxed);
  const std::size_t mixed = reinterpret_cast<std::uintptr_t>(request.function) +
                            static_cast<std::size_t>(key.stack * 8191 + key.grid[0] * 31 + key.grid[1] + key.block[0]);
  ThreadState::CachedRow& cached = call.thread.rows[(mixed * 0x9e3779b97f4a7c15 >> 32) % call.thread.rows.size()];
  if (cached.row == nullptr || cached.function != request.function || cached.module_unloads != unloads ||
      cached.key != key) {
    LaunchKey named = key;
    named.kernel = call.session.tally.kernel_id(symbol_of(call));
    cached = {request.function, unloads, key, &call.session.tally.row_for(named)};
  }
  return *cached.row;
}

// The runtime hands the driver a CUkernel in place of a CUfunction.
Number attribute_of(const Call& call, const void* handle, CUfunction_attribute which) {
  const Driver& driver = call.session.driver;
  void* function = const_cast<void*>(handle);
  int value = 0;
  if (driver.cuFuncGetAttribute(&value, which, static_cast<CUfunction>(function)) != CUDA_SUCCESS) {
    driver.cuKernelGetAttribute(&value, which, static_cast<CUkernel>(function), static_cast<int>(call.device()));
  }
  return std::max(value, 0);
}

// No activity record describes a kernel that never ran.
recording::Launch refused_resources(const Call& call, const void* function) {
  return {.registers = attribute_of(call, function, CU_FUNC_ATTRIBUTE_NUM_REGS),
          .static_shared = attribute_of(call, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .local = attribute_of(call, function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .max_threads = attribute_of(call, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .max_dynamic_shared = attribute_of(call, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)};
}

bool blames_configuration(Number error) {
  return error == CUDA_ERROR_INVALID_VALUE || error == cudaErrorInvalidConfiguration ||
         error == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || error == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
}

void count_failure(const Call& call, LaunchKey key, const void* function) {
  check_for_fault(call);
  key.error = call.error();
  Row& row = call.session.tally.row_for(key);
  if (row.count++ > 0) return;
  if (function != nullptr && blames_configuration(key.error)) {
    const recording::Launch known = refused_resources(call, function);
    call.session.tally.update(row, [&](recording::Launch& figures) {
      figures.registers = known.registers;
      figures.static_shared = known.static_shared;
      figures.local = known.local;
      figures.max_threads = known.max_threads;
      figures.max_dynamic_shared = known.max_dynamic_shared;
    });
  }
  call.session.tally.note_news();
  call.session.publisher.write_news();
}

void enter_launch(const Call& call, const Request& request) {
  ThreadState& thread = call.thread;
  thread.captured = false;
  thread.row = &row_of(call, request);
  call.session.times.expect(call.data.correlationId, *thread.row);
  if (Counters* counters = call.session.counters.get()) {
    Row* wanted = call.session.publisher.finished() ? nullptr : thread.row;
    thread.measured = counters->before_call(call.data.context, wanted, symbol_of(call));
  }
}

void count_success(Publisher& publisher, Row& row) {
  if (row.count.fetch_add(1, std::memory_order_relaxed) == 0) {
    publisher.after_new_launch_site();
  } else if (publisher.finished()) {
    publisher.write_now();
  }
}

// The row may be a folded one, but a refusal is worth its shape.
void note_refusal(const Call& call, const Request& request, const LaunchKey& site) {
  ThreadState& thread = call.thread;
  thread.refused = request.key;
  thread.refused->kernel = site.kernel;
  thread.refused->stack = site.stack;
  thread.refused->device = site.device;
  thread.refused_function = request.function;
  if (!thread.in_runtime) count_failure(call, *thread.refused, thread.refused_function);
}

template <Request (*Read)(const Call&)>
void on_driver_launch(const Call& call) {
  Session& session = call.session;
  ThreadState& thread = call.thread;
  if (call.entering()) return enter_launch(call, Read(call));
  Row* row = std::exchange(thread.row, nullptr);
  if (row == nullptr) return;
  const bool accepted = call.error() == 0;
  if (session.counters) session.counters->after_call(std::exchange(thread.measured, false), accepted);
  if (accepted && row->count.load(std::memory_order_relaxed) == 0 &&
      !session.tally.knows_local_bytes(row->figures.key)) {
    session.tally.set_local_bytes(*row, attribute_of(call, Read(call).function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
  }
  if (accepted && !thread.captured) {
    if (session.launches_block) session.times.note_idle(call.device(), call.data.correlationId + 1);
    count_success(session.publisher, *row);
  } else if (session.launches_block && check_for_fault(call)) {
    thread.in_runtime = false;  // it ran, so the runtime has no refusal to tell of
    count_success(session.publisher, *row);
  } else {
    session.times.withdraw(call.data.correlationId);
    if (!accepted) note_refusal(call, Read(call), row->figures.key);
  }
}

// The runtime refuses some launches by itself, and renames some of the driver's errors.
template <Request (*Read)(const Call&)>
void on_runtime_launch(const Call& call) {
  ThreadState& thread = call.thread;
  const bool awaited = std::exchange(thread.in_runtime, call.entering());
  if (call.entering()) thread.refused.reset();
  if (call.entering() || !awaited || call.error() == 0) return;
  if (thread.refused) return count_failure(call, *thread.refused, thread.refused_function);
  LaunchKey key = call.data.functionParams != nullptr ? Read(call).key : LaunchKey{.folded = 1};
  key.kernel = call.session.tally.kernel_id(symbol_of(call));
  key.stack = call.stack();
  key.device = call.device();
  count_failure(call, key, nullptr);
}

void on_graph_launch(const Call& call) {
  if (call.entering()) {
    call.session.times.expect_graph(call.data.correlationId, call.stack());
    if (call.session.counters) call.session.counters->before_call(call.data.context);
    return;
  }
  if (call.session.counters) call.session.counters->after_call(false, call.error() == 0);
  const Number device = call.device();
  if (call.error() == 0) return call.session.publisher.after_graph_launch();
  call.session.times.withdraw(call.data.correlationId);
  count_failure(call, {.stack = call.stack(), .device = device, .graph = 1, .folded = 1}, nullptr);
}

void on_begin_capture(const Call& call) {
  Counters* counters = call.session.counters.get();
  if (counters == nullptr) return;
  if (call.entering()) {
    counters->before_call(call.data.context);
    return;
  }
  if (call.error() == 0) counters->note_capture(true);
  counters->after_call(false, call.error() == 0);
}

void on_end_capture(const Call& call) {
  if (call.entering() || !call.session.counters) return;
  if (call.error() == 0 || call.error() == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
    call.session.counters->note_capture(false);
}

constexpr auto handlers = std::to_array<CallHandler>({
    {"cuLaunchKernel", on_driver_launch<driver_request>},
    {"cuLaunchCooperativeKernel", on_driver_launch<cooperative<driver_request>>},
    {"cuLaunchKernelEx", on_driver_launch<configured_driver_request>},
    {"cudaLaunchKernel", on_runtime_launch<runtime_request>},
    {"__cudaLaunchKernel", on_runtime_launch<runtime_request>},
    {"cudaLaunchCooperativeKernel", on_runtime_launch<cooperative<runtime_request>>},
    {"cudaLaunchKernelExC", on_runtime_launch<configured_runtime_request>},
    {"cuGraphLaunch", on_graph_launch},
    {"cuStreamBeginCapture", on_begin_capture},
    {"cuStreamBeginCapture_v2", on_begin_capture},
    {"cuStreamBeginCaptureToGraph", on_begin_capture},
    {"cuStreamEndCapture", on_end_capture},
});

}  // namespace

std::span<const CallHandler> launch_handlers() { return handlers; }

}  // namespace kernlint::probe
