#include "core/neural/counts.h"

#include <algorithm>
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

Counts::Counts(const ModelFile& file, size_t words, WordId unknown) : unknown_(unknown), words_(words) {
  if (file.has("ngram_weights")) {
    const size_t size = file.count<CountBucket>("ngram_weights");
    try {
      table_.emplace(file.array<CountBucket>("ngram_weights", size), size, words);
    } catch (const std::invalid_argument&) {
      file.damaged("section 'ngram_weights' is not a table of counts");
    }
  } else if (file.has("ngrams")) {
    read_floats(file);
  }
}

void Counts::read_floats(const ModelFile& file) {
  const size_t size = file.count<NgramSlot>("ngrams");
  const NgramSlot* const slots = file.array<NgramSlot>("ngrams", size);
  bool sound = size > words_ && size < kNoNode, has_room = false;
  for (size_t at = 0; at < size; ++at) {
    const auto [suffix, oldest, alpha, gamma] = slots[at];
    const bool empty = (at >= words_) & (suffix == kNoNode);
    has_room |= empty;
    sound &= empty | ((alpha >= 0) & (alpha <= 1) & (gamma >= 1e-15f) & (gamma <= 1));
  }
  if (!sound || !has_room) file.damaged("section 'ngrams' is not a table of counts");
  floats_ = {slots, words_, size - words_};
  float_slots_ = size;
}

Blend Counts::blend(const Word* history, size_t length, WordId w) const {
  if (!table_) return float_slots_ ? blend_floats(history, length, w) : Blend{};
  Blend blend;
  CountTable::Found ngram{w, 0};
  for (size_t k = 1; k <= length && history[length - k].id != Word::kNone; ++k) {
    Node h = counted_as(history[length - k]);
    for (size_t at = length - k + 1; at < length && h != kNoNode; ++at) h = table_->find(h, counted_as(history[at])).node;
    if (h == kNoNode) break;
    if (ngram.node != kNoNode) ngram = table_->find(h, w);
    const double gamma = table_->gamma(h);
    blend = {gamma * (blend.counted + ngram.weight), gamma * blend.rest};
  }
  return blend;
}

void Counts::blend(const Word* words, const uint32_t* targets, size_t count, size_t length, Blend* out) const {
  if (!table_) {
    for (size_t i = 0; i < count; ++i) prefetch(words + targets[i] - length, length, predicted_as(words[targets[i]]));
    for (size_t i = 0; i < count; ++i) out[i] = blend(words + targets[i] - length, length, predicted_as(words[targets[i]]));
    return;
  }
  Blend blends[kStretch + 1];
  for (size_t done = 0; done < count;) {
    const size_t first = targets[done] - length;
    const size_t end = std::lower_bound(targets + done, targets + count, first + kStretch) - targets;
    blend_stretch(words + first, targets[end - 1] + 1 - first, length, blends);
    for (; done < end; ++done) {
      const Word* const word = words + targets[done];
      const bool is_as_in_a_history = predicted_as(*word) == counted_as(*word);
      out[done] = is_as_in_a_history ? blends[targets[done] - first] : blend(word - length, length, unknown_);
    }
  }
}

// A length at a time, for every word. The n-grams that end at one word are the histories of the next, and a longer one
// needs two of them side by side. A list grows by writing past its end and then counting that or not, with no branch.
void Counts::blend_stretch(const Word* words, size_t count, size_t length, Blend* out) const {
  struct History {
    uint32_t next;  // the place of the word after it
    Node node;
  };
  History first_list[kStretch], second_list[kStretch], *histories = first_list, *longer = second_list;
  uint32_t places[kStretch];
  CountTable::Probe probes[kStretch];
  const CountTable& table = *table_;

  size_t known = 0;
  for (uint32_t at = 0; at < count; ++at) {
    histories[known] = {at + 1, counted_as(words[at])};
    known += words[at].id != Word::kNone;
  }
  std::fill_n(out, count + 1, Blend{});
  for (size_t k = 1; k <= length && known; ++k) {
    size_t asked = 0, found = 0;
    for (size_t i = 0; i < known; ++i) __builtin_prefetch(&table.gamma(histories[i].node));
    for (size_t i = 0; i + 1 < known; ++i) {
      longer[asked] = histories[i];
      asked += histories[i + 1].next == histories[i].next + 1;
    }
    for (size_t i = 0; i < asked; ++i) {
      places[i] = longer[i].next;
      probes[i] = table.probe(longer[i].node, counted_as(words[places[i]]));
      table.prefetch(probes[i]);
    }
    for (size_t i = 0; i < asked; ++i) {
      const auto [node, weight] = table.find(probes[i]);
      out[places[i]].counted += weight;
      longer[found] = {places[i] + 1, node};
      found += node != kNoNode;
    }
    for (size_t i = 0; i < known; ++i) {
      const double gamma = table.gamma(histories[i].node);
      Blend& blend = out[histories[i].next];
      blend = {gamma * blend.counted, gamma * blend.rest};
    }
    std::swap(histories, longer);
    known = found;
  }
}

Blend Counts::blend_floats(const Word* history, size_t length, WordId w) const {
  Blend blend;
  Node h = kNoNode, ngram = w;
  uint64_t h_hash = 0, ngram_hash = NgramTable::hash(w);
  for (size_t k = 1; k <= length && history[length - k].id != Word::kNone; ++k) {
    const WordId older = counted_as(history[length - k]);
    h_hash = k == 1 ? NgramTable::hash(older) : NgramTable::hash(h_hash, older);
    h = k == 1 ? older : floats_.find(h_hash, h, older);
    if (h == kNoNode) break;
    if (ngram != kNoNode) {
      ngram_hash = NgramTable::hash(ngram_hash, older);
      ngram = floats_.find(ngram_hash, ngram, older);
    }
    const float alpha = ngram == kNoNode ? 0 : floats_[ngram].as_target, gamma = floats_[h].as_history;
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
  for (Node at = words_; table_ && at < table_->nodes(); ++at) {
    const CountTable::Ngram ngram = (*table_)[at];
    if (ngram.history >= words_) continue;
    if (table_->find(ngram.history, ngram.last).node == at) bigrams.push_back({ngram.history, ngram.last});
  }
  for (Node at = words_; at < float_slots_; ++at) {
    const WordId w = floats_[at].suffix, older = floats_[at].oldest;
    if (w >= words_ - 1 || older >= words_) continue;
    if (floats_.find(NgramTable::hash(NgramTable::hash(w), older), w, older) == at) bigrams.push_back({older, w});
  }
  followers_.fill(bigrams, words_);
}

// Most searches end early, and the histories were the n-grams of the word before.
void Counts::prefetch(const Word* history, size_t length, WordId w) const {
  if (table_ && length && history[length - 1].id != Word::kNone) {
    const WordId last = counted_as(history[length - 1]);
    __builtin_prefetch(&table_->gamma(last));
    table_->prefetch(table_->probe(last, w));
  }
  if (!float_slots_) return;
  uint64_t hash = NgramTable::hash(w);
  __builtin_prefetch(&floats_[w]);
  for (size_t k = 1; k <= 2 && k <= length; ++k) {
    hash = NgramTable::hash(hash, counted_as(history[length - k]));
    floats_.prefetch(hash);
  }
}

}  // namespace morphlm
