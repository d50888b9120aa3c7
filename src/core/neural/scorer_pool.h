// Lends each thread a Scorer of its own. It has no lock, so a fork cannot leave it locked.
#pragma once

#include <atomic>
#include <memory>

#include "core/neural/scorer.h"

namespace morphlm {

class ScorerPool {
  struct alignas(64) Slot {
    std::atomic<bool> is_lent = false;
    std::unique_ptr<Scorer> scorer;
  };

 public:
  ScorerPool(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise)
      : model_(std::move(model)), cache_(std::move(cache)), normalise_(normalise) {}

  std::unique_ptr<Scorer> new_scorer() const { return model_->network->new_scorer(model_, cache_, normalise_); }

  // A scorer, for as long as this lives.
  class Loan {
   public:
    explicit Loan(const ScorerPool& pool) : pool_(pool), slot_(pool.free_slot()) {
      if (!slot_) slot_ = &spare_;
    }
    ~Loan() { slot_->is_lent.store(false, std::memory_order_release); }

    Scorer& scorer() {
      if (!slot_->scorer) slot_->scorer = pool_.new_scorer();
      return *slot_->scorer;
    }

    // Adds what the scorer has asked of the cache to the cache's counts.
    void report_lookups() {
      const Lookups lookups = scorer().take_lookups();
      pool_.cache_->hits += lookups.hits;
      pool_.cache_->misses += lookups.misses;
    }

   private:
    const ScorerPool& pool_;
    Slot* slot_;
    Slot spare_;  // for when all of the pool's are lent
  };

 private:
  Slot* free_slot() const {
    for (Slot& slot : slots_) {
      if (!slot.is_lent.exchange(true, std::memory_order_acquire)) return &slot;
    }
    return nullptr;
  }

  const std::shared_ptr<const Model> model_;
  const std::shared_ptr<FloatCache> cache_;
  const bool normalise_;
  mutable Slot slots_[256];
};

}  // namespace morphlm
