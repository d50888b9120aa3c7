#include "core/neural/unseen/speller_estimate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace morphlm {
namespace {

constexpr size_t kOrder = SpellerIndex::kOrder, kLongestEnding = 5;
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
  Estimator(const std::vector<uint16_t>& text, size_t letters) : start_(letters + 2) { list(text); }

  SpellerEstimate estimate(SpellerRecipe recipe) {
    const std::vector<uint32_t> endings = choose_endings(recipe.most_endings);
    kept_.assign(nodes_.size(), true);
    count();
    for (size_t length = 1; length <= kOrder; ++length) discounts_[length] = discounts(length);
    weigh();
    if (recipe.least_worth > 0) {
      prune(recipe.least_worth, endings);
      count();
      weigh();
    }
    mark(endings);
    drop_pruned();
    return {std::move(nodes_), endings.size() + 1};
  }

 private:
  uint32_t children_end(uint32_t node) const { return node + 1 < nodes_.size() ? nodes_[node + 1].children : nodes_.size(); }

  // The places of the text stay sorted by the n-gram that ends at each. A node's are sorted again by the next letter.
  void list(const std::vector<uint16_t>& text) {
    std::vector<uint32_t> firsts(start_ + 2), places(text.size());
    occurrences_.assign(start_ + 1, 0);
    for (const uint16_t letter : text) ++occurrences_[letter + 1];
    std::partial_sum(occurrences_.begin(), occurrences_.end(), firsts.begin() + 1);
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
        const auto begin = places.begin() + firsts[node], end = begin + occurrences_[node];
        for (auto place = begin; place != end; ++place) ++*place;
        std::sort(begin, end, [&](uint32_t a, uint32_t b) { return text[a] < text[b]; });
        uint32_t suffix = nodes_[nodes_[node].suffix].children;
        for (auto place = begin; place != end;) {
          const uint16_t letter = text[*place];
          const auto others = std::find_if(place, end, [&](uint32_t at) { return text[at] != letter; });
          while (nodes_[suffix].letter != letter) ++suffix;
          nodes_.push_back({0, suffix, letter, 0, 0});
          firsts.push_back(place - places.begin());
          occurrences_.push_back(others - place);
          place = others;
        }
      }
    }
  }

  // An n-gram counts the different letters before it. One that starts a word, or is of the highest order, has none.
  // One that is pruned leaves its whole count to its suffix.
  void count() {
    counts_.assign(nodes_.size(), 0);
    for (uint32_t node = nodes_.size() - 1; node; --node) {
      if (!counts_[node]) counts_[node] = occurrences_[node];
      counts_[nodes_[node].suffix] += kept_[node] ? 1 : counts_[node];
    }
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
    worth_.assign(nodes_.size(), 0);
    for (size_t length = 1; length <= kOrder; ++length) {
      const auto taken = [&](uint32_t node) { return kept_[node] ? discounts_[length][std::min(counts_[node], 3u)] : counts_[node]; };
      for (uint32_t node = starts_[length - 1]; node < starts_[length]; ++node) {
        double total = 0, freed = 0, once = 0;
        for (uint32_t child = nodes_[node].children; child < children_end(node); ++child) {
          total += counts_[child];
          freed += taken(child);
          once += counts_[child] == 1 && nodes_[child].letter;
        }
        for (uint32_t child = nodes_[node].children; child < children_end(node); ++child) {
          const double own = counts_[child] - taken(child), lower = probability[nodes_[child].suffix];
          probability[child] = own / total + freed / total * lower;
          nodes_[child].cost = cost_of(probability[child]);
          const double change = std::sqrt(probability[child]) - std::sqrt((freed + own) / total * lower);
          worth_[child] = total * change * change;
        }
        if (total) nodes_[node].back_off = cost_of(node ? freed / total : std::min((once + 1e-4) / total, 0.02));
      }
    }
  }

  // Single letters and endings stay, and so do the history and the suffix of an n-gram that stays.
  void prune(float least_worth, const std::vector<uint32_t>& endings) {
    for (uint32_t node = start_ + 1; node < nodes_.size(); ++node) kept_[node] = worth_[node] >= least_worth;
    for (const uint32_t node : endings) kept_[node] = true;
    for (uint32_t node = nodes_.size() - 1; node > start_; --node) {
      for (uint32_t child = nodes_[node].children; child < children_end(node); ++child) kept_[node] |= kept_[child];
      kept_[nodes_[node].suffix] |= kept_[node];
    }
  }

  // The n-grams that end the most words.
  std::vector<uint32_t> choose_endings(size_t most) const {
    std::vector<uint32_t> sharing(nodes_.size()), chosen;  // by words that differ in their last letters
    for (uint32_t node = nodes_.size() - 1; node > 1; --node) {
      if (!nodes_[node].letter) sharing[nodes_[node].suffix] += std::max(sharing[node], 1u);
    }
    for (uint32_t node = starts_[2]; node < starts_[kLongestEnding + 2]; ++node) {
      if (sharing[node] >= kFewestSharing) chosen.push_back(node);
    }
    std::stable_sort(chosen.begin(), chosen.end(), [&](uint32_t a, uint32_t b) { return sharing[a] > sharing[b]; });
    chosen.resize(std::min(chosen.size(), most - 1));
    return chosen;
  }

  // Gives each n-gram that ends a word its ending: the longest of its ends that was chosen. Ending 0 takes all others.
  void mark(const std::vector<uint32_t>& chosen) {
    std::vector<uint32_t> ending(nodes_.size());
    for (size_t i = 0; i < chosen.size(); ++i) ending[chosen[i]] = i + 1;
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      if (nodes_[node].letter) continue;
      if (!ending[node]) ending[node] = ending[nodes_[node].suffix];
      nodes_[node].suffix = ending[node];
    }
  }

  // Also adds the node that closes the last range.
  void drop_pruned() {
    std::vector<uint32_t> place(nodes_.size() + 1);
    for (uint32_t node = 0; node < nodes_.size(); ++node) place[node + 1] = place[node] + kept_[node];
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      SpellerNode moved = nodes_[node];
      moved.children = place[moved.children];
      if (moved.letter) moved.suffix = place[moved.suffix];
      if (kept_[node]) nodes_[place[node]] = moved;
    }
    nodes_.resize(place.back());
    nodes_.push_back({place.back(), 0, 0, 0, 0});
  }

  const uint32_t start_;  // the node of a word's start
  std::vector<SpellerNode> nodes_;
  std::vector<uint32_t> starts_;  // the first node of each length, from 0
  std::array<double, 4> discounts_[kOrder + 1];
  std::vector<uint32_t> occurrences_, counts_;
  std::vector<float> worth_;
  std::vector<uint8_t> kept_;
};

}  // namespace

SpellerEstimate estimate_speller(const std::vector<std::string>& words, const uint32_t* alphabet, size_t letters,
                                 SpellerRecipe recipe) {
  if (!letters || letters > UINT16_MAX - 2) throw std::invalid_argument("an alphabet has too many letters, or none");
  if (!recipe.most_endings) throw std::invalid_argument("a speller needs an ending");
  return Estimator(as_letters(words, alphabet, letters), letters).estimate(recipe);
}

}  // namespace morphlm
