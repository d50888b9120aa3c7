#include "core/training/word_softmax.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace morphlm {
namespace {

constexpr size_t kMostWaiting = 512;  // tokens; bounds the memory of a very large class
constexpr float kNever = -1e30f;      // as a logit

}  // namespace

WordSoftmax::WordSoftmax(const Network& network)
    : net_(network), sums_(network, network.output), classes_(network.classes), outsiders_(network.words) {}

void WordSoftmax::learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients, float* surprises) {
  for (size_t i = 0; i < targets.size(); ++i) {
    const size_t c = net_.class_of[targets[i]];
    if (classes_[c].rivals.empty()) choose_rivals(c, random);
    classes_[c].arrived.push_back(i);
  }
  find_outsiders(targets);
  for (size_t c = 0; c < net_.classes; ++c) {
    Class& each = classes_[c];
    if (!each.arrived.empty() && each.rivals.size() > 1) {
      learn_class(c, p, targets, gradients, surprises);
      if (each.p.size() / net_.dim >= std::min<float>(each.rivals.size() * net_.patience, kMostWaiting)) {
        update(c);
        if (is_sampled(c)) choose_rivals(c, random);  // now, while the frequent words' factors are in the cache
      }
    }
    each.arrived.clear();
  }
  sums_.update(outsiders_.values(), outsider_gradients_.data());
  step_biases(outsiders_.values(), outsider_bias_gradients_.data());
}

void WordSoftmax::finish() {
  for (size_t c = 0; c < net_.classes; ++c) {
    if (!classes_[c].p.empty()) update(c);
    classes_[c].rivals.clear();
  }
}

void WordSoftmax::compose(size_t first, size_t last) {
  for (size_t c = first; c < last; ++c) {
    if (is_sampled(c)) continue;
    std::vector<int32_t> words(net_.class_starts[c + 1] - net_.class_starts[c]);
    std::iota(words.begin(), words.end(), net_.class_starts[c]);
    sums_.compose(words, shared_vectors(c));
  }
}

// The chances are laid end to end, and a word is drawn wherever they pass a whole number.
void WordSoftmax::choose_rivals(size_t c, Random& random) {
  Class& each = classes_[c];
  each.rivals.clear();
  double reached = is_sampled(c) ? uniform(random) : 0;
  for (int32_t word = net_.class_starts[c]; word < net_.class_starts[c + 1]; ++word) {
    if ((reached += net_.rival_chances[word]) >= each.rivals.size() + 1) each.rivals.push_back(word);
  }
  if (!is_sampled(c)) return;
  each.vectors.resize(each.rivals.size() * net_.dim);
  sums_.compose(each.rivals, each.vectors.data());
  each.biases.clear();
  for (const int32_t word : each.rivals) each.biases.push_back(bias_of(word));
}

void WordSoftmax::find_outsiders(const std::vector<int32_t>& targets) {
  outsiders_.clear();
  places_.clear();
  for (const int32_t word : targets) {
    const size_t c = net_.class_of[word];
    if (net_.rival_chances[word] >= 1) {  // and so are all before it
      places_.push_back(word - net_.class_starts[c]);
    } else {
      const std::vector<int32_t>& rivals = classes_[c].rivals;
      const auto found = std::lower_bound(rivals.begin(), rivals.end(), word);
      places_.push_back(found != rivals.end() && *found == word ? found - rivals.begin() : ~outsiders_.add(word));
    }
  }
  const size_t count = outsiders_.values().size();
  make_room(outsider_vectors_, count * net_.dim);
  sums_.compose(outsiders_.values(), outsider_vectors_.data());
  outsider_gradients_.assign(count * net_.dim, 0);
  outsider_bias_gradients_.assign(count, 0);
}

void WordSoftmax::learn_class(size_t c, const float* p, const std::vector<int32_t>& targets, float* gradients, float* surprises) {
  Class& each = classes_[c];
  const size_t count = each.arrived.size(), size = each.rivals.size(), dim = net_.dim, earlier = each.p.size() / dim;
  const float* vectors = is_sampled(c) ? each.vectors.data() : shared_vectors(c);
  if (!is_sampled(c)) each.biases.assign(b_.values + net_.class_starts[c], b_.values + net_.class_starts[c + 1]);
  for (const int32_t i : each.arrived) each.p.insert(each.p.end(), p + i * dim, p + (i + 1) * dim);
  each.logit_gradients.resize((earlier + count) * (size + 1));
  each.biases.resize(size + 1);
  each.bias_gradient.resize(size + 1);
  float* const logits = &each.logit_gradients[earlier * (size + 1)];

  products_.dots(&each.p[earlier * dim], count, vectors, size, dim, logits, size + 1);
  for (size_t t = 0; t < count; ++t) {
    const int32_t i = each.arrived[t], word = targets[i], place = places_[i];
    float* const row = logits + t * (size + 1);
    const float* const own = place < 0 ? &outsider_vectors_[~place * dim] : nullptr;
    row[size] = own ? kernels_.dot(p + i * dim, own, dim) + bias_of(word) : kNever;
    surprises[i] += kernels_.softmax_gradient(row, each.biases.data(), size + 1, own ? size : place, net_.token_weights[word],
                                              net_.self_normalisation, each.bias_gradient.data());
    if (net_.rival_chances[word] < 1) surprises[i] -= std::log(net_.rival_chances[word]);
    if (own) {
      kernels_.add(own, row[size], dim, gradients + i * dim);
      kernels_.add(p + i * dim, row[size], dim, &outsider_gradients_[~place * dim]);
      outsider_bias_gradients_[~place] += row[size];
    }
  }
  make_room(scratch_, count * dim);
  products_.combine({logits, size + 1, 1}, count, vectors, size, dim, scratch_.data());
  for (size_t t = 0; t < count; ++t) kernels_.add(&scratch_[t * dim], 1, dim, gradients + each.arrived[t] * dim);
}

void WordSoftmax::update(size_t c) {
  Class& each = classes_[c];
  const size_t size = each.rivals.size(), dim = net_.dim;
  make_room(scratch_, size * dim);
  products_.combine({each.logit_gradients.data(), 1, size + 1}, size, each.p.data(), each.p.size() / dim, dim,
                    scratch_.data());
  sums_.update(each.rivals, scratch_.data());
  step_biases(each.rivals, each.bias_gradient.data());
  if (!is_sampled(c)) sums_.compose(each.rivals, shared_vectors(c));
  each.p.clear();
  each.logit_gradients.clear();
  each.bias_gradient.clear();
}

void WordSoftmax::step_biases(const std::vector<int32_t>& words, const float* gradient) {
  for (size_t first = 0, last = 0; first < words.size(); first = last) {
    while (++last < words.size() && words[last] == words[last - 1] + 1) continue;
    const int32_t word = words[first];
    kernels_.step_each(gradient + first, last - first, net_.rate_of(b_), b_.squares + word, b_.values + word);
  }
}

float WordSoftmax::bias_of(int32_t word) const { return b_.values[word] - std::log(net_.rival_chances[word]); }

}  // namespace morphlm
