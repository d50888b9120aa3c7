#include "core/search/words/beginnings.h"

#include <cmath>

#include "core/engine/terms/term_table.h"
#include "core/engine/utf8.h"
#include "core/kernels/kernels.h"

namespace morphlm {
namespace {

std::vector<float> chances_in(const Distributions& one) {
  std::vector<float> chances(one.words->size());
  for (float *at = one.row(0), *end = one.row(1); at != end; ++at) *at = std::clamp(*at, -35.0f, 0.0f) * float(M_LN10);
  kernels().add_exponentials(one.row(0), chances.size(), 0, chances.data());
  return chances;
}

// A closed model mostly gives <unk> the score of one rare word, which all unseen words together far exceed.
double count_of_unseen(double chance_of_unknown, size_t words) {
  constexpr double kUnseenShare = 0.1;  // of running words
  return std::clamp<double>(kUnseenShare / (chance_of_unknown + 1e-300), 1, std::max<size_t>(words, 1));
}

bool spells(const Pieces& pieces, const Cut& cut, const std::string& word) {
  std::string text;
  for (const Piece piece : cut) text += pieces.spelling(piece);
  return text == (pieces.marks_ends ? word + ' ' : ' ' + word);
}

}  // namespace

SortedWords::SortedWords(const std::vector<std::string>& words, const std::vector<float>& chances) : sums_{0} {
  std::vector<std::pair<std::string_view, uint32_t>> entries;
  for (uint32_t id = 0; id < words.size(); ++id) {
    if (!is_marker(words[id])) entries.emplace_back(words[id], id);
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [word, id] : entries) {
    sorted_.push_back(word);
    ids_.push_back(id);
    sums_.push_back(sums_.back() + chances[id]);
  }
}

bool SortedWords::has(std::string_view word) const { return std::binary_search(sorted_.begin(), sorted_.end(), word); }

std::pair<size_t, size_t> SortedWords::range_of(std::string_view prefix) const {
  const auto begins_so = [&](std::string_view word) { return starts_with(word, prefix); };
  const auto first = std::lower_bound(sorted_.begin(), sorted_.end(), prefix);
  ptrdiff_t reach = 1;  // most ranges are short
  while (reach < sorted_.end() - first && begins_so(first[reach])) reach *= 4;
  const auto last = std::partition_point(first, first + std::min(reach, sorted_.end() - first), begins_so);
  return {first - sorted_.begin(), last - sorted_.begin()};
}

double SortedWords::mass(std::string_view prefix) const {
  const auto [first, last] = range_of(prefix);
  return sums_[last] - sums_[first];
}

double SortedWords::mass(std::string_view prefix, const float* chances) const {
  double sum = 0;
  for (auto [at, last] = range_of(prefix); at != last; ++at) sum += chances[ids_[at]];
  return sum;
}

Beginnings::Beginnings(SharedModel model) : Beginnings(model, underlying(model)->unigrams()) {}

Beginnings::Beginnings(SharedModel model, const Distributions& unigrams)
    : model_(std::move(model)),
      own_(underlying(model_)),
      words_(unigrams.words),
      unigrams_(chances_in(unigrams)),
      sorted_(*words_, unigrams_),
      unknown_(std::find(words_->begin(), words_->end(), kUnknownWord) - words_->begin()),
      unseen_words_(own_->is_open() ? 1 : count_of_unseen(unknown_ < words_->size() ? unigrams_[unknown_] : 0, words_->size())),
      speller_(own_->is_open() && own_->ln_unseen_beginning("") ? std::nullopt : std::make_optional<VocabularySpeller>(*words_)) {}

std::vector<float> Beginnings::row_after(const Words& history) const {
  return chances_in(own_->distributions({history, {history.size()}}));
}

Beginnings::Masses Beginnings::masses(const float* row, std::string_view prefix) const {
  const double novelty = unknown_ < words_->size() ? unseen_words_ * row[unknown_] : 0;
  const double known = row == unigrams() ? sorted_.mass(prefix) : sorted_.mass(prefix, row);
  return {known, novelty * std::exp(speller_ ? speller_->ln_of_beginning(prefix) : own_->ln_unseen_beginning(prefix).value())};
}

double Beginnings::log10_of_spelling(std::string_view unseen) const {
  return own_->is_open() ? 0 : std::log10(unseen_words_) + speller_->ln_of_word(unseen) / M_LN10;
}

std::shared_ptr<const Beginnings::Favoured> Beginnings::weighed(std::vector<std::string> words,
                                                                std::shared_ptr<const Favoured> of_terms) const {
  const uint64_t revision = model_->revision();
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  Runs alone;
  for (const std::string& word : words) alone.add(nullptr, nullptr, word, 1);
  std::vector<float> added(words.size());
  if (!words.empty()) {
    const TokenScores with = model_->score_ngrams(alone), without = own_->score_ngrams(alone);
    for (size_t i = 0; i < words.size(); ++i) {
      added[i] = std::max(std::pow(10.0, with.log10[i]) - (without.oov[i] ? 0 : std::pow(10.0, without.log10[i])), 0.0);
    }
  }
  const WordList list = std::make_shared<std::vector<std::string>>(std::move(words));
  return std::make_shared<Favoured>(Favoured{revision, std::move(of_terms), list, {*list, added}});
}

std::shared_ptr<const Beginnings::Favoured> Beginnings::favoured() const {
  const auto weigh_terms = [&] {
    std::vector<std::string> forms;
    for (const LanguageModel* layer = model_.get(); layer; layer = layer->base().get()) {
      if (!layer->terms()) continue;
      for (const TermTable::Word& word : layer->terms()->words()) forms.push_back(word.spelling);
    }
    return weighed(std::move(forms), nullptr);
  };
  const auto weigh_others = [&] {
    const auto of_terms = of_terms_.get(weigh_terms);
    std::vector<std::string> words = model_->favoured_words();
    words.erase(std::remove_if(words.begin(), words.end(), [&](const std::string& word) { return of_terms->has(word); }), words.end());
    return weighed(std::move(words), of_terms);
  };
  return favoured_.get(weigh_others, [revision = model_->revision()](const Favoured& known) { return known.revision == revision; });
}

double Beginnings::without_history(std::string_view prefix) const {
  const auto [known, unseen] = masses(unigrams(), prefix);
  return known + unseen + favoured()->mass(prefix);
}

// A decoder writes the words of a model that has one case in small letters, or with one capital.
std::vector<WordTree> Beginnings::cut_by(const Pieces& pieces, Case own) const {
  std::vector<WordTree> trees;
  if (!pieces.cut) return trees;
  for (int capitals = 0; capitals < (own == Case::kMixed ? 1 : 2); ++capitals) {
    std::vector<std::string> written;
    for (const std::string& word : *words_) {
      written.push_back(own == Case::kMixed ? word : capitals ? capitalised(lowered(word)) : lowered(word));
    }
    std::vector<Cut> cuts = pieces.cut(written);
    cuts.resize(written.size());
    for (size_t w = 0; w < cuts.size(); ++w) {
      if (is_marker(words_->at(w)) || !spells(pieces, cuts[w], written[w])) cuts[w].clear();
    }
    trees.emplace_back(std::move(cuts));
  }
  return trees;
}

}  // namespace morphlm
