// The negative samples that spare a large class's softmax most of its work. loss.cc takes the gradients.
#pragma once

#include <cmath>
#include <vector>

#include "core/training/output_words.h"

namespace morphlm {

// The words that the softmax of each class is over. A small class has all of its own. A large one has a sampled softmax:
// a target competes with negative samples, which are drawn anew after each step. Every logit then loses the ln of its
// word's chance of being drawn, so the best weights are those of the whole softmax.
class Candidates {
 public:
  struct Place {
    bool is_drawn;
    size_t index;  // among the class's candidates if so, and otherwise among `undrawn_targets`
  };

  explicit Candidates(const Network& network) : net_(network) {}

  // Draws for the classes of these targets that have no candidates yet, and finds each target's place.
  void prepare(const std::vector<int32_t>& targets, Random& random);
  Place place_of_target(size_t i) const { return places_[i]; }
  BatchWords& undrawn_targets() { return undrawn_; }

  size_t classes() const { return of_class_.size(); }
  size_t size(size_t c) const { return of_class_[c].words.size(); }
  const float* vectors(size_t c) const { return is_sampled(c) ? of_class_[c].vectors.data() : shared_vectors(c); }
  const float* biases(size_t c);  // as `bias` gives them, and then a 0
  float bias(int32_t word) const { return weights_.biases()[word] - ln_chance(word); }
  float ln_chance(int32_t word) const { return chances_[word] < 1 ? std::log(chances_[word]) : 0; }

  void step(size_t c, const float* vector_gradients, const float* bias_gradients);
  void draw_again(size_t c, Random& random);
  void clear();

 private:
  struct OfClass {
    std::vector<int32_t> words;  // in rising order
    Buffer vectors, biases;
  };

  bool is_sampled(size_t c) const { return chances_[starts_[c + 1] - 1] < 1; }
  float* shared_vectors(size_t c) const { return shared_vectors_ + shared_starts_[c] * net_.dim; }
  void draw(size_t c, Random& random);
  Place find(int32_t target);

  const Network& net_;
  const int32_t* const class_of_ = net_.ints.at("class_of");
  const int32_t* const starts_ = net_.ints.at("class_starts");
  const float* const chances_ = net_.floats.at("sampling_chances");  // they fall within a class
  float* const shared_vectors_ = net_.floats.at("shared_vectors");   // for all threads: r̃ of the classes that are whole
  const int32_t* const shared_starts_ = net_.ints.at("shared_starts");
  OutputWeights weights_{net_};
  std::vector<OfClass> of_class_{net_.weights.at("class_biases").rows};
  std::vector<Place> places_;
  BatchWords undrawn_{net_, weights_};
};

}  // namespace morphlm
