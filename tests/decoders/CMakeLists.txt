# The driver, built with the checkout's decoder_feature, so that a sanitizer's flags reach both.
cmake_minimum_required(VERSION 3.21)
project(driver LANGUAGES C CXX)

add_subdirectory(../../decoder_feature decoder_feature EXCLUDE_FROM_ALL)
# The driver only joins spans. So the rest is not compiled, and the linker drops the calls that would need it.
get_target_property(sources morphlm_core SOURCES)
list(FILTER sources EXCLUDE REGEX "core/(search/[a-z]+/|search/(memory|term)_sources|engine/memory/|engine/terms/)")
set_property(TARGET morphlm_core PROPERTY SOURCES ${sources})
target_compile_options(morphlm_feature PRIVATE -ffunction-sections -fdata-sections)
set_source_files_properties(../../decoder_feature/morphlm.cc TARGET_DIRECTORY morphlm_feature
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)  # whose tables would keep those calls' types
add_link_options(LINKER:--gc-sections)

add_executable(driver driver.c)
set_target_properties(driver PROPERTIES C_STANDARD 99)
target_compile_options(driver PRIVATE -Wall -Wextra -pedantic)
target_link_libraries(driver PRIVATE morphlm_feature)
