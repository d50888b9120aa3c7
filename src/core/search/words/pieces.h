// What a search is told of the decoder that it serves, and of the program that it runs in.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

using Piece = uint32_t;
using Cut = std::vector<Piece>;

// The decoder's pieces or letters, by id. An id beyond them spells nothing.
struct Pieces {
  // The bytes of each in a text, which are none for a special one. A space stands before a piece that begins a word or, if
  // the decoder `marks_ends`, after one that ends a word. A piece may also be a space alone.
  std::vector<std::string> spellings;
  std::vector<Piece> boundaries;  // those that end a sentence
  bool marks_ends = false;

  // Optional: as the decoder's tokeniser writes them, by which a model of these very pieces is recognised.
  std::vector<std::string> names;

  // Optional: the tokeniser's pieces of each word, inside a sentence. Without it, all cuts of a word count alike.
  std::function<std::vector<Cut>(const std::vector<std::string>& words)> cut;

  std::string_view spelling(Piece piece) const { return piece < spellings.size() ? spellings[piece] : std::string_view(); }
};

// The model's text settings, as the methods of morphlm.text.settings.TextSettings. Any thread may call them.
struct TextRules {
  std::function<std::string(std::string_view)> respell;
  std::function<std::string(std::string_view)> apply;  // optional, but for a model that has a SentencePiece file
};

}  // namespace morphlm
