#pragma once

#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

// Declares a member that points to the function of the same name in `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator
#define KERNLINT_IMPORT(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.require(#name))

namespace kernlint::probe {

// A shared library that stays loaded.
struct Library {
  void* handle = nullptr;

  // Throws std::runtime_error.
  [[nodiscard]] void* require(const char* name) const;
};

// The driver that loaded the probe. Throws std::runtime_error.
Library find_driver();

struct Driver {
  Library library = find_driver();
  KERNLINT_IMPORT(cuDriverGetVersion);
  KERNLINT_IMPORT(cuCtxGetDevice);
  KERNLINT_IMPORT(cuDeviceGetCount);
  KERNLINT_IMPORT(cuDeviceGetName);
  KERNLINT_IMPORT(cuDeviceGetAttribute);
  KERNLINT_IMPORT(cuDeviceTotalMem_v2);
  KERNLINT_IMPORT(cuFuncGetAttribute);
  KERNLINT_IMPORT(cuKernelGetAttribute);

  [[nodiscard]] int version() const;
};

// Takes the program's own CUPTI where it has loaded one. Throws std::runtime_error, which says where it looked.
Library find_cupti(int driver_version);

// The part of CUPTI that is the same in CUDA 12 and 13, so that one build of the probe serves both.
struct Cupti {
  Library library;
  KERNLINT_IMPORT(cuptiGetVersion);
  KERNLINT_IMPORT(cuptiGetResultString);
  KERNLINT_IMPORT(cuptiSubscribe);
  KERNLINT_IMPORT(cuptiEnableCallback);
  KERNLINT_IMPORT(cuptiGetCallbackName);
  KERNLINT_IMPORT(cuptiGetCallbackState);
  KERNLINT_IMPORT(cuptiGetGraphNodeId);
  KERNLINT_IMPORT(cuptiActivityEnable);
  KERNLINT_IMPORT(cuptiActivityRegisterCallbacks);
  KERNLINT_IMPORT(cuptiActivityGetNextRecord);
  KERNLINT_IMPORT(cuptiActivityGetNumDroppedRecords);
  KERNLINT_IMPORT(cuptiActivityFlushAll);

  // Throws std::runtime_error, which names the step and, where it is known, the remedy.
  void check(CUptiResult result, const char* step) const;
};

}  // namespace kernlint::probe
