add_library(fuzzed_readers STATIC fuzz/readers.cpp)
target_link_libraries(fuzzed_readers PUBLIC kernlint_engine kernlint_report kernlint_static_llvm)

add_executable(fuzz_tests fuzz/mutation_test.cpp)
target_link_libraries(fuzz_tests PRIVATE fuzzed_readers GTest::gtest_main)
add_test(NAME fuzz COMMAND fuzz_tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# scripts/fuzz builds this with Clang and the sanitizers.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzzed_readers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz_tests fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
