// In the symbols of Botha & Blunsom (2014), a token w of class c, whose history predicts p, has the loss
//
//   L = -ln softmax(p·s + t)[c] - ln softmax(p·r̃ + b)[w]     over the classes, and over the words of c
//
// times its token weight. Self-normalisation adds α (ln Z)² to each term. The `error` of a logit is ∂L by that logit:
// its probability, less 1 for the target. So ∂L/∂p = Σ error s + Σ error r̃, a vector's gradient is error p, and a
// bias's gradient is the error itself.
#include "core/training/loss.h"

#include <algorithm>
#include <cmath>

#include "core/training/sampling.h"
#include "core/training/thin_products.h"

namespace morphlm {
namespace {

// Passes the error of one logit, p·r̃ + b of the word in `row`, back to all three.
void pass_back(float error, const float* p, float* dp, BatchWords& words, size_t row, size_t dim) {
  row_kernels().add(words.vector(row), error, dim, dp);
  row_kernels().add(p, error, dim, words.vector_gradient(row));
  words.bias_gradient(row) += error;
}

// The first term: -ln P(c | h).
class ClassTerm {
 public:
  explicit ClassTerm(const Network& network) : net_(network) {}

  void learn(const Predictions& batch, Random& random) {
    s_gradient_.assign(classes_ * dim_, 0);
    t_gradient_.assign(classes_, 0);
    for (size_t first = 0; first < batch.targets.size(); first += kAtOnce) {
      const size_t count = std::min(kAtOnce, batch.targets.size() - first);
      net_.multiply(batch.p + first * dim_, 'N', s_.values, 'T', count, classes_, dim_, 0, logits_.data());
      if (draws_) {
        for (size_t k = 0; k < count; ++k) sampled_gradient(batch, first + k, &logits_[k * classes_], random);
      } else {
        exact_gradient(batch, first, count);
      }
    }
    net_.step(s_, s_gradient_.data());
    net_.step(t_, t_gradient_.data());
  }

 private:
  static constexpr size_t kAtOnce = 384;  // tokens whose logits stay in the cache

  void exact_gradient(const Predictions& batch, size_t first, size_t count) {
    float* const errors = logits_.data();  // which replace the logits
    for (size_t k = 0; k < count; ++k) {
      const int32_t word = batch.targets[first + k];
      batch.losses[first + k] = kernels_.softmax_gradient(errors + k * classes_, t_.values, classes_, class_of_[word],
                                                          token_weights_[word], alpha_, t_gradient_.data());
    }
    net_.multiply(errors, 'N', s_.values, 'N', count, dim_, classes_, 0, batch.dp + first * dim_);
    net_.multiply(errors, 'T', batch.p + first * dim_, 'N', classes_, dim_, count, 1, s_gradient_.data());
  }

  // A few classes that are drawn from the exact softmax stand for all. That saves both products above, without bias.
  // The target is itself one such draw, so n more add under 1/n to the gradient's variance.
  void sampled_gradient(const Predictions& batch, size_t i, float* logits, Random& random) {
    const int32_t target = class_of_[batch.targets[i]];
    const float weight = token_weights_[batch.targets[i]];
    const float ln_z = kernels_.draw(logits, t_.values, classes_, draws_, uniform(random), sums_.data(), drawn_.data());
    batch.losses[i] = ln_z - logits[target];

    std::fill(errors_.begin(), errors_.end(), 0.0f);
    size_t last = 0;
    for (size_t k = 0; k < draws_; ++k) {  // equal draws are neighbours, and become one
      if (drawn_[k] != drawn_[last]) ++last;
      drawn_[last] = drawn_[k];
      errors_[last] += weight / draws_;
    }
    ++last;
    drawn_[last] = target;
    errors_[last] = -weight;

    kernels_.sum_rows(s_.values, drawn_.data(), errors_.data(), last + 1, dim_, batch.dp + i * dim_);
    for (size_t k = 0; k <= last; ++k) {
      kernels_.add(batch.p + i * dim_, errors_[k], dim_, &s_gradient_[drawn_[k] * dim_]);
      t_gradient_[drawn_[k]] += errors_[k];
    }
  }

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter s_ = net_.weights.at("class_vectors"), t_ = net_.weights.at("class_biases");
  const int32_t* const class_of_ = net_.ints.at("class_of");
  const float* const token_weights_ = net_.floats.at("token_weights");
  const float alpha_ = net_.recipe.at("self_normalisation");
  const size_t dim_ = net_.dim, classes_ = s_.rows, draws_ = net_.recipe.at("class_draws");
  std::vector<int32_t> drawn_ = std::vector<int32_t>(draws_ + 1);  // one token's classes, each with its error
  Buffer errors_ = Buffer(draws_ + 1), sums_ = Buffer(classes_ + kMostLanes);
  Buffer logits_ = Buffer(kAtOnce * classes_), s_gradient_, t_gradient_;
};

// The second term: -ln P(w | h, c). The softmax is over the class's candidates: all of its words, or a sample of them.
// Each gets a gradient from every token of the class, so a batch would touch nearly the whole vocabulary. A class
// therefore accumulates tokens in proportion to its size, and only then do its words take a step.
class WordTerm {
 public:
  explicit WordTerm(const Network& network) : net_(network) {}

  // Adds to the gradients and the losses.
  void learn(const Predictions& batch, Random& random) {
    candidates_.prepare(batch.targets, random);
    for (size_t i = 0; i < batch.targets.size(); ++i) classes_[class_of_[batch.targets[i]]].tokens.push_back(i);
    for (size_t c = 0; c < classes_.size(); ++c) {
      if (!classes_[c].tokens.empty() && candidates_.size(c) > 1) {
        gradient_by_p(batch, c);
        const size_t accumulated = classes_[c].p.size() / dim_;
        if (accumulated >= std::min(candidates_.size(c) * accumulation_, kMostAccumulated)) {
          gradient_by_words(c);
          candidates_.draw_again(c, random);  // now, while the frequent words' factors are in the cache
        }
      }
      classes_[c].tokens.clear();
    }
    candidates_.undrawn_targets().step();
  }

  void finish() {
    for (size_t c = 0; c < classes_.size(); ++c) {
      if (!classes_[c].p.empty()) gradient_by_words(c);
    }
    candidates_.clear();
  }

 private:
  static constexpr float kNever = -1e30f;         // as a logit
  static constexpr float kMostAccumulated = 512;  // tokens, which bounds the memory of a very large class

  struct Accumulated {
    std::vector<int32_t> tokens;  // of this batch
    Buffer p, errors;             // a row for each token since the last step
    Buffer bias_gradient;
  };

  // A row of logits has a column for each candidate, and a last one for a target that is not among them.
  void gradient_by_p(const Predictions& batch, size_t c) {
    Accumulated& sums = classes_[c];
    BatchWords& undrawn = candidates_.undrawn_targets();
    const size_t count = sums.tokens.size(), earlier = sums.p.size() / dim_;
    const size_t last = candidates_.size(c), columns = last + 1;
    for (const int32_t i : sums.tokens) sums.p.insert(sums.p.end(), batch.p + i * dim_, batch.p + (i + 1) * dim_);
    sums.errors.resize((earlier + count) * columns);
    sums.bias_gradient.resize(columns);

    const float* const r = candidates_.vectors(c);
    const float* const b = candidates_.biases(c);
    float* const errors = &sums.errors[earlier * columns];  // which are logits at first
    products_.dots(&sums.p[earlier * dim_], count, r, last, dim_, errors, columns);
    for (size_t k = 0; k < count; ++k) {
      const int32_t i = sums.tokens[k], word = batch.targets[i];
      const auto [is_drawn, place] = candidates_.place_of_target(i);
      const float* const p = batch.p + i * dim_;
      float* const row = errors + k * columns;
      row[last] = is_drawn ? kNever : kernels_.dot(p, undrawn.vector(place), dim_) + candidates_.bias(word);
      batch.losses[i] += kernels_.softmax_gradient(row, b, columns, is_drawn ? place : last, token_weights_[word], alpha_,
                                                   sums.bias_gradient.data());
      batch.losses[i] -= candidates_.ln_chance(word);
      if (!is_drawn) pass_back(row[last], p, batch.dp + i * dim_, undrawn, place, dim_);
    }
    make_room(product_, count * dim_);
    products_.combine({errors, columns, 1}, count, r, last, dim_, product_.data());
    for (size_t k = 0; k < count; ++k) kernels_.add(&product_[k * dim_], 1, dim_, batch.dp + sums.tokens[k] * dim_);
  }

  void gradient_by_words(size_t c) {
    Accumulated& sums = classes_[c];
    const size_t words = candidates_.size(c), tokens = sums.p.size() / dim_;
    make_room(product_, words * dim_);
    products_.combine({sums.errors.data(), 1, words + 1}, words, sums.p.data(), tokens, dim_, product_.data());
    candidates_.step(c, product_.data(), sums.bias_gradient.data());
    sums.p.clear();
    sums.errors.clear();
    sums.bias_gradient.clear();
  }

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const ThinProducts& products_ = thin_products();
  const int32_t* const class_of_ = net_.ints.at("class_of");
  const float* const token_weights_ = net_.floats.at("token_weights");
  const float alpha_ = net_.recipe.at("self_normalisation"), accumulation_ = net_.recipe.at("accumulation");
  const size_t dim_ = net_.dim;
  Candidates candidates_{net_};
  std::vector<Accumulated> classes_{candidates_.classes()};
  Buffer product_;
};

class ClassFactoredSoftmax final : public Loss {
 public:
  explicit ClassFactoredSoftmax(const Network& network) : class_term_(network), word_term_(network) {}

  void learn(const Predictions& batch, Random& random) override {
    class_term_.learn(batch, random);
    word_term_.learn(batch, random);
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
  explicit NoiseContrastiveEstimation(const Network& network) : net_(network) {}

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
        pass_back(error, p, batch.dp + i * dim_, words_, row, dim_);
      }
    }
    words_.step();
  }

 private:
  const Network& net_;
  const int32_t* const tokens_ = net_.ints.at("tokens");
  const float* const ln_noise_ = net_.floats.at("ln_noise");
  const size_t dim_ = net_.dim, samples_ = net_.recipe.at("noise_samples");
  OutputWeights weights_{net_};
  BatchWords words_{net_, weights_};
  std::vector<int32_t> rows_;  // among `words_`: of each target, and then of its samples
};

}  // namespace

std::unique_ptr<Loss> make_loss(const Network& network) {
  if (network.recipe.at("noise_samples") > 0) return std::make_unique<NoiseContrastiveEstimation>(network);
  return std::make_unique<ClassFactoredSoftmax>(network);
}

}  // namespace morphlm
