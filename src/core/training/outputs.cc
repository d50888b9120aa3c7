#include "core/training/outputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/training/factor_sums.h"
#include "core/training/thin_products.h"

namespace morphlm {
namespace {

// Every word of a class gets a gradient from every token of it, so a batch touches nearly the whole vocabulary.
// Passing all that down to the factors each batch would cost several times the matrix products. So a class waits
// until it has gathered tokens in proportion to its size, which bounds that work per token.
class FactoredSoftmax final : public Output {
 public:
  explicit FactoredSoftmax(const Network& network)
      : net_(network), kernels_(row_kernels()), sums_(network, network.output), waiting_(network.classes) {}

  void learn(const float* p, const std::vector<int32_t>& targets, Random&, float* gradients) override {
    learn_classes(p, targets, gradients);
    for (size_t i = 0; i < targets.size(); ++i) waiting_[net_.class_of[targets[i]]].arrived.push_back(i);
    for (size_t c = 0; c < net_.classes; ++c) {
      if (!waiting_[c].arrived.empty() && size_of(c) > 1) learn_words(c, p, targets, gradients);
      waiting_[c].arrived.clear();
    }
  }

  void finish() override {
    for (size_t c = 0; c < net_.classes; ++c) {
      if (!waiting_[c].p.empty()) update_words(c);
    }
  }

 private:
  static constexpr size_t kMostWaiting = 512;  // tokens; bounds the memory of a very large class

  struct Waiting {
    std::vector<int32_t> arrived;  // this batch's tokens
    Buffer p, logit_gradients, bias_gradient;
  };

  size_t size_of(size_t c) const { return net_.class_starts[c + 1] - net_.class_starts[c]; }

  void learn_classes(const float* p, const std::vector<int32_t>& targets, float* gradients) {
    const size_t count = targets.size(), classes = net_.classes, dim = net_.dim;
    logits_.resize(count * classes);
    bias_gradient_.assign(classes, 0);
    scratch_.resize(classes * dim);
    net_.multiply(p, 'N', s_.values, 'T', count, classes, dim, 0, logits_.data());
    for (size_t i = 0; i < count; ++i) {
      kernels_.softmax_gradient(&logits_[i * classes], t_.values, classes, net_.class_of[targets[i]],
                                net_.token_weights[targets[i]], net_.self_normalisation, bias_gradient_.data());
    }
    net_.multiply(logits_.data(), 'N', s_.values, 'N', count, dim, classes, 0, gradients);
    net_.multiply(logits_.data(), 'T', p, 'N', classes, dim, count, 0, scratch_.data());
    net_.step(s_, scratch_.data());
    net_.step(t_, bias_gradient_.data());
  }

  void learn_words(size_t c, const float* p, const std::vector<int32_t>& targets, float* gradients) {
    Waiting& waiting = waiting_[c];
    const size_t count = waiting.arrived.size(), size = size_of(c), first = net_.class_starts[c], dim = net_.dim;
    const size_t earlier = waiting.p.size() / dim;
    for (const int32_t i : waiting.arrived) waiting.p.insert(waiting.p.end(), p + i * dim, p + (i + 1) * dim);
    waiting.logit_gradients.resize((earlier + count) * size);
    waiting.bias_gradient.resize(size);
    float* logits = &waiting.logit_gradients[earlier * size];
    const float* vectors = net_.output_vectors + first * dim;

    products_.dots(&waiting.p[earlier * dim], count, vectors, size, dim, logits);
    for (size_t t = 0; t < count; ++t) {
      const int32_t word = targets[waiting.arrived[t]];
      kernels_.softmax_gradient(logits + t * size, b_.values + first, size, word - first,
                                net_.token_weights[word], net_.self_normalisation, waiting.bias_gradient.data());
    }
    make_room(scratch_, count * dim);
    products_.combine({logits, size, 1}, count, vectors, size, dim, scratch_.data());
    for (size_t t = 0; t < count; ++t) kernels_.add(&scratch_[t * dim], 1, dim, gradients + waiting.arrived[t] * dim);
    if (earlier + count >= std::min<float>(size * net_.patience, kMostWaiting)) update_words(c);
  }

  void update_words(size_t c) {
    Waiting& waiting = waiting_[c];
    const size_t size = size_of(c), first = net_.class_starts[c], dim = net_.dim;
    words_.resize(size);
    std::iota(words_.begin(), words_.end(), first);
    make_room(scratch_, size * dim);
    products_.combine({waiting.logit_gradients.data(), 1, size}, size, waiting.p.data(), waiting.p.size() / dim, dim,
                      scratch_.data());
    sums_.update(words_, scratch_.data());
    sums_.compose(words_, net_.output_vectors + first * dim);
    kernels_.step_each(waiting.bias_gradient.data(), size, net_.rate_of(b_), b_.squares + first, b_.values + first);
    waiting.p.clear();
    waiting.logit_gradients.clear();
    waiting.bias_gradient.clear();
  }

  const Network& net_;
  const RowKernels& kernels_;
  const Parameter s_ = net_.weights.at("class_vectors"), t_ = net_.weights.at("class_biases");
  const Parameter b_ = net_.weights.at("output_biases");
  const ThinProducts& products_ = thin_products();
  FactorSums sums_;
  std::vector<Waiting> waiting_;
  std::vector<int32_t> words_;
  Buffer logits_, bias_gradient_, scratch_;
};

// Tells each word from samples of the unigram distribution by logistic regression, taking Z to be 1.
class NoiseContrast final : public Output {
 public:
  explicit NoiseContrast(const Network& network)
      : net_(network), kernels_(row_kernels()), sums_(network, network.output), words_(network.words) {}

  void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients) override {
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
