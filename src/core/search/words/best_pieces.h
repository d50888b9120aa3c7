// The few pieces of the highest scores, of those that it is offered.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/search/words/pieces.h"

namespace morphlm {

class BestPieces {
 public:
  explicit BestPieces(size_t count) : count_(count) {}

  float least() const { return heap_.size() < count_ ? -INFINITY : heap_[0].first; }

  void offer(float score, Piece piece) {
    if (heap_.size() == count_) {
      if (!(score > heap_[0].first)) return;
      std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
      heap_.pop_back();
    }
    heap_.emplace_back(score, piece);
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  }

  Cut pieces() const {
    Cut found;
    for (const auto& [score, piece] : heap_) found.push_back(piece);
    return found;
  }

 private:
  const size_t count_;
  std::vector<std::pair<float, Piece>> heap_;
};

}  // namespace morphlm
