// What nvcc declares and Clang's own CUDA headers do not. Read after those, by clangd and clang-tidy.
#pragma clang system_header

#include <math.h>

#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
#endif

#undef __managed__
#define __managed__ __attribute__((device, annotate("managed")))

#define KERNLINT_HOST_MIN_MAX(Result, First, Second)                                             \
  inline Result min(First a, Second b) { return Result(a) < Result(b) ? Result(a) : Result(b); } \
  inline Result max(First a, Second b) { return Result(a) > Result(b) ? Result(a) : Result(b); }
#define KERNLINT_HOST_MIN_MAX_PAIR(Common, Other) \
  KERNLINT_HOST_MIN_MAX(Common, Common, Common)   \
  KERNLINT_HOST_MIN_MAX(Common, Common, Other)    \
  KERNLINT_HOST_MIN_MAX(Common, Other, Common)    \
  KERNLINT_HOST_MIN_MAX(Other, Other, Other)
KERNLINT_HOST_MIN_MAX_PAIR(unsigned, int)
KERNLINT_HOST_MIN_MAX_PAIR(unsigned long, long)
KERNLINT_HOST_MIN_MAX_PAIR(unsigned long long, long long)
KERNLINT_HOST_MIN_MAX_PAIR(double, float)
#undef KERNLINT_HOST_MIN_MAX_PAIR
#undef KERNLINT_HOST_MIN_MAX

// Loads and stores with a cache hint. Where Clang has an overload for the type, that one is chosen.
#define KERNLINT_HINTED_LOAD(name) \
  template <class T>               \
  __device__ T name(const T* address);
#define KERNLINT_HINTED_STORE(name)   \
  template <class T, class Value = T> \
  __device__ void name(T* address, Value value);
KERNLINT_HINTED_LOAD(__ldca)
KERNLINT_HINTED_LOAD(__ldcg)
KERNLINT_HINTED_LOAD(__ldcs)
KERNLINT_HINTED_LOAD(__ldcv)
KERNLINT_HINTED_LOAD(__ldlu)
KERNLINT_HINTED_STORE(__stcg)
KERNLINT_HINTED_STORE(__stcs)
KERNLINT_HINTED_STORE(__stwb)
KERNLINT_HINTED_STORE(__stwt)
#undef KERNLINT_HINTED_LOAD
#undef KERNLINT_HINTED_STORE
