#include "core/search/word_tree.h"

#include <algorithm>

namespace morphlm {

WordTree::WordTree(std::vector<Cut> cuts) : cuts_(std::move(cuts)) {
  for (uint32_t w = 0; w < cuts_.size(); ++w) {
    if (!cuts_[w].empty()) sorted_.push_back(w);
  }
  std::sort(sorted_.begin(), sorted_.end(), [&](uint32_t a, uint32_t b) { return cuts_[a] < cuts_[b]; });
}

std::pair<const uint32_t*, const uint32_t*> WordTree::below(const Cut& path) const {
  const uint32_t* const end = sorted_.data() + sorted_.size();
  const uint32_t* const first = std::partition_point(sorted_.data(), end, [&](uint32_t w) { return cuts_[w] < path; });
  return {first, std::partition_point(first, end, [&](uint32_t w) {
            return cuts_[w].size() >= path.size() && std::equal(path.begin(), path.end(), cuts_[w].begin());
          })};
}

double WordTree::mass(const float* p, const Cut& path) const {
  double sum = 0;
  for (auto [w, end] = below(path); w != end; ++w) sum += p[*w];
  return sum;
}

double WordTree::branch(const float* p, const Cut& path, double* next) const {
  double ended = 0;
  for (auto [w, end] = below(path); w != end; ++w) (cuts_[*w].size() == path.size() ? ended : next[cuts_[*w][path.size()]]) += p[*w];
  return ended;
}

}  // namespace morphlm
