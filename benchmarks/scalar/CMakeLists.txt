# The scorer twice, for benchmarks/scoring.py: as shipped, and with kernels that use no vector instruction.
cmake_minimum_required(VERSION 3.21)
project(morphlm_scalar LANGUAGES CXX)
set(CMAKE_BUILD_TYPE Release)
add_subdirectory(../../src/core core)

add_executable(simd time_scorer.cc)
target_link_libraries(simd PRIVATE morphlm_core)

# These kernels come first on the link line, so they take the place of the library's portable ones.
add_executable(scalar time_scorer.cc ../../src/core/kernels/kernels.cc ../../src/core/kernels/bytes/byte_kernels.cc)
target_compile_definitions(scalar PRIVATE MORPHLM_ISA=portable MORPHLM_SCALAR)
target_compile_options(scalar PRIVATE -fno-math-errno -fno-tree-vectorize -fno-tree-slp-vectorize)
target_link_libraries(scalar PRIVATE morphlm_core)
