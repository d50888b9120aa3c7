# score.cc with the checkout's core, for whichever processor the compiler is for.
cmake_minimum_required(VERSION 3.21)
project(score LANGUAGES CXX)

add_subdirectory(../../src/core core)
add_executable(score score.cc)
target_link_libraries(score PRIVATE morphlm_core)
