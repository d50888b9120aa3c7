# What opens ARPA and .mix files. One translation unit, because reading the standard headers is most of its build.
set(loading input_file.cc json.cc loading.cc mix_file.cc same_text.cc text_settings.cc)
target_sources(morphlm_feature PRIVATE ${loading})
set_target_properties(morphlm_feature PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${loading} local.cc PROPERTIES UNITY_GROUP local)

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
  target_compile_definitions(morphlm_feature PRIVATE MORPHLM_ZLIB)
  target_include_directories(morphlm_feature PRIVATE ${ZLIB_INCLUDE_DIRS})
  target_link_libraries(morphlm_feature PRIVATE ${ZLIB_LIBRARIES})
endif()
