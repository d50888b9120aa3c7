#include "core/training/outputs.h"

#include <algorithm>
#include <cmath>

#include "core/training/class_softmax.h"
#include "core/training/factor_sums.h"
#include "core/training/word_softmax.h"

namespace morphlm {
namespace {

class FactoredSoftmax final : public Output {
 public:
  explicit FactoredSoftmax(const Network& network) : classes_(network), words_(network) {}

  void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients, float* surprises) override {
    classes_.learn(p, targets, random, gradients, surprises);
    words_.learn(p, targets, random, gradients, surprises);
  }
  void finish() override { words_.finish(); }
  void compose(size_t first, size_t last) override { words_.compose(first, last); }

 private:
  ClassSoftmax classes_;
  WordSoftmax words_;
};

// Tells each word from samples of the unigram distribution by logistic regression, taking Z to be 1.
class NoiseContrast final : public Output {
 public:
  explicit NoiseContrast(const Network& network)
      : net_(network), kernels_(row_kernels()), sums_(network, network.output), words_(network.words) {}

  void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients, float*) override {
    const size_t dim = net_.dim, candidates = net_.noise_samples + 1;
    words_.clear();
    numbers_.clear();
    for (const int32_t target : targets) {
      numbers_.push_back(words_.add(target));
      for (size_t k = 1; k < candidates; ++k) numbers_.push_back(words_.add(net_.tokens[random() % net_.token_count]));
    }
    const std::vector<int32_t>& words = words_.values();
    vectors_.resize(words.size() * dim);
    vector_gradients_.assign(words.size() * dim, 0);
    bias_gradients_.assign(words.size(), 0);
    sums_.compose(words, vectors_.data());

    std::fill_n(gradients, targets.size() * dim, 0.0f);
    for (size_t at = 0; at < numbers_.size(); ++at) {
      const size_t i = at / candidates, number = numbers_[at], word = words[number];
      const float* r = &vectors_[number * dim];
      const float margin = kernels_.dot(p + i * dim, r, dim) + b_.values[word] - net_.log_noise[word];
      const float error = 1 / (1 + std::exp(std::min(-margin, 40.0f))) - (at % candidates == 0);
      kernels_.add(r, error, dim, gradients + i * dim);
      kernels_.add(p + i * dim, error, dim, &vector_gradients_[number * dim]);
      bias_gradients_[number] += error;
    }
    sums_.update(words, vector_gradients_.data());
    for (size_t number = 0; number < words.size(); ++number) {
      kernels_.step_each(&bias_gradients_[number], 1, net_.rate_of(b_), b_.squares + words[number], b_.values + words[number]);
    }
  }

 private:
  const Network& net_;
  const RowKernels& kernels_;
  const Parameter b_ = net_.weights.at("output_biases");
  FactorSums sums_;
  Distinct words_;
  std::vector<int32_t> numbers_;
  Buffer vectors_, vector_gradients_, bias_gradients_;
};

}  // namespace

std::unique_ptr<Output> make_output(const Network& network) {
  if (network.noise_samples) return std::make_unique<NoiseContrast>(network);
  return std::make_unique<FactoredSoftmax>(network);
}

}  // namespace morphlm
