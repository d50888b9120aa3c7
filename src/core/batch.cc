#include "core/batch.h"

#include <algorithm>

namespace morphlm {
namespace {

constexpr size_t kFlushAt = Scorer::kBlock - 200;  // targets; a sentence more still fits the block

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Words waiting to be scored, each after its history.
class Queue {
 public:
  explicit Queue(Scorer& scorer) : scorer_(scorer), model_(scorer.model()) {}

  void pad(const Word& padding) { words_.insert(words_.end(), model_.shape.order - 1, padding); }

  void add_context(const Word& word) {
    if (word.id == model_.begin.id) pad(word);
    words_.push_back(word);
  }

  void add_target(const Word& word) {
    targets_.push_back(words_.size());
    words_.push_back(word);
    scores_.oov.push_back(model_.is_oov(word));
    if (word.id == model_.begin.id) pad(word);
  }

  void end_item() {
    scores_.ends.push_back(scores_.oov.size());
    if (targets_.size() >= kFlushAt) flush();
  }

  const Word* history() const { return words_.data() + words_.size() - (model_.shape.order - 1); }

  TokenScores finish() {
    flush();
    return std::move(scores_);
  }

 private:
  void flush() {
    const size_t done = scores_.log10.size();
    scores_.log10.resize(scores_.oov.size());
    scorer_.score(words_.data(), targets_.data(), targets_.size(), scores_.log10.data() + done);
    words_.clear();
    targets_.clear();
  }

  Scorer& scorer_;
  const Model& model_;
  std::vector<Word> words_;
  std::vector<uint32_t> targets_;
  TokenScores scores_;
};

}  // namespace

TokenScores score_sentences(Scorer& scorer, const std::vector<std::string_view>& sentences, bool bos, bool eos) {
  const Model& model = scorer.model();
  Queue queue(scorer);
  std::vector<Word> words;
  for (const std::string_view sentence : sentences) {
    words.clear();
    for (auto at = sentence.begin(); (at = std::find_if_not(at, sentence.end(), is_space)) != sentence.end();) {
      const auto stop = std::find_if(at, sentence.end(), is_space);
      const std::string_view spelling(&*at, stop - at);
      words.push_back({Word::kUnseen, hash_bytes(spelling), spelling});
      model.index.prefetch(words.back().key);
      at = stop;
    }
    queue.pad(bos ? model.begin : Word{});
    for (Word& word : words) {
      word.id = model.index.find(word.key);
      queue.add_target(word);
    }
    if (eos) queue.add_target(model.end);
    queue.end_item();
  }
  return queue.finish();
}

TokenScores score_ngrams(Scorer& scorer, const std::vector<std::string_view>& words, const std::vector<size_t>& ends) {
  const Model& model = scorer.model();
  Queue queue(scorer);
  size_t start = 0;
  for (const size_t end : ends) {
    queue.pad(Word{});
    for (size_t i = end - std::min<size_t>(end - start, model.shape.order); i + 1 < end; ++i) {
      queue.add_context(model.word(words[i]));
    }
    queue.add_target(model.word(words[end - 1]));
    queue.end_item();
    start = end;
  }
  return queue.finish();
}

std::vector<float> score_vocabulary(Scorer& scorer, const std::vector<std::string_view>& context) {
  Queue queue(scorer);
  queue.pad(Word{});
  for (const std::string_view word : context) queue.add_context(scorer.model().word(word));
  std::vector<float> scores(scorer.model().shape.words);
  scorer.distribution(queue.history(), scores.data());
  return scores;
}

}  // namespace morphlm
