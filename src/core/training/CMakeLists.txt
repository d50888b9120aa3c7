add_library(morphlm_training STATIC context_network.cc exchange.cc factor_sums.cc loss.cc network.cc output_words.cc
  projections.cc sampling.cc worker.cc)
set_target_properties(morphlm_training PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(morphlm_training PRIVATE -Wall -Wextra)
target_link_libraries(morphlm_training PUBLIC morphlm_core)
morphlm_kernels(morphlm_training row_kernels.cc)
morphlm_kernels(morphlm_training thin_products.cc)
