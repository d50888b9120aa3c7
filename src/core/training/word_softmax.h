// -ln P(w | h, class(w)): its gradient by p, and the steps of b and of the output factors.
#pragma once

#include <cstdint>
#include <vector>

#include "core/training/factor_sums.h"
#include "core/training/thin_products.h"

namespace morphlm {

// Every word of a class gets a gradient from every token of it, so a batch touches nearly the whole vocabulary. Two
// things bound the work for a token:
//
// - A class waits until it has gathered tokens in proportion to its size, and only then passes their gradients down to
//   the factors.
// - In a large class, a target competes only with a sample of rivals, which is drawn anew after each such update. Every
//   logit loses the ln of its word's chance of being drawn, so the best weights are those of the whole softmax.
class WordSoftmax {
 public:
  explicit WordSoftmax(const Network& network);

  // Adds to a row of `gradients`, and to a -ln P of `surprises`, for each row of `p`.
  void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients, float* surprises);

  // Applies the updates that are still waiting, and forgets the samples.
  void finish();

  // Brings the shared r̃ of these classes up to date with the factors.
  void compose(size_t first, size_t last);

 private:
  struct Class {
    std::vector<int32_t> arrived;  // this batch's tokens
    std::vector<int32_t> rivals;   // in rising order; all the words, unless the class is sampled
    Buffer vectors, biases;        // of a sample
    Buffer p, logit_gradients, bias_gradient;  // of the tokens that wait. The last column is for an outsider.
  };

  bool is_sampled(size_t c) const { return net_.rival_chances[net_.class_starts[c + 1] - 1] < 1; }
  float* shared_vectors(size_t c) const { return net_.output_vectors + net_.output_starts[c] * net_.dim; }
  void choose_rivals(size_t c, Random& random);
  void find_outsiders(const std::vector<int32_t>& targets);
  void learn_class(size_t c, const float* p, const std::vector<int32_t>& targets, float* gradients, float* surprises);
  void update(size_t c);
  void step_biases(const std::vector<int32_t>& words, const float* gradient);
  float bias_of(int32_t word) const;

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const ThinProducts& products_ = thin_products();
  const Parameter b_ = net_.weights.at("output_biases");
  FactorSums sums_;
  std::vector<Class> classes_;
  Buffer scratch_;

  // An outsider is a target that is not among its class's rivals. It takes its step at the end of the batch.
  Distinct outsiders_;
  std::vector<int32_t> places_;  // of each token's word among the rivals, or ~ its number as an outsider
  Buffer outsider_vectors_, outsider_gradients_, outsider_bias_gradients_;
};

}  // namespace morphlm
