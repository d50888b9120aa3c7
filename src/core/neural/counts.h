// The counts inside a model: an interpolated n-gram model whose lowest order is the network. With h_k the last k words,
//
//     P_k(w) = α(h_k, w) + γ(h_k) P_k-1(w)        P_0(w) = P_network(w | h)
//
// up to the longest history in the table. A history's α and its γ sum to 1. Immutable.
#pragma once

#include <mutex>
#include <vector>

#include "core/backoff/ngram_table.h"
#include "core/file/model_file.h"
#include "core/neural/buckets.h"
#include "core/neural/word.h"

namespace morphlm {

// P(w | h) = counted + rest · P_network(w | h)
struct Blend {
  double counted = 0, rest = 1;
};

class Counts {
 public:
  // The section "ngrams", from the n-grams in order of length: `words` unigrams, and then longer ones whose `suffix`
  // is a place in this list.
  static std::vector<NgramSlot> build(const NgramSlot* ngrams, size_t count, size_t words);

  // `words` includes `<s>`. A file without the section leaves everything to the network. Throws FileError.
  Counts(const ModelFile& file, size_t words, WordId unknown);

  // `history` is `length` words, oldest first, and w is in the vocabulary.
  Blend blend(const Word* history, size_t length, WordId w) const;
  void prefetch(const Word* history, size_t length, WordId w) const;

  // The words to which a history that ends in `last` may give counts. The first call makes a pass over the table.
  Buckets::Bucket followers(const Word& last) const;

 private:
  void list_followers() const;
  WordId counted_as(const Word& word) const { return word.id == Word::kUnseen ? unknown_ : word.id; }

  const WordId unknown_;
  const size_t words_, slots_;  // no slots, if the file has no counts
  NgramTable table_;

  mutable std::once_flag listed_;
  mutable Buckets followers_;
};

}  // namespace morphlm
