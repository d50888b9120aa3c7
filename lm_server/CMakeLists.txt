# What the two fronts share. It is always built, and needs no gRPC. front/ has a build of its own.
file(GLOB sources CONFIGURE_DEPENDS fast_path/*.cc gate/*.cc)
add_library(morphlm_serving STATIC ${sources})
set_target_properties(morphlm_serving PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(morphlm_serving PRIVATE -Wall -Wextra)
target_include_directories(morphlm_serving PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(morphlm_serving PUBLIC morphlm_core)
