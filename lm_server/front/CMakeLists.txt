# The server's native front. `morphlm plugin server` runs this build, from the copy that the package installs.
cmake_minimum_required(VERSION 3.21)
project(morphlm_front LANGUAGES CXX)

execute_process(COMMAND pkg-config --cflags --libs grpc OUTPUT_VARIABLE grpc RESULT_VARIABLE no_grpc ERROR_QUIET)
if(NOT no_grpc EQUAL 0)
  message(FATAL_ERROR "gRPC's library was not found. On Debian or Ubuntu, install libgrpc++-dev and pkg-config.")
endif()
separate_arguments(libraries UNIX_COMMAND "${grpc}")
set(options ${libraries})
list(FILTER options INCLUDE REGEX "^-[DI]")
list(FILTER libraries EXCLUDE REGEX "^-[DI]")
find_package(Threads REQUIRED)

add_library(morphlm_front SHARED call.cc exports.cc front.cc)
set_target_properties(morphlm_front PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)
target_compile_options(morphlm_front PRIVATE -Wall -Wextra ${options})
target_link_libraries(morphlm_front PRIVATE ${libraries} Threads::Threads)
