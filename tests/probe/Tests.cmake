if(NOT TARGET kernlint_probe_parts)
  return()
endif()
set(probe_folder ${CMAKE_CURRENT_BINARY_DIR}/probe)

# It has the driver's file name, so that the probe takes it for the driver.
add_library(fake_cuda SHARED probe/fake_cuda.cpp)
target_include_directories(fake_cuda PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(fake_cuda SYSTEM PRIVATE ${KERNLINT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fake_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${probe_folder})

add_executable(fake_program probe/fake_program.cpp)
target_link_libraries(fake_program PRIVATE fake_cuda Threads::Threads)
target_compile_options(fake_program PRIVATE -O0 -g)
set_target_properties(fake_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${probe_folder})

add_executable(probe_tests probe/format_test.cpp probe/probe_test.cpp)
target_link_libraries(probe_tests PRIVATE kernlint_probe_parts kernlint_recorder GTest::gmock_main)
target_compile_options(probe_tests PRIVATE -O0)
set_target_properties(probe_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME probe COMMAND probe_tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
