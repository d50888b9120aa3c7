#include "core/backoff/model.h"

#include <algorithm>
#include <utility>

#include "core/engine/words.h"

namespace morphlm {
namespace {

constexpr size_t kRun = 64;            // words whose slots are fetched together
constexpr size_t kFetchedOrder = 3;    // most searches end before a longer n-gram

BackoffScore spelled(BackoffScore score, std::string_view word) {
  score.unseen = score.unknown && word != "<unk>";
  return score;
}

}  // namespace

uint32_t BackoffWords::add(std::string_view word) {
  if (size_t{size_} * 2 > slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.id != kUnknown) slots_[probe(slot.hash)] = slot;
    }
  }
  const uint64_t hash = hash_bytes(word);
  slots_[probe(hash)] = {hash, size_};
  spellings_ += '\n';
  spellings_ += word;
  ++size_;
  return size_ - 1;
}

void BackoffModel::start(bool bos, BackoffState& state) const {
  state.length = bos && order_ > 1;
  state.words[0] = begin_;
  state.backoffs[0] = slots_[begin_].as_history;
}

// log P(w | h) is that of the longest n-gram that ends h w, plus the weight of each longer history.
inline BackoffScore BackoffModel::score(const NgramTable& table, const BackoffState& before, uint32_t word,
                                        BackoffState& after) const {
  Node node = word;
  uint64_t hash = NgramTable::hash(word);
  size_t length = 1, kept = 0;
  after.words[0] = word;
  for (;; ++length) {
    after.backoffs[length - 1] = table[node].as_history;
    if (!is_dead_end(table[node].as_history)) kept = length;
    if (length > before.length) break;
    const uint32_t oldest = before.words[length - 1];
    after.words[length] = oldest;
    hash = NgramTable::hash(hash, oldest);
    const Node longer = table.find(hash, node, oldest);
    if (longer == kNoNode) break;
    node = longer;
  }
  after.length = kept;
  float log10 = table[node].as_target;
  for (size_t i = length - 1; i < before.length; ++i) log10 += before.backoffs[i];
  return {log10, static_cast<uint8_t>(length), word == BackoffWords::kUnknown, false};
}

BackoffScore BackoffModel::score(const BackoffState& before, std::string_view word, BackoffState& after) const {
  const NgramTable ngrams = table();
  const uint32_t id = words_.find(word);
  uint64_t hash = NgramTable::hash(id);
  for (size_t back = 0; back < std::min(before.length, kFetchedOrder - 1); ++back) {
    hash = NgramTable::hash(hash, before.words[back]);
    ngrams.prefetch(hash);
  }
  return spelled(score(ngrams, before, id, after), word);
}

float BackoffModel::score_sentence(std::string_view sentence, bool bos, bool eos, std::vector<BackoffScore>* tokens) const {
  const NgramTable ngrams = table();
  BackoffState states[2], *before = states, *after = states + 1;
  start(bos, *before);
  float total = 0;
  for (bool more = true; more;) {
    uint32_t ids[1 + kRun];
    std::string_view spellings[1 + kRun];
    ids[0] = before->words[0];
    size_t count = 1;
    for (; more && count <= kRun; ++count) {
      spellings[count] = take_word(sentence);
      more = !spellings[count].empty();
      if (!more && !eos) break;
      ids[count] = more ? words_.find(spellings[count]) : end_;
      __builtin_prefetch(&ngrams[ids[count]]);
      uint64_t hash = NgramTable::hash(ids[count]);
      for (size_t back = 1; back < kFetchedOrder && back <= count; ++back) {
        hash = NgramTable::hash(hash, ids[count - back]);
        ngrams.prefetch(hash);
      }
    }
    for (size_t i = 1; i < count; ++i) {
      const BackoffScore token = score(ngrams, *before, ids[i], *after);
      total += token.log10;
      if (tokens) tokens->push_back(spelled(token, spellings[i]));
      std::swap(before, after);
    }
  }
  return total;
}

// With no state to start from, it finds the longest n-gram, and then the weight of each longer history.
BackoffScore BackoffModel::score_ngram(const uint32_t* newest_first, size_t count) const {
  const NgramTable ngrams = table();
  const uint32_t* const ids = newest_first;
  uint64_t of_ngrams[kMaxBackoffOrder], of_histories[kMaxBackoffOrder];
  for (size_t n = 0; n < count; ++n) {
    of_ngrams[n] = n ? NgramTable::hash(of_ngrams[n - 1], ids[n]) : NgramTable::hash(ids[n]);
    of_histories[n] = n > 1 ? NgramTable::hash(of_histories[n - 1], ids[n]) : NgramTable::hash(ids[n]);
    if (n > 0) ngrams.prefetch(of_ngrams[n]);
    if (n > 1) ngrams.prefetch(of_histories[n]);
  }
  Node node = ids[0];
  size_t length = 1;
  for (; length < count; ++length) {
    const Node longer = ngrams.find(of_ngrams[length], node, ids[length]);
    if (longer == kNoNode) break;
    node = longer;
  }
  float log10 = ngrams[node].as_target;
  for (size_t n = 1; length < count && n < count; ++n) {
    node = n == 1 ? ids[1] : ngrams.find(of_histories[n], node, ids[n]);
    if (node == kNoNode) break;
    if (n >= length) log10 += ngrams[node].as_history;
  }
  return {log10, static_cast<uint8_t>(length), ids[0] == BackoffWords::kUnknown, false};
}

}  // namespace morphlm
