#include "core/neural/batch.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace morphlm {
namespace {

constexpr size_t kFlushAt = Scorer::kBlock - 200;  // targets; a sentence more still fits the block
constexpr size_t kSentence = 64;                    // words for which there is room from the start

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Writes the last order - 1 words of a history, padded, over as many Word{}.
void write_history(const Model& model, const std::string_view* first, const std::string_view* last, Word* history) {
  for (Word* at = history + model.shape.order - 1; at != history && last != first;) {
    *--at = model.word(*--last);
    if (at->id != model.begin.id) continue;
    std::fill(history, at, model.begin);
    return;
  }
}

void append_history(const Model& model, const std::string_view* first, const std::string_view* last, std::vector<Word>& words) {
  const size_t size = words.size();
  words.resize(size + model.shape.order - 1);
  write_history(model, first, last, words.data() + size);
}

// Words waiting to be scored, each after its history.
class Queue {
 public:
  explicit Queue(Scorer& scorer) : scorer_(scorer), model_(scorer.model()) {
    words_.reserve(kSentence);
    targets_.reserve(kSentence);
    scores_.oov.reserve(kSentence);
  }

  void pad(const Word& padding) { words_.insert(words_.end(), model_.shape.order - 1, padding); }
  void add_history(const std::string_view* first, const std::string_view* last) { append_history(model_, first, last, words_); }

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
  words.reserve(kSentence);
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

std::vector<double> score_totals(Scorer& scorer, const std::vector<std::string_view>& sentences, bool bos, bool eos) {
  const TokenScores scores = score_sentences(scorer, sentences, bos, eos);
  std::vector<double> totals;
  totals.reserve(sentences.size());
  const float* first = scores.log10.data();
  for (const int64_t end : scores.ends) {
    const float* const last = scores.log10.data() + end;
    totals.push_back(std::accumulate(std::exchange(first, last), last, 0.0));
  }
  return totals;
}

double score_sentence(Scorer& scorer, std::string_view sentence, bool bos, bool eos) {
  return score_totals(scorer, {sentence}, bos, eos)[0];
}

float score_ngram(Scorer& scorer, const std::string_view* words, size_t count) {
  const Model& model = scorer.model();
  Word word{Word::kUnseen, hash_bytes(words[count - 1]), words[count - 1]}, history[kMaxOrder];
  model.index.prefetch(word.key);
  write_history(model, words, words + count - 1, history);
  word.id = model.index.find(word.key);
  return scorer.score(history, word);
}

TokenScores score_ngrams(Scorer& scorer, const Runs& ngrams) {
  Queue queue(scorer);
  const std::string_view* first = ngrams.words.data();
  for (const size_t end : ngrams.ends) {
    const std::string_view* const last = &ngrams.words[end - 1];
    queue.add_history(std::exchange(first, last + 1), last);
    queue.add_target(scorer.model().word(*last));
    queue.end_item();
  }
  return queue.finish();
}

TokenScores score_novelty(Scorer& scorer, const Runs& histories) {
  Queue queue(scorer);
  const std::string_view* first = histories.words.data();
  for (const size_t end : histories.ends) {
    const std::string_view* const last = histories.words.data() + end;
    queue.add_history(std::exchange(first, last), last);
    queue.add_target(Word{});
    queue.end_item();
  }
  return queue.finish();
}

std::vector<Word> padded_histories(const Model& model, const Runs& histories) {
  std::vector<Word> words;
  const std::string_view* first = histories.words.data();
  for (const size_t end : histories.ends) {
    const std::string_view* const last = histories.words.data() + end;
    append_history(model, std::exchange(first, last), last, words);
  }
  return words;
}

void describe_histories(Scorer& scorer, const Runs& histories, float* out) {
  const Model& model = scorer.model();
  const size_t positions = model.shape.order - 1, width = model.shape.width;
  const std::vector<Word> words = padded_histories(model, histories);
  std::fill_n(out, histories.ends.size() * (width + 1), 0.0f);
  for (const Word* history = words.data(); history != words.data() + words.size(); history += positions, out += width + 1) {
    if (scorer.is_empty(history)) continue;
    alignas(64) int16_t storage[kMaxWidth];
    const Quantised p = scorer.predict(history, storage).p;
    for (size_t k = 0; k < width; ++k) out[k] = p.scale * p.values[k];
    out[width] = std::log(model.counts.blend(history, positions, model.unknown.id).rest);
  }
}

}  // namespace morphlm
