// q̃(w) W_j, for all j, of recent words that the file holds no such rows for. Not thread-safe.
//
// They lie in a ring. For running text it stays small enough for the processor's cache. It grows when most words come
// back after they have left it, as in a decoder.
#pragma once

#include <memory>
#include <vector>

#include "core/neural/classes/network.h"
#include "core/neural/model.h"

namespace morphlm {

class ProjectionCache {
 public:
  // Both must outlive this.
  ProjectionCache(const Model& model, const ClassNetwork& network);

  // A row for each j, end to end. They last until the next call.
  const float* of(const Word& word) {
    const float* const found = find(word);
    const Word* const missing = &word;
    return found ? found : project(&missing, 1);
  }

  // Says that these words are about to be in histories. The rare ones then share passes over W.
  void expect(const Word* words, size_t count);

 private:
  static constexpr size_t kSmallestRing = 64, kLargestRing = 1024, kPlaces = 8192, kMostAtOnce = 27;

  // Where a word was last put. The tag is a part of its key, and outlives its stay in the ring.
  struct Place {
    uint16_t slot, tag;
  };

  const float* find(const Word& word) const {
    const size_t slot = places_[word.key % kPlaces].slot;
    return keys_[slot] == (word.key | 1) ? &slots_[slot * slot_size_] : nullptr;
  }
  const float* project(const Word* const* words, size_t count);
  void grow_or_wrap();

  const Model& model_;
  const ClassNetwork& network_;
  const size_t slot_size_;
  const std::unique_ptr<float[]> slots_;
  std::vector<uint64_t> keys_;  // of the slots; odd, so that an empty slot matches no word
  std::vector<Place> places_;   // by key
  size_t ring_ = kSmallestRing, next_ = 0;
  size_t returned_ = 0;  // words of this lap that had been in the ring before

  std::vector<uint32_t> factors_;
  std::vector<int16_t> q_values_;
};

}  // namespace morphlm
