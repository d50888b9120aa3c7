# The scoring core. It stands alone, so that the decoder plug-ins can build it without Python.

# Adds `source` to `target` once per instruction set, with MORPHLM_ISA naming the namespace of each copy.
# The further arguments vnni and sdot add a copy for those dot products of bytes, on x86 and on ARM.
function(morphlm_kernels target source)
  set(sets portable)
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  set(flags_vnni ${flags_avx512} -mavx512vnni)
  set(flags_sdot -march=armv8.2-a+dotprod)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND sets avx2 avx512 ${ARGN})
    list(REMOVE_ITEM sets sdot)
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND "sdot" IN_LIST ARGN)
    list(APPEND sets sdot)
  endif()
  cmake_path(GET source STEM stem)
  foreach(isa IN LISTS sets)
    set(copy ${target}_${stem}_${isa})
    add_library(${copy} OBJECT ${source})
    set_target_properties(${copy} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CXX_STANDARD 17)
    target_include_directories(${copy} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/..)
    target_compile_definitions(${copy} PRIVATE MORPHLM_ISA=${isa})
    target_compile_options(${copy} PRIVATE -Wall -Wextra -fno-math-errno -fopenmp-simd ${flags_${isa}})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${copy}>)
  endforeach()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS backoff/*.cc engine/*.cc file/*.cc neural/*.cc search/*.cc)
add_library(morphlm_core STATIC ${sources} kernels/isa.cc kernels/bytes/panel_table.cc)
set_target_properties(morphlm_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_features(morphlm_core PUBLIC cxx_std_17)
target_compile_options(morphlm_core PRIVATE -Wall -Wextra)
target_include_directories(morphlm_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
# The package installs a copy of these headers beside its copy of this folder.
find_path(NLOHMANN_JSON nlohmann/json.hpp HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../include REQUIRED)
target_include_directories(morphlm_core SYSTEM PRIVATE ${NLOHMANN_JSON})
find_package(Threads REQUIRED)
target_link_libraries(morphlm_core PUBLIC Threads::Threads)
morphlm_kernels(morphlm_core kernels/kernels.cc vnni)
morphlm_kernels(morphlm_core kernels/bytes/byte_kernels.cc vnni sdot)
# One translation unit a folder, because reading headers is most of the time that a source takes.
set_target_properties(morphlm_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_source_files_properties(engine/json.cc engine/mix_file.cc engine/text_settings.cc PROPERTIES UNITY_GROUP json)
# A fused multiply-add would round a tree's activations and a packed model's weights differently from one processor to
# the next.
set_source_files_properties(kernels/bytes/byte_kernels.cc neural/tree/context_tables.cc neural/tree/predictor.cc
                            file/packed/unpack.cc neural/unseen/speller_estimate.cc
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
