# The C interface, and the plug-in that MORPHLM_DECODER names. `morphlm plugin` runs this build, from the copies of
# this folder, src/core and proto that the package installs.
cmake_minimum_required(VERSION 3.21)
project(morphlm_decoder_feature LANGUAGES CXX)

set(MORPHLM_DECODER "" CACHE STRING "cdec, moses or nothing")
set(MORPHLM_TREE "" CACHE PATH "The built source tree of the decoder")
set(MORPHLM_BUILT "" CACHE FILEPATH "From the build in that tree: the config.h of cdec, or the library of Moses")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_subdirectory(../src/core core EXCLUDE_FROM_ALL)
find_package(Threads REQUIRED)

add_library(morphlm_feature OBJECT library_host.cc morphlm.cc)
target_compile_options(morphlm_feature PRIVATE -Wall -Wextra)
target_include_directories(morphlm_feature PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(morphlm_feature PRIVATE morphlm_core Threads::Threads)

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
  target_compile_definitions(morphlm_feature PRIVATE MORPHLM_ZLIB)
  target_link_libraries(morphlm_feature PRIVATE ZLIB::ZLIB)
endif()

find_package(ICU QUIET COMPONENTS uc)
if(ICU_FOUND)
  target_sources(morphlm_feature PRIVATE unicode.cc)
  target_compile_definitions(morphlm_feature PRIVATE MORPHLM_ICU)
  target_link_libraries(morphlm_feature PRIVATE ICU::uc)
  set(MORPHLM_RESPELLS ON CACHE INTERNAL "Whether words get the model's case, digits and Unicode form")
else()
  message(WARNING "ICU was not found, so words will not get the model's case, digits and Unicode form.")
  set(MORPHLM_RESPELLS OFF CACHE INTERNAL "")
endif()

# One question to pkg-config: pkg_check_modules asks a dozen, and with gRPC's dependencies each takes a second.
execute_process(COMMAND pkg-config --cflags --libs grpc++ protobuf
                OUTPUT_VARIABLE grpc RESULT_VARIABLE no_grpc ERROR_QUIET)
find_program(PROTOC protoc)
find_program(GRPC_PLUGIN grpc_cpp_plugin)
if(no_grpc EQUAL 0 AND PROTOC AND GRPC_PLUGIN)
  separate_arguments(grpc_libraries UNIX_COMMAND "${grpc}")
  set(grpc_options ${grpc_libraries})
  list(FILTER grpc_options INCLUDE REGEX "^-[DI]")
  list(FILTER grpc_libraries EXCLUDE REGEX "^-[DI]")
  set(protos ${CMAKE_CURRENT_SOURCE_DIR}/../proto)
  set(service morphlm/v1/language_model)
  add_custom_command(
    OUTPUT ${service}.pb.cc ${service}.pb.h ${service}.grpc.pb.cc ${service}.grpc.pb.h
    COMMAND ${PROTOC} -I ${protos} --cpp_out=. --grpc_out=. --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${service}.proto
    DEPENDS ${protos}/${service}.proto
    VERBATIM)
  # One translation unit, because reading gRPC's headers is most of the time that the build takes.
  set(served ${CMAKE_CURRENT_BINARY_DIR}/${service}.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/${service}.grpc.pb.cc
             channels.cc connection.cc ngram_stream.cc served.cc served_model.cc)
  target_sources(morphlm_feature PRIVATE address.cc ${served})
  set_target_properties(morphlm_feature PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${served} PROPERTIES UNITY_GROUP served)
  target_compile_definitions(morphlm_feature PRIVATE MORPHLM_GRPC)
  target_include_directories(morphlm_feature PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(morphlm_feature PRIVATE ${grpc_options})
  target_link_libraries(morphlm_feature PRIVATE ${grpc_libraries})
  set(MORPHLM_SERVED ON CACHE INTERNAL "Whether the build can reach a server")
else()
  set(MORPHLM_SERVED OFF CACHE INTERNAL "")
endif()

# A shared library that shows only what it marks, and stays loaded, since gRPC's threads outlive a dlclose.
function(morphlm_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE morphlm_feature)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
endfunction()

if(MORPHLM_DECODER)
  include(adapters/${MORPHLM_DECODER}.cmake)
else()
  morphlm_library(morphlm fusion.cc)
  target_link_libraries(morphlm PRIVATE morphlm_core)
  target_compile_definitions(morphlm PRIVATE $<TARGET_PROPERTY:morphlm_feature,COMPILE_DEFINITIONS>)
  target_include_directories(morphlm PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  file(COPY morphlm.h whisper_cpp/ DESTINATION .)
endif()
