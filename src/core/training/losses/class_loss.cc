// In the symbols of Botha & Blunsom (2014), a token w of class c, whose history predicts p, has the loss
//
//   L = -ln softmax(p·s + t)[c] - ln softmax(p·r̃ + b)[w]     over the classes, and over the words of c
//
// times its token weight. Self-normalisation adds α (ln Z)² to each term. The `error` of a logit is ∂L by that logit:
// its probability, less 1 for the target. So ∂L/∂p = Σ error s + Σ error r̃, a vector's gradient is error p, and a
// bias's gradient is the error itself.
#include "core/training/losses/loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/training/losses/output_words.h"
#include "core/training/losses/thin_products.h"

namespace morphlm {
namespace {

// The first term: -ln P(c | h).
class ClassTerm {
 public:
  explicit ClassTerm(const TrainableNetwork& network) : net_(network) {}

  void learn(const Predictions& batch) {
    s_gradient_.assign(classes_ * dim_, 0);
    t_gradient_.assign(classes_, 0);
    for (size_t first = 0; first < batch.targets.size(); first += kAtOnce) {
      const size_t count = std::min(kAtOnce, batch.targets.size() - first);
      net_.multiply(batch.p + first * dim_, 'N', s_.values, 'T', count, classes_, dim_, 0, logits_.data());
      add_gradients(batch, first, count);
    }
    net_.step(s_, s_gradient_.data());
    net_.step(t_, t_gradient_.data());
  }

 private:
  static constexpr size_t kAtOnce = 384;  // tokens whose logits stay in the cache

  void add_gradients(const Predictions& batch, size_t first, size_t count) {
    float* const errors = logits_.data();  // which replace the logits
    for (size_t k = 0; k < count; ++k) {
      const int32_t word = batch.targets[first + k];
      batch.losses[first + k] = kernels_.softmax_gradient(errors + k * classes_, t_.values, classes_, class_of_[word],
                                                          token_weights_[word], alpha_, t_gradient_.data());
    }
    net_.multiply(errors, 'N', s_.values, 'N', count, dim_, classes_, 0, batch.dp + first * dim_);
    net_.multiply(errors, 'T', batch.p + first * dim_, 'N', classes_, dim_, count, 1, s_gradient_.data());
  }

  const TrainableNetwork& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter s_ = net_.weights.at("class_vectors"), t_ = net_.weights.at("class_biases");
  const int32_t* const class_of_ = net_.ints.at("class_of");
  const float* const token_weights_ = net_.floats.at("token_weights");
  const float alpha_ = net_.recipe.at("self_normalisation");
  const size_t dim_ = net_.dim, classes_ = s_.rows;
  Buffer logits_ = Buffer(kAtOnce * classes_), s_gradient_, t_gradient_;
};

// The second term: -ln P(w | h, c). Each word of a class gets a gradient from every token of the class, so a batch would
// touch nearly the whole vocabulary. A class therefore accumulates tokens in proportion to its size, and only then do its
// words take a step.
class WordTerm {
 public:
  explicit WordTerm(const TrainableNetwork& network) : net_(network) {}

  void begin() {
    for (size_t c = net_.worker; c < classes_.size(); c += net_.workers) weights_.compose(words_of(c), vectors_of(c));
  }

  // Adds to the gradients and the losses.
  void learn(const Predictions& batch) {
    for (size_t i = 0; i < batch.targets.size(); ++i) classes_[class_of_[batch.targets[i]]].tokens.push_back(i);
    for (size_t c = 0; c < classes_.size(); ++c) {
      if (!classes_[c].tokens.empty() && size(c) > 1) {
        gradient_by_p(batch, c);
        const size_t accumulated = classes_[c].p.size() / dim_;
        if (accumulated >= std::min(size(c) * accumulation_, kMostAccumulated)) gradient_by_words(c);
      }
      classes_[c].tokens.clear();
    }
  }

  void finish() {
    for (size_t c = 0; c < classes_.size(); ++c) {
      if (!classes_[c].p.empty()) gradient_by_words(c);
    }
  }

 private:
  static constexpr float kMostAccumulated = 512;  // tokens, which bounds the memory of a very large class

  struct Accumulated {
    std::vector<int32_t> tokens;  // of this batch
    Buffer p, errors;             // a row for each token since the last step
    Buffer bias_gradient;
  };

  size_t size(size_t c) const { return starts_[c + 1] - starts_[c]; }
  float* vectors_of(size_t c) const { return vectors_ + starts_[c] * dim_; }

  const std::vector<int32_t>& words_of(size_t c) {
    words_.resize(size(c));
    std::iota(words_.begin(), words_.end(), starts_[c]);
    return words_;
  }

  void gradient_by_p(const Predictions& batch, size_t c) {
    Accumulated& sums = classes_[c];
    const size_t count = sums.tokens.size(), earlier = sums.p.size() / dim_, words = size(c);
    for (const int32_t i : sums.tokens) sums.p.insert(sums.p.end(), batch.p + i * dim_, batch.p + (i + 1) * dim_);
    sums.errors.resize((earlier + count) * words);
    sums.bias_gradient.resize(words);

    float* const errors = &sums.errors[earlier * words];  // which are logits at first
    products_.dots(&sums.p[earlier * dim_], count, vectors_of(c), words, dim_, errors, words);
    for (size_t k = 0; k < count; ++k) {
      const int32_t i = sums.tokens[k], word = batch.targets[i];
      batch.losses[i] += kernels_.softmax_gradient(errors + k * words, weights_.biases() + starts_[c], words, word - starts_[c],
                                                   token_weights_[word], alpha_, sums.bias_gradient.data());
    }
    make_room(product_, count * dim_);
    products_.combine({errors, words, 1}, count, vectors_of(c), words, dim_, product_.data());
    for (size_t k = 0; k < count; ++k) kernels_.add(&product_[k * dim_], 1, dim_, batch.dp + sums.tokens[k] * dim_);
  }

  void gradient_by_words(size_t c) {
    Accumulated& sums = classes_[c];
    make_room(product_, size(c) * dim_);
    products_.combine({sums.errors.data(), 1, size(c)}, size(c), sums.p.data(), sums.p.size() / dim_, dim_, product_.data());
    weights_.step(words_of(c), product_.data(), sums.bias_gradient.data());
    weights_.compose(words_, vectors_of(c));
    sums.p.clear();
    sums.errors.clear();
    sums.bias_gradient.clear();
  }

  const TrainableNetwork& net_;
  const RowKernels& kernels_ = row_kernels();
  const ThinProducts& products_ = thin_products();
  const int32_t* const class_of_ = net_.ints.at("class_of");
  const int32_t* const starts_ = net_.ints.at("class_starts");
  float* const vectors_ = net_.floats.at("shared_vectors");  // r̃, for all threads
  const float* const token_weights_ = net_.floats.at("token_weights");
  const float alpha_ = net_.recipe.at("self_normalisation"), accumulation_ = net_.recipe.at("accumulation");
  const size_t dim_ = net_.dim;
  OutputWeights weights_{net_};
  std::vector<Accumulated> classes_{net_.weights.at("class_biases").rows};
  std::vector<int32_t> words_;
  Buffer product_;
};

class ClassFactoredSoftmax final : public Loss {
 public:
  explicit ClassFactoredSoftmax(const TrainableNetwork& network) : class_term_(network), word_term_(network) {}

  void begin() override { word_term_.begin(); }
  void learn(const Predictions& batch, Random&) override {
    class_term_.learn(batch);
    word_term_.learn(batch);
  }
  void finish() override { word_term_.finish(); }

 private:
  ClassTerm class_term_;
  WordTerm word_term_;
};

// For a model without classes. Logistic regression tells each target from k samples of the unigram distribution, by the
// margin p·r̃ + b - ln (k P_unigram). That takes Z to be 1.
class NoiseContrastiveEstimation final : public Loss {
 public:
  explicit NoiseContrastiveEstimation(const TrainableNetwork& network) : net_(network) {}

  void learn(const Predictions& batch, Random& random) override {
    words_.clear();
    rows_.clear();
    for (const int32_t target : batch.targets) {
      rows_.push_back(words_.add(target));
      for (size_t k = 0; k < samples_; ++k) rows_.push_back(words_.add(tokens_[random() % net_.token_count]));
    }
    words_.compose();

    std::fill_n(batch.dp, batch.targets.size() * dim_, 0.0f);
    for (size_t i = 0; i < batch.targets.size(); ++i) {
      const float* const p = batch.p + i * dim_;
      for (size_t k = 0; k <= samples_; ++k) {
        const size_t row = rows_[i * (samples_ + 1) + k], word = words_.word(row);
        const float margin = row_kernels().dot(p, words_.vector(row), dim_) + weights_.biases()[word] - ln_noise_[word];
        const float probability = 1 / (1 + std::exp(std::min(-margin, 40.0f)));
        const float error = k == 0 ? probability - 1 : probability;
        row_kernels().add(words_.vector(row), error, dim_, batch.dp + i * dim_);
        row_kernels().add(p, error, dim_, words_.vector_gradient(row));
        words_.bias_gradient(row) += error;
      }
    }
    words_.step();
  }

 private:
  const TrainableNetwork& net_;
  const int32_t* const tokens_ = net_.ints.at("tokens");
  const float* const ln_noise_ = net_.floats.at("ln_noise");
  const size_t dim_ = net_.dim, samples_ = net_.recipe.at("noise_samples");
  OutputWeights weights_{net_};
  BatchWords words_{net_, weights_};
  std::vector<int32_t> rows_;  // among `words_`: of each target, and then of its samples
};

}  // namespace

std::unique_ptr<Loss> make_class_loss(const TrainableNetwork& network) {
  if (network.recipe.at("noise_samples") > 0) return std::make_unique<NoiseContrastiveEstimation>(network);
  return std::make_unique<ClassFactoredSoftmax>(network);
}

}  // namespace morphlm
