#include "core/neural/classes/projection_cache.h"

#include "core/kernels/prefetch.h"
#include "core/neural/classes/forward_pass.h"

namespace morphlm {

ProjectionCache::ProjectionCache(const Model& model, const ClassNetwork& network)
    : model_(model),
      network_(network),
      slot_size_(network.projection.map.count),
      slots_(new float[kLargestRing * slot_size_]),
      keys_(kLargestRing),
      places_(kPlaces),
      q_values_(kMostAtOnce * model.shape.width) {}

void ProjectionCache::expect(const Word* words, size_t count) {
  for (const bool unseen : {false, true}) {  // apart, as the kernels are quicker on known words' vectors alone
    const Word* rare[kMostAtOnce];
    size_t waiting = 0;
    for (const Word* word = words; word != words + count; ++word) {
      const bool has_its_turn = unseen ? word->id == Word::kUnseen : word->id < Word::kUnseen;
      if (!has_its_turn || network_.is_projected(*word) || find(*word)) continue;
      if (!unseen) prefetch_rows(network_.context_vectors, word->id, 1);
      rare[waiting] = word;
      ++waiting;
      if (waiting < kMostAtOnce) continue;
      project(rare, waiting);
      waiting = 0;
    }
    if (waiting) project(rare, waiting);
  }
}

// Gives the words consecutive slots, and returns the first.
const float* ProjectionCache::project(const Word* const* words, size_t count) {
  if (next_ + count > ring_) grow_or_wrap();
  float* const first = &slots_[next_ * slot_size_];
  Quantised q[kMostAtOnce];
  for (size_t i = 0; i < count; ++i) {
    q[i] = context_vector(model_, network_, *words[i], factors_, &q_values_[i * model_.shape.width]);
    const uint64_t key = words[i]->key;
    const uint16_t tag = key >> 48;
    Place& place = places_[key % kPlaces];
    if (place.tag == tag) ++returned_;
    place = {static_cast<uint16_t>(next_), tag};
    keys_[next_] = key | 1;
    ++next_;
  }
  kernels().affine(network_.projection.map, q, count, first);
  return first;
}

void ProjectionCache::grow_or_wrap() {
  const bool most_returned = 2 * returned_ >= ring_;
  returned_ = 0;
  if (most_returned && ring_ < kLargestRing) {
    ring_ *= 2;
  } else {
    next_ = 0;
  }
}

}  // namespace morphlm
