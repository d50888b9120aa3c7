// log Z of a softmax: from the cache, or computed and then cached. Not thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/engine/cache.h"
#include "core/kernels/kernels.h"

namespace morphlm {

class Normalisers {
 public:
  struct Lookups {
    uint64_t hits = 0, misses = 0;
  };

  explicit Normalisers(std::shared_ptr<FloatCache> cache) : cache_(std::move(cache)) {}

  // `key` stands for the softmax and `p` together.
  float log_z(const Affine& softmax, uint64_t key, Quantised p);

  // Sets *out to the same number, now or by the next flush(), so that several misses share one pass over the rows.
  // All requests between two flushes must be of one softmax.
  void request(const Affine& softmax, uint64_t key, Quantised p, float* out);
  void flush(const Affine& softmax);

  void prefetch(uint64_t key) const { cache_->prefetch(key); }

  // Lookups since the last call.
  Lookups take_lookups();

 private:
  struct Waiter {
    size_t miss;
    float* out;
  };

  const std::shared_ptr<FloatCache> cache_;
  const Kernels& kernels_ = kernels();
  Lookups lookups_;
  std::vector<uint64_t> missed_keys_;
  std::vector<Quantised> missed_;
  std::vector<Waiter> waiters_;
  std::vector<float> logits_;
};

}  // namespace morphlm
