#include "core/training/class_softmax.h"

#include <algorithm>

namespace morphlm {

void ClassSoftmax::learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients,
                         float* surprises) {
  constexpr size_t kAtOnce = 384;  // tokens whose logits stay in the cache
  const size_t dim = net_.dim;
  s_gradient_.assign(net_.classes * dim, 0);
  t_gradient_.assign(net_.classes, 0);
  logits_.resize(kAtOnce * net_.classes);
  for (size_t i = 0; i < targets.size(); i += kAtOnce) {
    const size_t count = std::min(kAtOnce, targets.size() - i);
    net_.multiply(p + i * dim, 'N', s_.values, 'T', count, net_.classes, dim, 0, logits_.data());
    if (net_.class_draws) {
      by_draws(p + i * dim, &targets[i], count, random, gradients + i * dim, surprises + i);
    } else {
      by_products(p + i * dim, &targets[i], count, gradients + i * dim, surprises + i);
    }
  }
  net_.step(s_, s_gradient_.data());
  net_.step(t_, t_gradient_.data());
}

void ClassSoftmax::by_products(const float* p, const int32_t* targets, size_t count, float* gradients, float* surprises) {
  const size_t classes = net_.classes, dim = net_.dim;
  for (size_t i = 0; i < count; ++i) {
    surprises[i] = kernels_.softmax_gradient(&logits_[i * classes], t_.values, classes, net_.class_of[targets[i]],
                                             net_.token_weights[targets[i]], net_.self_normalisation, t_gradient_.data());
  }
  net_.multiply(logits_.data(), 'N', s_.values, 'N', count, dim, classes, 0, gradients);
  net_.multiply(logits_.data(), 'T', p, 'N', classes, dim, count, 1, s_gradient_.data());
}

void ClassSoftmax::by_draws(const float* p, const int32_t* targets, size_t count, Random& random, float* gradients,
                            float* surprises) {
  const size_t classes = net_.classes, dim = net_.dim, draws = net_.class_draws;
  sums_.resize(classes + kMostLanes);
  drawn_.resize(draws + 1);
  shares_.resize(draws + 1);
  for (size_t i = 0; i < count; ++i, p += dim, gradients += dim) {
    const float weight = net_.token_weights[targets[i]];
    float* const logits = &logits_[i * classes];
    const float ln_z = kernels_.draw(logits, t_.values, classes, draws, uniform(random), sums_.data(), drawn_.data());
    surprises[i] = ln_z - logits[net_.class_of[targets[i]]];
    size_t last = 0;
    shares_[0] = weight / draws;
    for (size_t k = 1; k < draws; ++k) {  // equal draws are neighbours
      const bool same = drawn_[k] == drawn_[last];
      shares_[last + !same] = same * shares_[last] + weight / draws;
      drawn_[last += !same] = drawn_[k];
    }
    drawn_[++last] = net_.class_of[targets[i]];
    shares_[last] = -weight;
    kernels_.sum_rows(s_.values, drawn_.data(), shares_.data(), last + 1, dim, gradients);
    for (size_t k = 0; k <= last; ++k) {
      kernels_.add(p, shares_[k], dim, &s_gradient_[drawn_[k] * dim]);
      t_gradient_[drawn_[k]] += shares_[k];
    }
  }
}

}  // namespace morphlm
