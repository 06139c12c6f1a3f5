cmake_minimum_required(VERSION 3.25)
# Most of a run is spent in nvcc and Clang, so in most layers more optimisation would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "Compiler flags of a release build")
project(kernlint VERSION 0.1.0 DESCRIPTION "A kernel-resource analyzer for CUDA" LANGUAGES C CXX)

option(KERNLINT_ANALYZER "Build the analyzer, which needs LLVM and Clang 22" ON)
option(KERNLINT_TESTS "Build the tests" ${KERNLINT_ANALYZER})
option(KERNLINT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installation, so the programs find their parts the same way in both.
set(KERNLINT_PRIVATE_DIR lib/kernlint)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KERNLINT_PRIVATE_DIR})

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KERNLINT_WERROR}>:-Werror>)
# Clang warns of the deprecated call inside libstdc++ 12's own std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# Without the time stamp, ccache can reuse a precompiled header and all that was built with it.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

find_package(Threads REQUIRED)
find_package(CUDAToolkit 12 REQUIRED)

add_subdirectory(cupti_probe)
if(KERNLINT_ANALYZER)
  include(cmake/Dependencies.cmake)
  include(cmake/Generated.cmake)
  add_subdirectory(analyzer)
endif()
if(KERNLINT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/Install.cmake)
