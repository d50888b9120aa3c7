# The driver, built with the checkout's decoder_feature, so that a sanitizer's flags reach both.
cmake_minimum_required(VERSION 3.21)
project(driver LANGUAGES C CXX)

add_subdirectory(../../decoder_feature decoder_feature EXCLUDE_FROM_ALL)
add_executable(driver driver.c)
set_target_properties(driver PROPERTIES C_STANDARD 99)
target_compile_options(driver PRIVATE -Wall -Wextra -pedantic)
target_link_libraries(driver PRIVATE morphlm_feature)
