# score.cc with the checkout's core, for whichever processor the compiler is for.
cmake_minimum_required(VERSION 3.21)
project(score LANGUAGES CXX)

add_subdirectory(../../src/core core)
# It leaves out what only searches use. These flags compile sooner than the kernels' -O3, and still fuse multiply-adds.
get_target_property(sources morphlm_core SOURCES)
list(FILTER sources EXCLUDE REGEX "core/(search|engine/memory|engine/terms)/")
set_property(TARGET morphlm_core PROPERTY SOURCES ${sources})
target_compile_options(morphlm_core PRIVATE -O1 -fexpensive-optimizations)

add_executable(score score.cc)
target_link_libraries(score PRIVATE morphlm_core)
