#include "core/neural/unseen/speller.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "core/kernels/random_choice.h"

namespace morphlm {
namespace {

constexpr uint32_t kEnd = 0, kForeign = SpellerIndex::kForeign;
constexpr size_t kMostLettersDrawn = 20'000'000;

int following_bytes(uint32_t code) { return (code >= 0x80) + (code >= 0x800) + (code >= 0x10000); }

void append_letter(uint32_t code, std::string& text) {
  const int more = following_bytes(code);
  text += static_cast<char>(more ? 0xFF80 >> more | code >> 6 * more : code);
  for (int i = more; i--;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

// The empty n-gram backs off to all letters: a quarter for each length in UTF-8, shared equally.
double ln_of_foreign(uint32_t code) {
  constexpr int kBits[] = {7, 11, 16, 20};
  return -M_LN2 * (2 + kBits[following_bytes(code)]);
}

}  // namespace

Speller::Speller(const SpellerNode* nodes, size_t size, const uint32_t* alphabet, size_t letters, size_t endings)
    : nodes_(nodes), alphabet_(alphabet), letters_(letters) {
  bool sound = size > start() + 1 && nodes[0].children == 1 && nodes[1].children == start() + 1 &&
               endings <= SpellerIndex::kMostEndings;
  for (size_t at = 1; sound && at + 1 < size; ++at) {
    const SpellerNode& node = nodes[at];
    sound = node.children <= nodes[at + 1].children && nodes[at + 1].children < size &&
            (at <= start() ? node.letter == at - 1 : node.letter <= letters) &&
            (node.letter == kEnd ? node.suffix < endings : node.suffix < at && (!node.suffix || nodes[node.suffix].letter));
  }
  if (!sound) throw std::invalid_argument("its speller is not an automaton");
  letter_by_code_.resize(kLeastCode[2]);
  for (size_t at = 0; at < letters; ++at) {
    if (alphabet[at] / 2 < letter_by_code_.size()) letter_by_code_[alphabet[at] / 2] = at + 1;
  }
  index_ = SpellerIndex(nodes, size, start());
}

Speller::Speller(std::vector<SpellerNode> nodes, const uint32_t* alphabet, size_t letters, size_t endings)
    : Speller(nodes.data(), nodes.size(), alphabet, letters, endings) {
  own_nodes_ = std::move(nodes);
}

// 0 for a foreign letter.
uint32_t Speller::letter_of(uint32_t code) const {
  if (code < letter_by_code_.size()) return letter_by_code_[code];
  const uint32_t* const found = std::lower_bound(alphabet_, alphabet_ + letters_, 2 * code);
  return found != alphabet_ + letters_ && *found / 2 == code ? found - alphabet_ + 1 : 0;
}

// The longest n-gram that is the end of `node` and then `letter`. For a foreign letter, the empty one.
uint32_t Speller::step(uint32_t node, uint32_t letter, uint64_t& cost) const {
  for (; node; node = nodes_[node].suffix) {
    const SpellerNode *const first = nodes_ + nodes_[node].children, *const last = nodes_ + nodes_[node + 1].children;
    const SpellerNode* child = std::partition_point(first, last, [=](const SpellerNode& x) { return x.letter < letter; });
    if (child != last && child->letter == letter) {
      cost += child->cost;
      return child - nodes_;
    }
    cost += nodes_[node].back_off;
  }
  cost += letter == kForeign ? nodes_[0].back_off : nodes_[letter + 1].cost;
  return letter == kForeign ? 0 : letter + 1;
}

Speller::Walk Speller::walk(std::string_view text) const {
  Walk at{start()};
  while (!text.empty()) {
    const uint32_t code = take_character(text), letter = letter_of(code);
    if (!letter) at.foreign += ln_of_foreign(code);
    at.node = step(at.node, letter ? letter : kForeign, at.cost);
  }
  return at;
}

Spelling Speller::spell(std::string_view word) const {
  SpellerIndex::Walk walk(index_);
  uint32_t flagged = 0;
  double foreign = 0;
  while (!word.empty()) {
    const uint32_t code = take_character(word), letter = letter_of(code);
    if (letter) flagged |= alphabet_[letter - 1] % 2;
    if (!letter) foreign += ln_of_foreign(code);
    walk.add(letter ? letter : kForeign);
  }
  walk.finish();
  const int64_t cost = walk.cost + (flagged ? 0 : nodes_[0].cost);
  return {foreign - static_cast<double>(cost) / kCostsPerNat, walk.ending};
}

double Speller::begin(std::string_view prefix) const {
  size_t tail = 1;  // the bytes of the last letter, and how many it lacks
  while (tail < std::min<size_t>(prefix.size(), 3) && (prefix[prefix.size() - tail] & 0xC0) == 0x80) ++tail;
  const unsigned char lead = prefix.empty() ? 0 : prefix[prefix.size() - tail];
  const int length = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
  const int lacking = length - static_cast<int>(tail);
  const Walk at = walk(prefix.substr(0, prefix.size() - (lacking > 0 ? tail : 0)));
  const double ln = at.foreign - static_cast<double>(at.cost) / kCostsPerNat;
  if (lacking <= 0) return ln;

  uint32_t bits = lead & (0x7F >> (tail + lacking));
  for (const char byte : prefix.substr(prefix.size() - tail + 1)) bits = bits << 6 | (byte & 0x3F);
  const auto weight = [&](uint32_t letter) {
    uint64_t cost = 0;
    step(at.node, letter, cost);
    return std::exp(-static_cast<double>(cost) / kCostsPerNat);
  };
  const uint32_t first = std::max(bits << 6 * lacking, kLeastCode[tail + lacking - 1]);
  const uint32_t end = (bits + 1) << 6 * lacking;
  double sum = weight(kForeign) * std::exp(ln_of_foreign(first)) * (1 << 6 * lacking);
  const uint32_t* found = std::lower_bound(alphabet_, alphabet_ + letters_, 2 * first);
  for (; found != alphabet_ + letters_ && *found / 2 < end; ++found) {
    sum += weight(found - alphabet_ + 1);
  }
  return ln + std::log(sum);
}

// By rejection. A walk is dropped if it ends otherwise, or falls into the weight that the alphabet's letters leave over.
std::optional<std::string> Speller::draw(uint32_t ending, uint64_t seed) const {
  double weights[256];
  for (int cost = 0; cost < 256; ++cost) weights[cost] = std::exp(-static_cast<double>(cost) / kCostsPerNat);
  Uniform uniform(seed);
  std::vector<uint64_t> offered_in(letters_ + 2);
  uint64_t turn = 0;

  const auto follower = [&](uint32_t node) -> uint32_t {
    double left = uniform(), scale = 1;
    ++turn;
    while (true) {
      for (uint32_t child = nodes_[node].children; child < nodes_[node + 1].children && child != start(); ++child) {
        uint64_t& offered = offered_in[nodes_[child].letter];
        if (offered != turn) left -= scale * weights[nodes_[child].cost];
        if (left < 0) return child;
        offered = turn;
      }
      if (!node) return 0;
      scale *= weights[nodes_[node].back_off];
      node = nodes_[node].suffix;
    }
  };

  std::string word;
  for (uint32_t node = start(), flagged = 0; turn < kMostLettersDrawn;) {
    node = follower(node);
    if (node && nodes_[node].letter != kEnd) {
      const uint32_t letter = alphabet_[nodes_[node].letter - 1];
      append_letter(letter / 2, word);
      flagged |= letter % 2;
      continue;
    }
    if (node && nodes_[node].suffix == ending && (flagged || uniform() < weights[nodes_[0].cost])) return word;
    word.clear();
    flagged = 0;
    node = start();
  }
  return std::nullopt;
}

}  // namespace morphlm
