#include "core/neural/counts.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace morphlm {

std::vector<NgramSlot> Counts::build(const NgramSlot* ngrams, size_t count, size_t words) {
  if (count < words || count > kNoNode / 2) throw std::length_error("too many or too few n-grams for one table");
  const size_t places = NgramTable::places_for(count - words);
  std::vector<NgramSlot> slots(words + places);
  const NgramTable table(slots.data(), words, places);
  std::vector<Node> nodes(count);
  std::vector<uint64_t> hashes(count);
  for (size_t i = 0; i < count; ++i) {
    NgramSlot slot = ngrams[i];
    if (i < words) {
      hashes[i] = NgramTable::hash(nodes[i] = i);
    } else {
      if (slot.suffix >= i) throw std::invalid_argument("an n-gram comes before its suffix");
      hashes[i] = NgramTable::hash(hashes[slot.suffix], slot.oldest);
      slot.suffix = nodes[slot.suffix];
      nodes[i] = table.probe(hashes[i], slot.suffix, slot.oldest);
    }
    slots[nodes[i]] = slot;
  }
  return slots;
}

Counts::Counts(const ModelFile& file, size_t words, WordId unknown)
    : unknown_(unknown), present_(file.has("ngrams")), words_(words) {
  if (!present_) return;
  const size_t size = file.section("ngrams").size() / sizeof(NgramSlot);
  const NgramSlot* const slots = file.array<NgramSlot>("ngrams", size);
  bool sound = size > words && size < kNoNode, has_room = false;
  for (size_t at = 0; at < size; ++at) {
    const auto [suffix, oldest, alpha, gamma] = slots[at];
    const bool empty = (at >= words) & (suffix == kNoNode);
    has_room |= empty;
    sound &= empty | ((alpha >= 0) & (alpha <= 1) & (gamma >= 1e-15f) & (gamma <= 1));
  }
  if (!sound || !has_room) file.damaged("section 'ngrams' is not a table of counts");
  table_ = {slots, words, size - words};
  slots_ = size;
}

Blend Counts::blend(const Word* history, size_t length, WordId w) const {
  Blend blend;
  if (!present_) return blend;
  Node h = kNoNode, ngram = w;
  uint64_t h_hash = 0, ngram_hash = NgramTable::hash(w);
  for (size_t j = length; j-- && history[j].id != Word::kNone;) {
    const WordId older = counted_as(history[j]);
    h_hash = h == kNoNode ? NgramTable::hash(older) : NgramTable::hash(h_hash, older);
    h = h == kNoNode ? older : table_.find(h_hash, h, older);
    if (h == kNoNode) break;
    if (ngram != kNoNode) ngram = table_.find(ngram_hash = NgramTable::hash(ngram_hash, older), ngram, older);
    const float alpha = ngram == kNoNode ? 0 : table_[ngram].as_target, gamma = table_[h].as_history;
    blend = {alpha + gamma * blend.counted, gamma * blend.rest};
  }
  return blend;
}

Counts::Followers Counts::followers(const Word& last) const {
  std::call_once(listed_, [this] { list_followers(); });
  const uint32_t* const starts = &follower_starts_[counted_as(last)];
  return {followers_.data() + starts[0], followers_.data() + starts[1]};
}

// Every n-gram's suffix is in the table, so the bigrams tell all. Each is listed once, however the file was written.
void Counts::list_followers() const {
  std::vector<std::pair<WordId, WordId>> bigrams;
  for (Node at = words_; at < slots_; ++at) {
    const WordId w = table_[at].suffix, older = table_[at].oldest;
    if (w >= words_ - 1 || older >= words_) continue;
    if (table_.find(NgramTable::hash(NgramTable::hash(w), older), w, older) == at) bigrams.emplace_back(older, w);
  }
  follower_starts_.assign(words_ + 2, 0);
  for (const auto& [older, w] : bigrams) ++follower_starts_[older + 2];
  std::partial_sum(follower_starts_.begin(), follower_starts_.end(), follower_starts_.begin());
  followers_.resize(bigrams.size());
  for (const auto& [older, w] : bigrams) followers_[follower_starts_[older + 1]++] = w;
}

// Most searches end by the trigram, and the histories were the n-grams of the word before.
void Counts::prefetch(const Word* history, size_t length, WordId w) const {
  if (!present_) return;
  uint64_t hash = NgramTable::hash(w);
  __builtin_prefetch(&table_[w]);
  for (size_t j = length; j-- && j + 2 >= length;) table_.prefetch(hash = NgramTable::hash(hash, counted_as(history[j])));
}

}  // namespace morphlm
