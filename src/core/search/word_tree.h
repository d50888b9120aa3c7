// A vocabulary in the order of how its words are cut, so that the words with one beginning lie together, and their
// probability is one sum (Hori, Cho & Watanabe 2018). A symbol is a tokeniser's piece, or a byte. Immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace morphlm {

class WordTree {
 public:
  using Cut = std::vector<uint32_t>;

  // By word id. A word with no symbols is left out.
  explicit WordTree(std::vector<Cut> cuts);

  // `p` has each word's probability after some history. Returns that of the words whose cut begins with `path`.
  double mass(const float* p, const Cut& path) const;

  // Adds to next[s] the probability of the words whose cut goes on from `path` with s, and returns that of those whose
  // cut ends there. `next` has room for every symbol.
  double branch(const float* p, const Cut& path, double* next) const;

 private:
  std::pair<const uint32_t*, const uint32_t*> below(const Cut& path) const;

  const std::vector<Cut> cuts_;
  std::vector<uint32_t> sorted_;
};

}  // namespace morphlm
