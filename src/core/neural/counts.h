// The counts inside a model: an interpolated n-gram model whose lowest order is the network. With h_k the last k words,
//
//     P_k(w) = α(h_k, w) + γ(h_k) P_k-1(w)        P_0(w) = P_network(w | h)
//
// up to the longest history in the table. A history's α and its γ sum to 1. Immutable.
//
// The table is a CountTable. Versions 2 and 3 have α and γ as floats in an NgramTable, which is used as it lies.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "core/backoff/ngram_table.h"
#include "core/file/model_file.h"
#include "core/neural/buckets.h"
#include "core/neural/count_table.h"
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

  // `words` includes `<s>`. A file with neither section leaves everything to the network. Throws FileError.
  Counts(const ModelFile& file, size_t words, WordId unknown);

  // `history` is `length` words, oldest first, and w is in the vocabulary.
  Blend blend(const Word* history, size_t length, WordId w) const;
  void prefetch(const Word* history, size_t length, WordId w) const;

  // The same for running text, more quickly and with its own prefetching. `targets` ascend. Each is a place in `words`
  // with `length` words before it, and one that cannot be predicted counts as `<unk>`.
  void blend(const Word* words, const uint32_t* targets, size_t count, size_t length, Blend* out) const;

  // The words to which a history that ends in `last` may give counts. The first call makes a pass over the table.
  Buckets::Bucket followers(const Word& last) const;

 private:
  static constexpr size_t kStretch = 256;  // words that are looked up together

  void blend_stretch(const Word* words, size_t count, size_t length, Blend* out) const;
  Blend blend_floats(const Word* history, size_t length, WordId w) const;
  void read_floats(const ModelFile& file);
  void list_followers() const;
  WordId counted_as(const Word& word) const { return word.id == Word::kUnseen ? unknown_ : word.id; }
  WordId predicted_as(const Word& word) const { return word.id < words_ - 1 ? word.id : unknown_; }

  const WordId unknown_;
  const size_t words_;
  std::optional<CountTable> table_;
  NgramTable floats_;
  size_t float_slots_ = 0;

  mutable std::once_flag listed_;
  mutable Buckets followers_;
};

}  // namespace morphlm
