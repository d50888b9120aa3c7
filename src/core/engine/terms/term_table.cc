#include "core/engine/terms/term_table.h"

#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "core/engine/shared_text.h"
#include "core/engine/terms/form_guesser.h"
#include "core/file/string_index.h"

namespace morphlm {
namespace {

// A term of strength 1 has the odds kOddsOfOne in a short list, and less in a long one, whose odds approach kOddsOfAll.
constexpr double kOddsOfOne = 1e-3, kOddsOfAll = 0.03;

constexpr double kAlone = 0.1;  // of a phrase's share, for an unseen later word without the words before it

constexpr size_t kGuessesTried = 14, kGuessesKept = 12;
constexpr double kKnownBonus = 3;    // for a guess that is in the vocabulary
constexpr double kGivenWeight = 0.5;  // of a form that the user gave, where the listed spelling has 1

// A guess is taken for another word if it is this many times as common as the term, and as kRare.
constexpr double kMuchCommoner = 30, kRare = 1e-6;

uint64_t fingerprint_of(const std::vector<TermTokens>& terms) {
  uint64_t state = 0;
  for (const TermTokens& term : terms) {
    state = mix(mix(state, std::hash<double>()(term.strength)), term.is_exact);
    for (const std::vector<std::string>& forms : term.tokens) {
      state = mix(state, forms.size());
      for (const std::string& form : forms) state = hash_bytes(form, state);
    }
  }
  return state;
}

}  // namespace

// What a paradigm is made from.
struct TermTable::Source {
  const std::vector<std::string>& given;
  bool is_exact;
};

TermTable::TermTable(const LanguageModel& model, const std::vector<Term>& listed)
    : is_spelt_out_(model.text().units == "characters" ||
                    (model.facts().is_listable && model.knows(kSpace) && is_of_characters(model))) {
  const std::vector<TermTokens> terms = tokens_of(listed, model.text().units == "words" && !is_spelt_out_);
  fingerprint_ = fingerprint_of(terms);
  for (const Term& term : listed) written_.push_back(term.written);
  fill_paradigms(model, list_tokens(terms));
  score_phrases(model, terms);
  list_unseen_alone();
  link_words();
}

// Gives each term its share and its paradigms, which are still empty.
std::vector<TermTable::Source> TermTable::list_tokens(const std::vector<TermTokens>& terms) {
  const double unit = kOddsOfOne / (1 + terms.size() * kOddsOfOne / kOddsOfAll);
  double odds = 0;
  for (const TermTokens& term : terms) odds += unit * term.strength;
  share_ = odds / (1 + odds);

  std::vector<Source> sources;
  std::map<std::pair<std::vector<std::string>, bool>, size_t> places;
  for (const TermTokens& term : terms) {
    Phrase phrase{term.spelling, {}, {}, unit * term.strength / (1 + odds)};
    for (const std::vector<std::string>& given : term.tokens) {
      const auto [entry, is_new] = places.try_emplace({given, term.is_exact}, sources.size());
      if (is_new) {
        sources.push_back({given, term.is_exact});
        paradigms_.emplace_back();
      }
      Paradigm& paradigm = paradigms_[entry->second];
      if (phrase.tokens.empty()) paradigm.share += phrase.share;
      phrase.tokens.push_back(&paradigm);
    }
    longest_ = std::max(longest_, phrase.tokens.size());
    terms_.push_back(std::move(phrase));
  }
  return sources;
}

void TermTable::fill_paradigms(const LanguageModel& model, const std::vector<Source>& sources) {
  std::optional<FormGuesser> guesser;
  std::vector<std::vector<WeightedForm>> candidates;
  for (const auto& [given, is_exact] : sources) {
    std::vector<WeightedForm>& forms = candidates.emplace_back();
    for (const std::string& spelling : given) forms.push_back({spelling, forms.empty() ? 1 : kGivenWeight});
    if (is_exact || !model.facts().is_listable) continue;
    if (!guesser) guesser.emplace(*model.vocabulary());
    for (WeightedForm& guess : guesser->guess(given[0], kGuessesTried)) forms.push_back(std::move(guess));
  }

  Runs alone;
  for (const std::vector<WeightedForm>& forms : candidates) {
    for (const WeightedForm& form : forms) alone.add(nullptr, nullptr, form.spelling, 1);
  }
  const TokenScores scores = alone.size() ? model.score_ngrams(alone) : TokenScores();
  slots_.assign(2 * alone.size() + 1, StringIndex::kAbsent);

  size_t first = 0;  // the paradigm's first place in `scores`
  for (size_t p = 0; p < sources.size(); first += candidates[p].size(), ++p) {
    const size_t given = sources[p].given.size();
    const double commonest = kMuchCommoner * std::max(kRare, scores.oov[first] ? 0 : std::pow(10.0, scores.log10[first]));
    Paradigm& paradigm = paradigms_[p];
    for (size_t i = 0; i < candidates[p].size() && paradigm.forms.size() < given + kGuessesKept; ++i) {
      const auto& [spelling, weight] = candidates[p][i];
      const bool is_known_guess = i >= given && !scores.oov[first + i];
      if (is_known_guess && std::pow(10.0, scores.log10[first + i]) > commonest) continue;
      const Word* const word = add_word(spelling, scores.log10[first + i], scores.oov[first + i]);
      if (paradigm.prior_of(word) > 0) continue;
      paradigm.forms.push_back({word, is_known_guess ? std::min(kKnownBonus * weight, kGivenWeight) : weight});
    }
    std::stable_sort(paradigm.forms.begin(), paradigm.forms.end(), [](Form a, Form b) { return a.prior > b.prior; });
    double total = 0;
    for (const Form& form : paradigm.forms) total += form.prior;
    for (Form& form : paradigm.forms) form.prior /= total;
  }
}

void TermTable::score_phrases(const LanguageModel& model, const std::vector<TermTokens>& terms) {
  const size_t order = model.order();
  Runs ngrams;
  for (const TermTokens& term : terms) {
    Words before(is_spelt_out_, kSpace);
    for (size_t i = 0; i + 1 < term.tokens.size(); ++i) {
      ngrams.add(before.data(), before.data() + before.size(), term.tokens[i][0], order);
      before.push_back(term.tokens[i][0]);
    }
  }
  if (ngrams.size() == 0) return;
  const TokenScores scores = model.score_ngrams(ngrams);
  size_t place = 0;
  for (Phrase& phrase : terms_) {
    for (size_t i = 0; i + 1 < phrase.tokens.size(); ++i, ++place) {
      phrase.usual.push_back(scores.oov[place] ? 0 : std::pow(10.0, scores.log10[place]));
    }
  }
}

// A surname also comes without the first name, and a closed model would give it nothing there.
void TermTable::list_unseen_alone() {
  std::vector<double> shares(words_.size());
  for (const Phrase& phrase : terms_) {
    for (size_t i = 1; i < phrase.tokens.size(); ++i) {
      for (const auto [word, prior] : phrase.tokens[i]->forms) {
        if (word->is_unseen) shares[word->number] += kAlone * phrase.share * prior;
      }
    }
  }
  for (const Word& word : words_) {
    if (shares[word.number] > 0) paradigms_.push_back({{{&word, 1}}, shares[word.number]});
  }
  const double added = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (Paradigm& paradigm : paradigms_) paradigm.share /= 1 + added;
  for (Phrase& phrase : terms_) phrase.share /= 1 + added;
  share_ = (share_ + added) / (1 + added);
}

void TermTable::link_words() {
  for (const Paradigm& paradigm : paradigms_) {
    if (paradigm.share == 0) continue;
    for (const Form& form : paradigm.forms) words_[form.word->number].starts.push_back(&paradigm);
  }
  for (const Phrase& phrase : terms_) {
    for (size_t i = 0; i + 1 < phrase.tokens.size(); ++i) {
      for (const Form& form : phrase.tokens[i]->forms) {
        Word& word = words_[form.word->number];
        word.is_inside = true;
        if (i == 0) word.begins.push_back(&phrase);
      }
    }
  }
}

const TermTable::Word* TermTable::add_word(std::string_view spelling, float log10_alone, bool is_unseen) {
  const uint64_t hash = hash_bytes(spelling);
  uint64_t& slot = slots_[StringIndex::probe(slots_.data(), slots_.size(), hash)];
  if (slot == StringIndex::kAbsent) {
    if (words_.size() == StringIndex::kAbsent) throw std::invalid_argument("the terms have more than 16 million forms");
    slot = (hash & ~uint64_t{StringIndex::kAbsent}) | words_.size();
    words_.push_back({std::string(spelling), static_cast<uint32_t>(words_.size()), log10_alone, is_unseen, false, {}, {}});
  }
  return &words_[slot & StringIndex::kAbsent];
}

const TermTable::Word* TermTable::find(std::string_view spelling) const {
  const uint64_t slot = slots_[StringIndex::probe(slots_.data(), slots_.size(), hash_bytes(spelling))];
  return slot == StringIndex::kAbsent ? nullptr : &words_[slot & StringIndex::kAbsent];
}

}  // namespace morphlm
