#include "core/neural/counts.h"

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
      hashes[i] = NgramTable::hash(i);
      nodes[i] = i;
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
    : unknown_(unknown), words_(words), slots_(file.count<NgramSlot>("ngrams")) {
  if (!file.has("ngrams")) return;
  const NgramSlot* const slots = file.array<NgramSlot>("ngrams", slots_);
  bool sound = slots_ > words && slots_ < kNoNode, has_room = false;
  for (size_t at = 0; at < slots_; ++at) {
    const auto [suffix, oldest, alpha, gamma] = slots[at];
    const bool empty = (at >= words) & (suffix == kNoNode);
    has_room |= empty;
    sound &= empty | ((alpha >= 0) & (alpha <= 1) & (gamma >= 1e-15f) & (gamma <= 1));
  }
  if (!sound || !has_room) file.damaged("section 'ngrams' is not a table of counts");
  table_ = {slots, words, slots_ - words};
}

Blend Counts::blend(const Word* history, size_t length, WordId w) const {
  Blend blend;
  if (!slots_) return blend;
  Node h = kNoNode, ngram = w;
  uint64_t h_hash = 0, ngram_hash = NgramTable::hash(w);
  for (size_t k = 1; k <= length && history[length - k].id != Word::kNone; ++k) {
    const WordId older = counted_as(history[length - k]);
    h_hash = k == 1 ? NgramTable::hash(older) : NgramTable::hash(h_hash, older);
    h = k == 1 ? older : table_.find(h_hash, h, older);
    if (h == kNoNode) break;
    if (ngram != kNoNode) {
      ngram_hash = NgramTable::hash(ngram_hash, older);
      ngram = table_.find(ngram_hash, ngram, older);
    }
    const float alpha = ngram == kNoNode ? 0 : table_[ngram].as_target, gamma = table_[h].as_history;
    blend = {alpha + gamma * blend.counted, gamma * blend.rest};
  }
  return blend;
}

Buckets::Bucket Counts::followers(const Word& last) const {
  std::call_once(listed_, [this] { list_followers(); });
  return followers_[counted_as(last)];
}

// Every n-gram's suffix is in the table, so the bigrams tell all. Each is listed once, however the file was written.
void Counts::list_followers() const {
  std::vector<Buckets::Item> bigrams;
  for (Node at = words_; at < slots_; ++at) {
    const WordId w = table_[at].suffix, older = table_[at].oldest;
    if (w >= words_ - 1 || older >= words_) continue;
    if (table_.find(NgramTable::hash(NgramTable::hash(w), older), w, older) == at) bigrams.push_back({older, w});
  }
  followers_.fill(bigrams, words_);
}

// Most searches end by the trigram, and the histories were the n-grams of the word before.
void Counts::prefetch(const Word* history, size_t length, WordId w) const {
  if (!slots_) return;
  uint64_t hash = NgramTable::hash(w);
  __builtin_prefetch(&table_[w]);
  for (size_t k = 1; k <= 2 && k <= length; ++k) {
    hash = NgramTable::hash(hash, counted_as(history[length - k]));
    table_.prefetch(hash);
  }
}

}  // namespace morphlm
