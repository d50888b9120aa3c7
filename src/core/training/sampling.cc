#include "core/training/sampling.h"

#include <algorithm>

namespace morphlm {

void Candidates::prepare(const std::vector<int32_t>& targets, Random& random) {
  undrawn_.clear();
  places_.clear();
  for (const int32_t target : targets) {
    if (!size(class_of_[target])) draw(class_of_[target], random);
    places_.push_back(find(target));
  }
  undrawn_.compose();
}

Candidates::Place Candidates::find(int32_t target) {
  const size_t c = class_of_[target];
  if (chances_[target] >= 1) return {true, size_t(target - starts_[c])};  // as all words before it are certain too
  const std::vector<int32_t>& words = of_class_[c].words;
  const auto found = std::lower_bound(words.begin(), words.end(), target);
  if (found != words.end() && *found == target) return {true, size_t(found - words.begin())};
  return {false, size_t(undrawn_.add(target))};
}

// Systematic sampling: the chances are laid end to end, and a word is drawn wherever they pass a whole number.
void Candidates::draw(size_t c, Random& random) {
  auto& [words, vectors, biases] = of_class_[c];
  words.clear();
  double reached = is_sampled(c) ? uniform(random) : 0;
  for (int32_t word = starts_[c]; word < starts_[c + 1]; ++word) {
    reached += chances_[word];
    if (reached >= words.size() + 1) words.push_back(word);
  }
  biases.assign(words.size() + 1, 0);
  if (!is_sampled(c)) return;
  vectors.resize(words.size() * net_.dim);
  weights_.compose(words, vectors.data());
  for (size_t k = 0; k < words.size(); ++k) biases[k] = bias(words[k]);
}

void Candidates::draw_again(size_t c, Random& random) {
  if (is_sampled(c)) draw(c, random);
}

const float* Candidates::biases(size_t c) {
  if (!is_sampled(c)) std::copy_n(weights_.biases() + starts_[c], size(c), of_class_[c].biases.begin());
  return of_class_[c].biases.data();
}

void Candidates::step(size_t c, const float* vector_gradients, const float* bias_gradients) {
  weights_.step(of_class_[c].words, vector_gradients, bias_gradients);
  if (!is_sampled(c)) weights_.compose(of_class_[c].words, shared_vectors(c));
}

void Candidates::clear() {
  for (OfClass& each : of_class_) each.words.clear();
}

}  // namespace morphlm
