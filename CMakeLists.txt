cmake_minimum_required(VERSION 3.21)
project(morphlm LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import nlohmann_json; print(*nlohmann_json.__path__, end='/include')"
                OUTPUT_VARIABLE NLOHMANN_JSON COMMAND_ERROR_IS_FATAL ANY)
add_subdirectory(proto)
add_subdirectory(src/core)
add_subdirectory(src/core/training)
add_subdirectory(src/core/embeddings)
add_subdirectory(src/core/exporting)
add_subdirectory(src/core/correcting)
add_subdirectory(lm_server)

file(GLOB_RECURSE declarations CONFIGURE_DEPENDS src/morphlm/*.pxd)

# Builds <path>.pyx, of src/morphlm or else of lm_server, into the extension module of that path, linked with the
# libraries that follow.
function(cython_module path)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH package)
  set(source ${PROJECT_SOURCE_DIR}/src/morphlm/${path}.pyx)
  if(EXISTS ${source})
    set(package morphlm/${package})
  else()
    set(source ${PROJECT_SOURCE_DIR}/lm_server/${path}.pyx)
  endif()
  set_property(GLOBAL APPEND PROPERTY cython_sources ${source})
  python_add_library(${name} MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  add_dependencies(${name} cython)
  target_link_libraries(${name} PRIVATE ${ARGN})
  install(TARGETS ${name} DESTINATION ${package} COMPONENT ${name})
endfunction()

cython_module(engine/_language_model morphlm_core)
cython_module(engine/_terms morphlm_core)
cython_module(engine/_callbacks morphlm_core)
cython_module(engine/_loading morphlm_core)
cython_module(engine/_memory morphlm_core)
cython_module(models/_core morphlm_core)
cython_module(models/_state morphlm_core)
cython_module(models/_calls morphlm_core)
cython_module(models/prefixes/_word_tree morphlm_core)
cython_module(models/prefixes/_word_scores morphlm_core)
cython_module(integrations/ctc/_search morphlm_core)
cython_module(training/_trainer morphlm_training)
cython_module(training/stored/_pair_search morphlm_core)
cython_module(embeddings/skipgram/_skipgram morphlm_embeddings)
cython_module(shipping/exporting/_followers morphlm_exporting)
cython_module(shipping/shrinking/_packing morphlm_core)
cython_module(rescoring/tuning/_envelope)
cython_module(correcting/_corrector morphlm_correcting)
cython_module(morphlm_server/_fast_path morphlm_serving)
cython_module(morphlm_server/_gate morphlm_serving)

# One run translates them all, as Cython takes longer to start than to translate one. Only what changed is compiled again.
get_property(sources GLOBAL PROPERTY cython_sources)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  list(APPEND drafts translated/${name}.cpp)
  list(APPEND outputs ${name}.cc)
  list(APPEND copying COMMAND ${CMAKE_COMMAND} -E copy_if_different translated/${name}.cpp ${name}.cc)
endforeach()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/translated)
add_custom_command(
  OUTPUT ${drafts}
  BYPRODUCTS ${outputs}
  COMMAND Python::Interpreter -m cython --cplus -3 -I ${PROJECT_SOURCE_DIR}/src ${sources} -o translated
  ${copying}
  DEPENDS ${sources} ${declarations}
  VERBATIM)
add_custom_target(cython DEPENDS ${drafts})

# What `morphlm plugin` compiles.
install(DIRECTORY decoder_feature lm_server/front proto DESTINATION morphlm/sources COMPONENT sources)
install(DIRECTORY ${NLOHMANN_JSON}/nlohmann DESTINATION morphlm/sources/include COMPONENT sources)
install(DIRECTORY src/core DESTINATION morphlm/sources/src COMPONENT sources PATTERN training EXCLUDE
        PATTERN exporting EXCLUDE PATTERN correcting EXCLUDE)
