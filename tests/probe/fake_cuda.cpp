#include "tests/probe/fake_cuda.h"

#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

namespace {

enum Function : std::uint32_t {
  launch_kernel = 1,
  synchronize,
  allocate_memory,
  free_memory,
  graph_launch,
  launch_configured
};
constexpr std::array function_names{"invalid",      "cuLaunchKernel",     "cuCtxSynchronize", "cuMemAlloc_v2",
                                    "cuMemFree_v2", "cuGraphLaunch_ptsz", "cuLaunchKernelEx"};

using Record = CUpti_ActivityKernel9;

struct State {
  CUpti_CallbackFunc subscriber = nullptr;
  std::array<bool, function_names.size()> enabled{};
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::atomic<std::uint32_t> calls{0};
  std::atomic<int> fault{0};
  std::mutex mutex;
  std::vector<Record> finished;
};

// Never destroyed, since the probe's exit handler still calls in.
State& state() {
  static auto* kept = new State;
  return *kept;
}

bool fails_at(std::string_view step) {
  const char* chosen = std::getenv("FAKE_CUDA_FAILS");
  return chosen != nullptr && step == chosen;
}

// Wraps `work`, which is given the call's correlation id, in the two callbacks.
int call(Function function, const void* parameters, const char* symbol, const auto& work) {
  int result = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = parameters,
                          .functionReturnValue = &result,
                          .symbolName = symbol,
                          .contextUid = 1,
                          .correlationId = ++state().calls};
  if (state().enabled[function]) state().subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, function, &data);
  result = work(data.correlationId);
  data.callbackSite = CUPTI_API_EXIT;
  if (state().enabled[function]) state().subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, function, &data);
  return result;
}

void finish_kernel(std::uint32_t id, const char* symbol, std::uint64_t nanoseconds, std::uint64_t node = 0) {
  if (state().request == nullptr) return;
  const std::lock_guard lock(state().mutex);
  state().finished.push_back({.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                              .registersPerThread = 16,
                              .start = 1,
                              .end = 1 + nanoseconds,
                              .gridX = 1,
                              .gridY = 1,
                              .gridZ = 1,
                              .blockX = 32,
                              .blockY = 1,
                              .blockZ = 1,
                              .correlationId = id,
                              .name = symbol,
                              .graphNodeId = node});
}

int call_launch(const char* symbol, unsigned blocks, unsigned threads, const auto& work) {
  const cuLaunchKernel_params parameters{
      reinterpret_cast<CUfunction>(const_cast<char*>(symbol)), blocks, 1, 1, threads, 1, 1};
  return call(launch_kernel, &parameters, symbol, work);
}

}  // namespace

void fake_cuda::start() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path == nullptr) return;
  reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
}

int fake_cuda::launch(const char* symbol, unsigned blocks, unsigned threads, std::uint64_t nanoseconds) {
  return call_launch(symbol, blocks, threads, [&](std::uint32_t id) -> int {
    if (state().fault != 0) return state().fault;
    if (threads > 1024) return CUDA_ERROR_INVALID_VALUE;
    finish_kernel(id, symbol, nanoseconds);
    return CUDA_SUCCESS;
  });
}

void fake_cuda::launch_clusters(const char* symbol, unsigned blocks, unsigned blocks_in_cluster) {
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {blocks_in_cluster, 1, 1};
  const CUlaunchConfig config{blocks, 1, 1, 32, 1, 1, 0, nullptr, &cluster, 1};
  const cuLaunchKernelEx_params parameters{&config, reinterpret_cast<CUfunction>(const_cast<char*>(symbol))};
  call(launch_configured, &parameters, symbol, [&](std::uint32_t id) {
    finish_kernel(id, symbol, 1000);
    return 0;
  });
}

void fake_cuda::launch_fatal(const char* symbol, int error) {
  call_launch(symbol, 1, 32, [](std::uint32_t) { return 0; });
  state().fault = error;
}

int fake_cuda::wait() {
  return call(synchronize, nullptr, nullptr, [](std::uint32_t) { return state().fault.load(); });
}

std::uint64_t fake_cuda::allocate(std::size_t bytes) {
  CUdeviceptr address = 0;
  const cuMemAlloc_v2_params parameters{&address, bytes};
  call(allocate_memory, &parameters, nullptr, [&](std::uint32_t id) {
    address = id;
    return bytes > (1U << 30) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
  return address;
}

void fake_cuda::release(std::uint64_t address) {
  const cuMemFree_v2_params parameters{address};
  call(free_memory, &parameters, nullptr, [](std::uint32_t) { return 0; });
}

std::uint64_t fake_cuda::capture(const char* symbol) {
  static std::array<std::uint64_t, 2> ids{7, 8};  // the node, and its clone in the executable graph
  CUpti_GraphData graph{.node = reinterpret_cast<CUgraphNode>(ids.data())};
  const CUpti_ResourceData data{.resourceDescriptor = &graph};
  call_launch(symbol, 1, 32, [&](std::uint32_t) {
    state().subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &data);
    return 0;
  });
  graph.originalNode = std::exchange(graph.node, reinterpret_cast<CUgraphNode>(&ids[1]));
  state().subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &data);
  return ids[1];
}

void fake_cuda::launch_graph(std::uint64_t graph, const char* symbol) {
  call(graph_launch, nullptr, nullptr, [&](std::uint32_t id) {
    finish_kernel(id, symbol, 1000, graph);
    return 0;
  });
}

extern "C" {

CUresult cuInit(unsigned /*flags*/) { return fails_at("cuInit") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return *version = 13000, CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) { return *device = 0, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice) { return *bytes = 1U << 30, CUDA_SUCCESS; }
CUresult cuFuncGetAttribute(int*, CUfunction_attribute, CUfunction) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuEventCreate(CUevent* event, unsigned) { return *event = reinterpret_cast<CUevent>(&state()), CUDA_SUCCESS; }
CUresult cuCtxRecordEvent(CUcontext, CUevent) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent) { return CUDA_SUCCESS; }

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel, CUdevice) {
  *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "NVIDIA GeForce RTX 4090", static_cast<std::size_t>(size));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  *value = 0;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = 8;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = 9;
  if (which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *value = 128;
  if (which == CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) *value = 1;
  return CUDA_SUCCESS;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) { return *version = 130001, CUPTI_SUCCESS; }
CUptiResult cuptiGetResultString(CUptiResult, const char** name) { return *name = "an error", CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiProfilerInitialize(void*) { return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (fails_at("cuptiSubscribe")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state().subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= function_names.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = function_names[id];
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) state().enabled.at(id) = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(std::uint32_t* enabled, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                  CUpti_CallbackId) {
  *enabled = fails_at("finalized") ? 0 : 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = *reinterpret_cast<std::uint64_t*>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state().request = request;
  state().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  *dropped = fails_at("records") ? 1 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled, CUpti_Activity** record) {
  std::uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  if (next >= buffer + filled) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flag*/) {
  std::unique_lock lock(state().mutex);
  const std::vector<Record> records = std::exchange(state().finished, {});
  lock.unlock();
  for (std::size_t done = 0; done < records.size();) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t most = 0;
    state().request(&buffer, &size, &most);
    const std::size_t count = std::min(size / sizeof(Record), records.size() - done);
    std::memcpy(buffer, &records[done], count * sizeof(Record));
    state().complete(nullptr, 0, buffer, size, count * sizeof(Record));
    done += count;
  }
  return CUPTI_SUCCESS;
}

}  // extern "C"
