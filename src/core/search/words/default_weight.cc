#include "core/search/words/default_weight.h"

#include <cmath>
#include <unordered_set>

#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr size_t kSentences = 60, kLongestSentence = 1000;
constexpr double kHighestWeight = 0.24, kWeightIfNoWordIsWhole = 0.55;
constexpr double kSlightWeight = 0.01;  // with which a model only settles ties and ends loops

}  // namespace

std::vector<std::string> sample_of(const WordTables& tables) {
  const SharedModel model = underlying(tables.model);
  std::vector<std::vector<std::string>> sentences(kSentences, {std::string(kBegin)});
  for (size_t length = 1; length <= kLongestSentence; ++length) {
    Runs histories;
    std::vector<uint64_t> seeds;
    std::vector<size_t> growing;
    for (size_t i = 0; i < kSentences; ++i) {
      if (sentences[i].back() == kEnd) continue;
      const Words last(sentences[i].end() - std::min(length, model->order()), sentences[i].end());
      histories.add(last.data(), last.data() + last.size());
      seeds.push_back(mix(mix(1, i), length));
      growing.push_back(i);
    }
    if (growing.empty()) break;
    const std::vector<std::string> drawn = model->draw(histories, seeds);
    for (size_t i = 0; i < growing.size(); ++i) sentences[growing[i]].push_back(drawn[i]);
  }
  std::vector<std::string> texts;
  for (const std::vector<std::string>& sentence : sentences) {
    Words tokens;
    std::copy_if(sentence.begin() + 1, sentence.end(), back_inserter(tokens), [](auto& each) { return each != kEnd && each != kUnknownWord; });
    texts.push_back(tables.reader.text_of(tokens));
  }
  return texts;
}

double default_weight(const WordTables& tables) {
  const Beginnings& beginnings = tables.reader.beginnings;
  if (beginnings.words().size() <= 2) return 0;  // it has only the markers
  const std::unordered_set<std::string_view> spellings(tables.pieces.spellings.begin(), tables.pieces.spellings.end());
  const auto is_piece = [&](const std::string& word) { return spellings.count(tables.pieces.marks_ends ? word + ' ' : ' ' + word); };
  double words = 0, whole = 0;
  const auto count = [&](std::string_view text, double times) {
    const std::string small = lowered(text) + ' ';
    std::string word;
    for (std::string_view rest = small; !rest.empty();) {
      const uint32_t code = take_character(rest);
      if (is_letter(code) && code - '0' >= 10) {
        append_character(code, word);
      } else if (!word.empty()) {
        words += times;
        if (is_piece(word) || is_piece(capitalised(word))) whole += times;
        word.clear();
      }
    }
  };
  if (tables.reader.units() != Reader::Units::kWords) {
    for (const std::string& sentence : sample_of(tables)) count(sentence, 1);
  } else {
    for (size_t w = 0; w < beginnings.words().size(); ++w) {
      if (beginnings.words()[w] == kUnknownWord) words += beginnings.unigrams()[w];
      else if (beginnings.words()[w] != kEnd) count(beginnings.words()[w], beginnings.unigrams()[w]);
    }
  }
  const double weight = kWeightIfNoWordIsWhole * (1 - whole / (words + 1e-9));
  return weight < kLeastUsefulWeight ? kSlightWeight : std::round(1000 * std::min(weight, kHighestWeight)) / 1000;
}

}  // namespace morphlm
