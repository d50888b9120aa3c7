# Links no library of cdec: the few symbols that it needs come from the program that loads it.
morphlm_library(morphlm_cdec adapters/cdec.cc)
set_target_properties(morphlm_cdec PROPERTIES CXX_STANDARD 14)
target_include_directories(morphlm_cdec SYSTEM PRIVATE "${MORPHLM_TREE}" "${MORPHLM_TREE}/decoder" "${MORPHLM_TREE}/utils")

# cdec's config.h chooses the types of its dictionaries, so it must be the one that cdec was built with.
cmake_path(GET MORPHLM_BUILT PARENT_PATH config_folder)
target_include_directories(morphlm_cdec SYSTEM PRIVATE "${config_folder}")
target_compile_definitions(morphlm_cdec PRIVATE HAVE_CONFIG_H)
