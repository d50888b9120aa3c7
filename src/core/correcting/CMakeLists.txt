add_library(morphlm_correcting STATIC corrector.cc lexicon.cc readings.cc search.cc)
set_target_properties(morphlm_correcting PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)
target_compile_options(morphlm_correcting PRIVATE -Wall -Wextra)
target_link_libraries(morphlm_correcting PUBLIC morphlm_core)
