#include "cupti_probe/probe/calls.h"

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <stdexcept>

namespace kernlint::probe {
namespace {

constexpr std::uint32_t most_callbacks = 2048;

using Handler = void (*)(const Call&);

// Of the driver and of the runtime. They have no destructors, and neither has the thread's pointer.
std::array<std::array<Handler, most_callbacks>, 2> subscriptions;
thread_local ThreadState* own_state = nullptr;
pthread_key_t state_key;

void free_thread_state(void* state) {
  own_state = nullptr;
  delete static_cast<ThreadState*>(state);
}

ThreadState& thread_state() {
  if (own_state == nullptr) {
    own_state = new ThreadState;
    pthread_setspecific(state_key, own_state);
  }
  return *own_state;
}

// The probe's own CUDA calls must not be taken for the program's.
class InsideProbe {
 public:
  explicit InsideProbe(ThreadState& thread) : thread_(thread) { thread_.inside_probe = true; }
  ~InsideProbe() { thread_.inside_probe = false; }
  InsideProbe(const InsideProbe&) = delete;
  InsideProbe& operator=(const InsideProbe&) = delete;

 private:
  ThreadState& thread_;
};

recording::Device describe_device(const Driver& driver, CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) -> Number {
    int value = 0;
    return driver.cuDeviceGetAttribute(&value, which, device) == CUDA_SUCCESS ? std::max(value, 0) : 0;
  };
  std::array<char, 256> name{};
  driver.cuDeviceGetName(name.data(), name.size() - 1, device);
  std::size_t bytes = 0;
  driver.cuDeviceTotalMem_v2(&bytes, device);
  return {.name = name.data(),
          .major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .sms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .memory_bytes = static_cast<Number>(bytes),
          .memory_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
          .bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
          .l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT),
          .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED)};
}

void describe_devices(Session& session) {
  int count = 0;
  session.driver.cuDeviceGetCount(&count);
  for (int device = 0; device < count; ++device) session.tally.put(device, describe_device(session.driver, device));
}

std::uint64_t node_id(const Session& session, CUgraphNode node) {
  std::uint64_t id = 0;
  return node != nullptr && session.cupti.cuptiGetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

void on_resource(Session& session, ThreadState& thread, CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* graph = static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && graph != nullptr) {
    thread.captured = true;
    if (const auto node = node_id(session, graph->node)) {
      session.times.add_graph_node(node, thread.stacks.identify(session.tally));
    }
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && graph != nullptr) {
    session.times.clone_graph_node(node_id(session, graph->node), node_id(session, graph->originalNode));
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    ++session.module_unloads;
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    ++session.module_unloads;
    session.broken_devices = 0;
    session.memory.release_context(data.context);
    if (session.counters) session.counters->forget(data.context);
  }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  guarded([&](Session& session) {
    ThreadState& thread = thread_state();
    if (thread.inside_probe || data == nullptr) return;
    const InsideProbe inside(thread);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(session, thread, id, *static_cast<const CUpti_ResourceData*>(data));
    } else if ((domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) && id < most_callbacks) {
      const Handler wanted = subscriptions[domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 1 : 0][id];
      if (wanted == nullptr) return;
      wanted({session, thread, *static_cast<const CUpti_CallbackData*>(data)});
    }
  });
}

Handler handler_for(std::string_view name, bool runtime) {
  if (runtime) name = name.substr(0, name.rfind("_v"));
  if (name.ends_with("_ptsz") || name.ends_with("_ptds")) name.remove_suffix(std::string_view("_ptsz").size());
  for (const auto handlers : {launch_handlers(), memory_handlers(), wait_handlers()}) {
    const auto found = std::ranges::find(handlers, name, &CallHandler::function);
    if (found != handlers.end()) return found->handle;
  }
  return nullptr;
}

}  // namespace

Number Call::device() const {
  if (data.contextUid != thread.context_id || data.contextUid == 0) {
    CUdevice device = 0;
    if (session.driver.cuCtxGetDevice(&device) != CUDA_SUCCESS) return thread.device;
    std::call_once(session.devices_described, describe_devices, session);
    thread.context_id = data.contextUid;
    thread.device = device;
  }
  return thread.device;
}

bool is_still_subscribed(const Session& session) {
  std::uint32_t enabled = 0;
  return session.cupti.cuptiGetCallbackState(&enabled, session.subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                             CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) == CUPTI_SUCCESS &&
         enabled != 0;
}

void subscribe_to_calls(Session& session) {
  const Cupti& cupti = session.cupti;
  if (pthread_key_create(&state_key, free_thread_state) != 0) throw std::runtime_error("no thread-local key is left");
  CUpti_SubscriberHandle& subscriber = session.subscriber;
  cupti.check(cupti.cuptiSubscribe(&subscriber, on_callback, nullptr), "cuptiSubscribe");
  for (const bool runtime : {false, true}) {
    const CUpti_CallbackDomain domain = runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    for (std::uint32_t id = 1; id < most_callbacks; ++id) {
      const char* name = nullptr;
      if (cupti.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      const Handler wanted = subscriptions[runtime ? 1 : 0][id] = handler_for(name, runtime);
      if (wanted != nullptr) cupti.check(cupti.cuptiEnableCallback(1, subscriber, domain, id), name);
    }
  }
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    cupti.check(cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id), "cuptiEnableCallback");
  }
}

}  // namespace kernlint::probe
