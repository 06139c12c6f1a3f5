cmake_minimum_required(VERSION 3.25)
# Saves CMake's trial compiles, which take longer than the tests.
set(CMAKE_CXX_COMPILER_WORKS ON)
set(CMAKE_CUDA_ARCHITECTURES 80 90)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
project(sample LANGUAGES CXX CUDA)

add_library(sample sample.cu host.cpp)
target_compile_definitions(sample PRIVATE TILE=64)
target_compile_options(sample PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda -Xptxas=-v>)
target_include_directories(sample PRIVATE include)
