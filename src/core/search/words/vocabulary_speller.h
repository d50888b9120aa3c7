// How the words of a vocabulary are spelt, for a model that has no speller of its own. Immutable.
//
// It is a Witten-Bell model of five letters in a row. Each word counts once, as unseen words are most like the rare ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/engine/memory/key_table.h"

namespace morphlm {

class VocabularySpeller {
 public:
  explicit VocabularySpeller(const std::vector<std::string>& words);

  double ln_of_word(std::string_view word) const { return ln_of(word, true); }
  double ln_of_beginning(std::string_view prefix) const { return ln_of(prefix, false); }  // of all the words that begin so

 private:
  // Of some letters in a row.
  struct Counts {
    uint32_t own, followers, distinct_followers;
  };

  double ln_of(std::string_view text, bool is_whole) const;

  KeyTable<Counts> counts_;
};

}  // namespace morphlm
