add_library(morphlm_training STATIC context_network.cc exchange.cc factor_sums.cc network.cc projections.cc worker.cc
  losses/class_loss.cc losses/output_words.cc losses/tree_loss.cc losses/tree_rows.cc)
set_target_properties(morphlm_training PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(morphlm_training PRIVATE -Wall -Wextra)
target_link_libraries(morphlm_training PUBLIC morphlm_core)
morphlm_kernels(morphlm_training row_kernels.cc)
morphlm_kernels(morphlm_training losses/thin_products.cc)
