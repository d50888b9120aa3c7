// Numbers grouped by a small key, by a counting sort.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace morphlm {

class Buckets {
 public:
  struct Item {
    uint32_t key, value;
  };

  struct Bucket {
    const uint32_t *first, *last;
    const uint32_t* begin() const { return first; }
    const uint32_t* end() const { return last; }
  };

  // Replaces the contents. Each key is below `keys`, and a bucket keeps the order of its items.
  void fill(const std::vector<Item>& items, size_t keys) {
    starts_.assign(keys + 2, 0);
    for (const Item& item : items) ++starts_[item.key + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    values_.resize(items.size());
    for (const Item& item : items) {
      uint32_t& next = starts_[item.key + 1];  // ends up at the start of the next bucket
      values_[next] = item.value;
      ++next;
    }
  }

  Bucket operator[](size_t key) const { return {values_.data() + starts_[key], values_.data() + starts_[key + 1]}; }

 private:
  std::vector<uint32_t> starts_, values_;
};

}  // namespace morphlm
