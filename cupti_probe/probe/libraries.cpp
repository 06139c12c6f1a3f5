#include "cupti_probe/probe/libraries.h"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <vector>

namespace kernlint::probe {
namespace {

constexpr int oldest_major = 12;
constexpr int newest_major = std::max(13, CUDA_VERSION / 1000);

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The folders where toolkits, conda and pip put CUPTI, as glob patterns.
std::vector<std::string> likely_folders() {
  std::vector<std::string> folders;
  for (const std::string& root :
       {variable("CUDA_HOME"), variable("CUDA_PATH"), variable("CONDA_PREFIX"), variable("VIRTUAL_ENV"),
        std::string(KERNLINT_CUPTI_HINT), std::string("/usr/local/cuda*"), std::string("/opt/cuda*")}) {
    if (root.empty()) continue;
    for (const char* below :
         {"/lib64/", "/lib/", "/extras/CUPTI/lib64/", "/targets/*/lib/", "/lib/python3*/site-packages/nvidia/*/lib/"}) {
      folders.push_back(root + below);
    }
  }
  return folders;
}

void* load_first_match(const std::string& pattern) {
  glob_t matches{};
  void* handle = nullptr;
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) {
      if (handle == nullptr) handle = dlopen(path, RTLD_LAZY);
    }
  }
  globfree(&matches);
  return handle;
}

std::string remedy(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return "; another profiler or debugger has subscribed to CUPTI, which allows only one";
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "; run as root or with CAP_SYS_ADMIN, or load the nvidia module with "
             "NVreg_RestrictProfilingToAdminUsers=0 (under WSL, allow GPU performance counters in the NVIDIA Control "
             "Panel)";
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "; another program, such as DCGM, is using the counters";
    default:
      return "";
  }
}

}  // namespace

void* Library::require(const char* name) const {
  void* function = dlsym(handle, name);
  if (function == nullptr) throw std::runtime_error(std::string("this CUDA is too old: it lacks ") + name);
  return function;
}

Library find_driver() {
  void* handle = dlopen("libcuda.so.1", RTLD_LAZY);
  if (handle == nullptr) throw std::runtime_error("the CUDA driver (libcuda.so.1) was not found");
  return {handle};
}

int Driver::version() const {
  int number = 0;
  cuDriverGetVersion(&number);
  return number;
}

Library find_cupti(int driver_version) {
  if (const std::string named = variable("KERNLINT_CUPTI"); !named.empty()) {
    if (void* handle = dlopen(named.c_str(), RTLD_LAZY)) return {handle};
    throw std::runtime_error("KERNLINT_CUPTI names '" + named + "', which cannot be loaded");
  }
  // A CUPTI works with the driver of its own major version, and with later ones.
  std::vector<std::string> names;
  const int usable = driver_version > 0 ? std::clamp(driver_version / 1000, oldest_major, newest_major) : newest_major;
  for (int major = usable; major >= oldest_major; --major) names.push_back("libcupti.so." + std::to_string(major));
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return {handle};
  }
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY)) return {handle};
    for (const std::string& folder : likely_folders()) {
      if (void* handle = load_first_match(folder + name)) return {handle};
    }
  }
  throw std::runtime_error(names.front() +
                           " is not on the library path, nor in CUDA_HOME or /usr/local/cuda; install CUPTI, or "
                           "set KERNLINT_CUPTI to its file");
}

void Cupti::check(CUptiResult result, const char* step) const {
  if (result == CUPTI_SUCCESS) return;
  const char* name = "an unknown error";
  cuptiGetResultString(result, &name);
  throw std::runtime_error(std::string(step) + " gave " + name + remedy(result));
}

}  // namespace kernlint::probe
