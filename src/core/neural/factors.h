// Finds the known factors of a word that the model never saw. morphlm/text/factors.py names them for training:
// '<' marks a prefix, '=' a stem and '>' a suffix.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/file/model_file.h"
#include "core/file/string_index.h"

namespace morphlm {

class Factors {
 public:
  static constexpr size_t kMostInAWord = 100;

  Factors(const ModelFile& file, uint32_t count);

  // What the index holds for a factor.
  static uint64_t hash(char label, std::string_view letters);

  // Replaces `rows` by the rows of the word's known factors, and returns the weight that each has in the sum.
  float find(std::string_view word, std::vector<uint32_t>& rows) const;

 private:
  // The section "factor_scheme". Bit n of a mask is set if affixes of n characters are factors.
  // With no bit set, words are segmented into morphs.
  struct Scheme {
    uint32_t prefix_lengths, suffix_lengths;
  };

  bool has_affixes() const { return scheme_.prefix_lengths || scheme_.suffix_lengths; }

  // Both take the byte offset of each character, and of the word's end.
  void find_affixes(std::string_view word, const uint16_t* starts, size_t length, std::vector<uint32_t>& rows) const;
  void find_morphs(std::string_view word, const uint16_t* starts, size_t length, std::vector<uint32_t>& rows) const;

  Scheme scheme_;
  StringIndex index_;
  const float* costs_;  // -ln of each morph's share among the word types
};

}  // namespace morphlm
