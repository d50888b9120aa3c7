#include "core/neural/unseen/speller_estimate.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>

namespace morphlm {
namespace {

constexpr size_t kOrder = 8, kLongestEnding = 5, kMostEndings = 512;
constexpr uint32_t kFewestSharing = 8;  // words that make an ending

// Each word is its start, its letters and its end, as SpellerNode numbers them.
std::vector<uint16_t> as_letters(const std::vector<std::string>& words, const uint32_t* alphabet, size_t letters) {
  std::vector<std::string_view> forms;
  for (const std::string& word : words) {
    const size_t length = std::count_if(word.begin(), word.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
    if (length <= kLongestSpelt && word != "</s>" && word != "<unk>") forms.push_back(word);
  }
  if (forms.empty()) forms.push_back("a");
  std::vector<uint16_t> text;
  for (size_t i = 0; i < forms.size(); i += 1 + forms.size() / kMostSpelt) {
    text.push_back(letters + 1);
    for (std::string_view rest = forms[i]; !rest.empty();) {
      text.push_back(std::lower_bound(alphabet, alphabet + letters - 1, 2 * take_character(rest)) - alphabet + 1);
    }
    text.push_back(0);
  }
  return text;
}

// Rounded up, so that no loop of letters is free and the weights of all strings have a sum.
uint8_t cost_of(double probability) {
  static_assert(Speller::kCostsPerNat == 12);
  static const auto weights = [] {
    std::array<double, 255> all{1 - 1e-10};
    for (size_t cost = 1; cost < all.size(); ++cost) all[cost] = all[cost - 1] * 0.9200444146293233;  // e^(-1/12)
    return all;
  }();
  return std::partition_point(weights.begin(), weights.end(), [=](double weight) { return weight > probability; }) - weights.begin();
}

class Estimator {
 public:
  Estimator(const std::vector<uint16_t>& text, size_t letters) : start_(letters + 2) {
    list(text);
    weigh();
  }

  SpellerEstimate finish() {
    const size_t endings = mark_endings();
    nodes_.push_back({static_cast<uint32_t>(nodes_.size()), 0, 0, 0, 0});
    return {std::move(nodes_), endings};
  }

 private:
  uint32_t children_end(uint32_t node) const { return node + 1 < nodes_.size() ? nodes_[node + 1].children : nodes_.size(); }

  // The places of the text stay sorted by the n-gram that ends at each. A node's are sorted again by the next letter.
  void list(const std::vector<uint16_t>& text) {
    std::vector<uint32_t> firsts(start_ + 2), places(text.size());
    counts_.assign(start_ + 1, 0);
    for (const uint16_t letter : text) ++counts_[letter + 1];
    std::partial_sum(counts_.begin(), counts_.end(), firsts.begin() + 1);
    firsts.pop_back();
    std::vector<uint32_t> next = firsts;
    for (uint32_t place = 0; place < text.size(); ++place) {
      const uint32_t node = text[place] + 1;
      places[next[node]] = place;
      ++next[node];
    }
    nodes_.push_back({1, 0, 0, 0, 0});
    for (uint32_t node = 1; node <= start_; ++node) nodes_.push_back({0, 0, static_cast<uint16_t>(node - 1), 0, 0});

    for (starts_ = {0, 1}; starts_.size() < kOrder + 2;) {
      const uint32_t first = starts_.back(), last = nodes_.size();
      starts_.push_back(last);
      for (uint32_t node = first; node < last; ++node) {
        nodes_[node].children = nodes_.size();
        if (!nodes_[node].letter || starts_.size() == kOrder + 2) continue;
        const auto begin = places.begin() + firsts[node], end = begin + counts_[node];
        for (auto place = begin; place != end; ++place) ++*place;
        std::sort(begin, end, [&](uint32_t a, uint32_t b) { return text[a] < text[b]; });
        uint32_t suffix = nodes_[nodes_[node].suffix].children;
        for (auto place = begin; place != end;) {
          const uint16_t letter = text[*place];
          const auto others = std::find_if(place, end, [&](uint32_t at) { return text[at] != letter; });
          while (nodes_[suffix].letter != letter) ++suffix;
          nodes_.push_back({0, suffix, letter, 0, 0});
          firsts.push_back(place - places.begin());
          counts_.push_back(others - place);
          place = others;
        }
      }
    }

    // An n-gram counts the different letters before it. One that starts a word, or is of the highest order, has none.
    std::vector<uint32_t> leaders(nodes_.size());
    for (const SpellerNode& node : nodes_) ++leaders[node.suffix];
    for (size_t node = 1; node < nodes_.size(); ++node) counts_[node] = leaders[node] ? leaders[node] : counts_[node];
    counts_[start_] = 0;
  }

  // For counts of 0, 1, 2 and more.
  std::array<double, 4> discounts(size_t length) const {
    double n[6] = {};
    for (uint32_t node = starts_[length]; node < starts_[length + 1]; ++node) ++n[std::min(counts_[node], 5u)];
    std::array<double, 4> found{};
    for (int k = 1; k <= 3; ++k) {
      if (n[k]) found[k] = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k];
      if (found[k] <= 0) return {0, 0.5, 1, 1.5};
    }
    return found;
  }

  void weigh() {
    std::vector<double> probability(nodes_.size(), 1.0 / (start_ - 1));
    for (size_t length = 1; length <= kOrder; ++length) {
      const std::array<double, 4> taken = discounts(length);
      for (uint32_t node = starts_[length - 1]; node < starts_[length]; ++node) {
        double total = 0, freed = 0, once = 0;
        for (uint32_t child = nodes_[node].children; child < children_end(node); ++child) {
          total += counts_[child];
          freed += taken[std::min(counts_[child], 3u)];
          once += counts_[child] == 1 && nodes_[child].letter;
        }
        for (uint32_t child = nodes_[node].children; child < children_end(node); ++child) {
          const double own = counts_[child] - taken[std::min(counts_[child], 3u)];
          probability[child] = own / total + freed / total * probability[nodes_[child].suffix];
          nodes_[child].cost = cost_of(probability[child]);
        }
        if (total) nodes_[node].back_off = cost_of(node ? freed / total : std::min((once + 1e-4) / total, 0.02));
      }
    }
  }

  // Gives each n-gram that ends a word its ending: its longest end that many words share. Ending 0 takes all others.
  size_t mark_endings() {
    std::vector<uint32_t> sharing(nodes_.size()), chosen, ending(nodes_.size());  // by words that differ in their last letters
    for (uint32_t node = nodes_.size() - 1; node > 1; --node) {
      if (!nodes_[node].letter) sharing[nodes_[node].suffix] += std::max(sharing[node], 1u);
    }
    for (uint32_t node = starts_[2]; node < starts_[kLongestEnding + 2]; ++node) {
      if (sharing[node] >= kFewestSharing) chosen.push_back(node);
    }
    std::stable_sort(chosen.begin(), chosen.end(), [&](uint32_t a, uint32_t b) { return sharing[a] > sharing[b]; });
    chosen.resize(std::min(chosen.size(), kMostEndings - 1));
    for (size_t i = 0; i < chosen.size(); ++i) ending[chosen[i]] = i + 1;
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      if (nodes_[node].letter) continue;
      if (!ending[node]) ending[node] = ending[nodes_[node].suffix];
      nodes_[node].suffix = ending[node];
    }
    return chosen.size() + 1;
  }

  const uint32_t start_;  // the node of a word's start
  std::vector<SpellerNode> nodes_;
  std::vector<uint32_t> counts_, starts_;  // the second has the first node of each length, from 0
};

}  // namespace

SpellerEstimate estimate_speller(const std::vector<std::string>& words, const uint32_t* alphabet, size_t letters) {
  if (!letters || letters > UINT16_MAX - 2) throw std::invalid_argument("an alphabet has too many letters, or none");
  return Estimator(as_letters(words, alphabet, letters), letters).finish();
}

}  // namespace morphlm
