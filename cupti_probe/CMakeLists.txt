# Nothing here may need LLVM, or any library that a GPU node lacks.

file(GLOB format_sources CONFIGURE_DEPENDS format/*.cpp)
add_library(kernlint_format STATIC ${format_sources})
target_include_directories(kernlint_format PUBLIC ${PROJECT_SOURCE_DIR})

add_library(kernlint_recorder STATIC recorder/child.cpp recorder/recorder.cpp)
target_link_libraries(kernlint_recorder PUBLIC kernlint_format PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(kernlint_recorder PRIVATE KERNLINT_PRIVATE_DIR="${KERNLINT_PRIVATE_DIR}")

add_executable(kernlint-record recorder/main.cpp)
target_link_libraries(kernlint-record PRIVATE kernlint_recorder)
target_compile_definitions(kernlint-record PRIVATE KERNLINT_VERSION="${PROJECT_VERSION}")
install(TARGETS kernlint-record RUNTIME DESTINATION bin)

find_path(KERNLINT_CUPTI_INCLUDE_DIR cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
          ${CUDAToolkit_TARGET_DIR}/extras/CUPTI/include ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
if(NOT KERNLINT_CUPTI_INCLUDE_DIR)
  set(missing "cupti.h is not in this CUDA Toolkit. Install CUPTI's headers, or set KERNLINT_CUPTI_INCLUDE_DIR")
  if(NOT KERNLINT_ANALYZER)
    message(FATAL_ERROR "${missing}.")
  endif()
  message(WARNING "${missing}; until then 'kernlint record' has no probe.")
  return()
endif()

file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.cpp)
add_library(kernlint_probe_parts OBJECT ${probe_sources})
target_include_directories(kernlint_probe_parts SYSTEM PUBLIC ${KERNLINT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(kernlint_probe_parts PUBLIC kernlint_format Threads::Threads ${CMAKE_DL_LIBS})
# It runs inside every launch of the program, whatever the build type.
target_compile_options(kernlint_probe_parts PRIVATE -O2 -fvisibility=hidden)
set_property(SOURCE probe/libraries.cpp PROPERTY COMPILE_DEFINITIONS
             KERNLINT_CUPTI_HINT="${KERNLINT_CUPTI_INCLUDE_DIR}/..")

# CUPTI and the driver are found at run time. The C++ library is linked in and hidden, because the program may
# already have loaded an older one.
add_library(kernlint-probe MODULE)
target_link_libraries(kernlint-probe PRIVATE kernlint_probe_parts)
target_link_options(kernlint-probe PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/probe/exports.map
                    LINKER:-z,nodelete)
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ KERNLINT_HAS_STATIC_LIBSTDCXX)
if(KERNLINT_HAS_STATIC_LIBSTDCXX)
  target_link_options(kernlint-probe PRIVATE -static-libstdc++)
endif()
add_dependencies(kernlint_recorder kernlint-probe)
install(TARGETS kernlint-probe LIBRARY DESTINATION ${KERNLINT_PRIVATE_DIR})
