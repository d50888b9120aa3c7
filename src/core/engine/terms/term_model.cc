#include "core/engine/terms/term_model.h"

#include <cmath>
#include <numeric>

#include "core/kernels/random_choice.h"

namespace morphlm {
namespace {

using Paradigm = TermTable::Paradigm;
using Phrase = TermTable::Phrase;
using Listed = TermTable::Word;
using View = std::string_view;

constexpr View kNoWord = "\x01\x02";    // which no model has met
constexpr double kGoesOn = 0.9;         // the chance that a phrase goes on, once it has surely begun
constexpr double kInsideWord = 0.01;    // of a term's share, in the middle of a word of characters
constexpr double kLeastChance = 1e-9;   // that the model gives a word, as a rival to a phrase
constexpr double kMostOdds = 1e30;
constexpr float kLeastLog10 = -100;     // so that a ratio of two scores is finite
constexpr size_t kQueriesAtOnce = 20'000;
constexpr int kMostDraws = 1000;

double power10(double log10) { return std::exp(M_LN10 * log10); }

LanguageModel::Facts facts_of(const LanguageModel& model, const TermTable& table) {
  LanguageModel::Facts facts = model.facts();
  facts.kind = "terms";
  facts.order = std::max(facts.order, table.longest() + table.is_spelt_out());
  facts.fingerprint = mix(facts.fingerprint, table.fingerprint());
  return facts;
}

// P(f | s, h) of each form, where `log10_of(i)` is the model's score of form i after h.
template <class Log10Of>
void choose_among(const Paradigm& paradigm, Log10Of log10_of, std::vector<double>& chances) {
  chances.assign(paradigm.forms.size(), 1);
  if (chances.size() == 1) return;
  for (size_t i = 0; i < chances.size(); ++i) {
    const auto [word, prior] = paradigm.forms[i];
    chances[i] = prior * power10(std::max(log10_of(i), kLeastLog10) - std::max(word->log10_alone, kLeastLog10));
  }
  const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
  for (double& chance : chances) chance /= total;
}

// Adds the n-grams that `choose_among` needs the scores of.
void ask_about(const Paradigm& paradigm, const View* first, const View* last, size_t order, Runs& ngrams) {
  if (paradigm.forms.size() == 1) return;
  for (const TermTable::Form& form : paradigm.forms) ngrams.add(first, last, form.word->spelling, order);
}

// The odds that these words are the beginning of the phrase, against their having come from the model.
double odds_of(const Phrase& phrase, const Listed* const* words, size_t count) {
  for (size_t i = 1; i < count; ++i) {
    if (phrase.tokens[i]->prior_of(words[i]) == 0) return 0;
  }
  double odds = phrase.share;
  for (size_t i = 0; i < count; ++i) {
    const double prior = phrase.tokens[i]->prior_of(words[i]);
    const bool is_listed = words[i] == phrase.tokens[i]->forms[0].word;
    const double alone = is_listed || words[i]->is_unseen ? 0 : power10(words[i]->log10_alone);
    const double usual = is_listed || i > 0 ? phrase.usual[i] : 0;
    odds = std::min(odds * prior / std::max({alone, usual, kLeastChance}), kMostOdds);
  }
  return odds;
}

}  // namespace

// How the probability after one history is divided.
struct TermModel::Shares {
  struct Next {
    const Paradigm* paradigm;
    double share;
  };

  double kept;
  double starting;         // what each π_t is multiplied by
  std::vector<Next> next;  // of the phrases that may have begun
};

// The model's vocabulary, and then the forms that it lacks.
struct TermModel::Extended {
  WordList own, words;
  std::vector<uint32_t> places;  // of each form
  size_t unknown;                // the place of `<unk>`
};

// Turns the model's scores into P'. It gathers its further questions, so that a served model gets few calls.
class TermModel::Rescorer {
 public:
  explicit Rescorer(const TermModel& owner) : owner_(owner), usual_kept_(1 - owner.table_->share()) {}

  // `log10` is of the last word, and must stay where it is until `finish`. Returns whether that word is a form.
  bool add(const View* first, const View* last, float& log10, bool oov) {
    const Listed* const word = owner_.table_->find(last[-1]);
    owner_.share_out(first, last - 1, shares_);
    const double log10_kept = shares_.kept == usual_kept_ ? usual_log10_kept_ : std::log10(shares_.kept);
    if (word && oov && owner_.tells_unknown_apart_) {
      offers_.push_back({nullptr, word, shares_.kept, &log10});
      questions_.add(first, last - 1, kNoWord, order());
    } else if (word && oov && !owner_.is_open()) {
      log10 = -INFINITY;
    } else {
      log10 += log10_kept;
    }
    if (owner_.tells_unknown_apart_ && last[-1] == kUnknownWord) {
      log10 = owner_.model_->novelty({{first, last - 1}, {size_t(last - 1 - first)}}, owner_.with_forms(nullptr))[0] + log10_kept;
    }
    if (!word) return false;
    for (const Paradigm* const paradigm : word->starts) offer({paradigm, word, shares_.starting * paradigm->share, &log10}, first, last);
    for (const auto [paradigm, share] : shares_.next) {
      if (paradigm->prior_of(word) > 0) offer({paradigm, word, share, &log10}, first, last);
    }
    if (questions_.size() >= kQueriesAtOnce) finish();
    return true;
  }

  void finish() {
    const TokenScores answers = questions_.size() ? owner_.model_->score_ngrams(questions_) : TokenScores();
    size_t first = 0;
    for (const auto& [paradigm, word, share, log10] : offers_) {
      if (!paradigm) {
        *log10 = std::log10(share * std::max(power10(*log10) - power10(answers.log10[first]), 0.0));
        ++first;
        continue;
      }
      choose_among(*paradigm, [&](size_t i) { return answers.log10[first + i]; }, chances_);
      if (chances_.size() > 1) first += chances_.size();
      size_t place = 0;
      while (paradigm->forms[place].word != word) ++place;
      *log10 = std::log10(power10(*log10) + share * chances_[place]);
    }
    offers_.clear();
    questions_ = {};
  }

 private:
  // Without a paradigm, `log10` loses the part that `any_unknown` gives, and keeps `share` of the rest.
  struct Offer {
    const Paradigm* paradigm;
    const Listed* word;
    double share;
    float* log10;
  };

  void offer(const Offer& offer, const View* first, const View* last) {
    offers_.push_back(offer);
    ask_about(*offer.paradigm, first, last - 1, order(), questions_);
  }

  size_t order() {
    if (order_ == 0) order_ = owner_.model_->order();
    return order_;
  }

  const TermModel& owner_;
  const double usual_kept_, usual_log10_kept_ = std::log10(usual_kept_);
  size_t order_ = 0;  // of the model, once it is needed
  Shares shares_;
  std::vector<Offer> offers_;
  Runs questions_;
  std::vector<double> chances_;
};

TermModel::TermModel(SharedModel model, std::shared_ptr<const TermTable> table)
    : LanguageModel(facts_of(*model, *table)),
      model_(std::move(model)),
      table_(std::move(table)) {
  const auto* const inner = dynamic_cast<const TermModel*>(model_.get());
  tells_unknown_apart_ = !is_open() && (inner ? inner->tells_unknown_apart_ : model_->facts().kind == "memory");
}

// How much of a closed model's score for a word that it lacks is only that of being unknown. It is all, but for a memory.
double TermModel::any_unknown(const View* first, const View* last) const {
  if (!tells_unknown_apart_) return INFINITY;
  Runs ngram;
  ngram.add(first, last, kNoWord, model_->order());
  return power10(model_->score_ngrams(ngram).log10[0]);
}

bool TermModel::starts_word(const View* first, const View* at) const {
  return !table_->is_spelt_out() || at == first || at[-1] == TermTable::kSpace || at[-1] == kBegin;
}

void TermModel::share_out(const View* first, const View* last, Shares& shares) const {
  shares.next.clear();
  const Listed* words[kMaxTermTokens];  // the last words, which fill it from its end
  double odds = 0;
  for (size_t count = 1; count < table_->longest() && count <= size_t(last - first); ++count) {
    const Listed* const word = table_->find(*(last - count));
    if (!word || !word->is_inside) break;
    words[kMaxTermTokens - count] = word;
    if (!starts_word(first, last - count)) continue;
    for (const Phrase* const phrase : word->begins) {
      const double own = phrase->tokens.size() > count ? odds_of(*phrase, &words[kMaxTermTokens - count], count) : 0;
      if (own == 0) continue;
      odds += own;
      shares.next.push_back({phrase->tokens[count], own});
    }
  }
  for (Shares::Next& next : shares.next) next.share *= kGoesOn / (1 + odds);
  const double left = 1 - kGoesOn * odds / (1 + odds);
  shares.starting = starts_word(first, last) ? left : kInsideWord * left;
  shares.kept = left - shares.starting * table_->share();
}

void TermModel::rescore(const Runs& ngrams, float* log10, uint8_t* oov) const {
  Rescorer rescorer(*this);
  for (size_t i = 0; i < ngrams.size(); ++i) {
    if (rescorer.add(ngrams.begin(i), ngrams.end(i), log10[i], oov[i])) oov[i] = false;
  }
  rescorer.finish();
}

TokenScores TermModel::score_ngrams(const Runs& ngrams) const {
  TokenScores scores = model_->score_ngrams(ngrams);
  rescore(ngrams, scores.log10.data(), scores.oov.data());
  return scores;
}

FullScore TermModel::score_ngram(const View* words, size_t count) const {
  FullScore score = model_->score_ngram(words, count);
  Rescorer rescorer(*this);
  if (rescorer.add(words, words + count, score.log10, score.oov)) score.oov = false;
  rescorer.finish();
  return score;
}

TokenScores TermModel::score_sentences(const Words& sentences, bool bos, bool eos) const {
  TokenScores scores = model_->score_sentences(sentences, bos, eos);
  Rescorer rescorer(*this);
  size_t token = 0;
  visit_tokens(sentences, bos, eos, [&](const View* first, const View* last) {
    if (rescorer.add(first, last, scores.log10[token], scores.oov[token])) scores.oov[token] = false;
    ++token;
  });
  rescorer.finish();
  return scores;
}

// The same list for as long as `besides` is the same, since a model keeps its sums over the last list.
WordList TermModel::with_forms(const WordList& besides) const {
  const WordList given = besides && !besides->empty() ? besides : nullptr;
  const auto join = [&] {
    Words words;
    for (const Listed& word : table_->words()) {
      if (word.is_unseen) words.push_back(word.spelling);
    }
    for (size_t i = 0; given && i < given->size(); ++i) {
      if (!table_->find(given->at(i))) words.push_back(given->at(i));
    }
    return std::make_shared<Besides>(Besides{given, word_list(words)});
  };
  return besides_.get(join, [&](const Besides& known) { return known.given == given; })->with_forms;
}

std::vector<float> TermModel::novelty(const Runs& histories, const WordList& besides) const {
  std::vector<float> log10 = model_->novelty(histories, is_open() || tells_unknown_apart_ ? with_forms(besides) : besides);
  Shares shares;
  for (size_t h = 0; h < histories.size(); ++h) {
    share_out(histories.begin(h), histories.end(h), shares);
    log10[h] += std::log10(shares.kept);
  }
  return log10;
}

std::shared_ptr<const TermModel::Extended> TermModel::extended(const WordList& own) const {
  const auto extend = [&] {
    constexpr uint32_t kLacking = UINT32_MAX;
    const auto words = std::make_shared<std::vector<std::string>>(*own);
    std::vector<uint32_t> places(table_->words().size(), kLacking);
    for (size_t place = 0; place < own->size(); ++place) {
      if (const Listed* const word = table_->find(own->at(place))) places[word->number] = place;
    }
    for (const Listed& word : table_->words()) {
      if (places[word.number] != kLacking) continue;
      places[word.number] = words->size();
      words->push_back(word.spelling);
    }
    const size_t unknown = std::find(own->begin(), own->end(), kUnknownWord) - own->begin();
    return std::make_shared<Extended>(Extended{own, words, std::move(places), unknown});
  };
  return extended_.get(extend, [&](const Extended& known) { return known.own == own; });
}

WordList TermModel::vocabulary() const { return extended(model_->vocabulary())->words; }

Distributions TermModel::distributions(const Runs& histories) const {
  const Distributions own = model_->distributions(histories);
  const auto all = extended(own.words);
  const Distributions result(all->words, histories.size());
  const std::vector<float> unseen = is_open() || tells_unknown_apart_ ? novelty(histories, nullptr) : std::vector<float>();
  Shares shares;
  for (size_t h = 0; h < histories.size(); ++h) {
    float* const row = result.row(h);
    share_out(histories.begin(h), histories.end(h), shares);
    const double log10_kept = std::log10(shares.kept);
    std::transform(own.row(h), own.row(h + 1), row, [&](float log10) { return log10 + log10_kept; });
    if (!unseen.empty() && all->unknown < own.words->size()) row[all->unknown] = unseen[h];
    if (table_->words().empty()) continue;

    const size_t order = model_->order();
    Runs ngrams;
    for (const Listed& word : table_->words()) ngrams.add(histories.begin(h), histories.end(h), word.spelling, order);
    const TokenScores scores = model_->score_ngrams(ngrams);
    std::vector<double> sums(ngrams.size()), chances;
    const double unknown = is_open() ? 0 : any_unknown(histories.begin(h), histories.end(h));
    for (size_t w = 0; w < sums.size(); ++w) sums[w] = shares.kept * std::max(power10(scores.log10[w]) - (scores.oov[w] ? unknown : 0), 0.0);
    const auto spread = [&](const Paradigm& paradigm, double share) {
      choose_among(paradigm, [&](size_t i) { return scores.log10[paradigm.forms[i].word->number]; }, chances);
      for (size_t i = 0; i < chances.size(); ++i) sums[paradigm.forms[i].word->number] += share * chances[i];
    };
    for (const Paradigm& paradigm : table_->paradigms()) spread(paradigm, shares.starting * paradigm.share);
    for (const auto [paradigm, share] : shares.next) spread(*paradigm, share);
    for (size_t w = 0; w < sums.size(); ++w) row[all->places[w]] = std::log10(sums[w]);
  }
  return result;
}

std::string TermModel::draw_form(const Words& history, const Shares& shares, uint64_t seed) const {
  std::vector<Shares::Next> choices = shares.next;
  for (const Paradigm& paradigm : table_->paradigms()) choices.push_back({&paradigm, shares.starting * paradigm.share});
  std::vector<double> running;
  for (const Shares::Next& choice : choices) running.push_back(choice.share);
  Uniform uniform(seed);
  const auto draw_place = [&] {
    std::partial_sum(running.begin(), running.end(), running.begin());
    return place_of(running.data(), running.data() + running.size(), uniform());
  };
  const Paradigm& paradigm = *choices[draw_place()].paradigm;
  Runs ngrams;
  ask_about(paradigm, history.data(), history.data() + history.size(), model_->order(), ngrams);
  const TokenScores scores = ngrams.size() ? model_->score_ngrams(ngrams) : TokenScores();
  choose_among(paradigm, [&](size_t i) { return scores.log10[i]; }, running);
  return paradigm.forms[draw_place()].word->spelling;
}

std::vector<std::string> TermModel::draw(const Runs& histories, const std::vector<uint64_t>& seeds) const {
  std::vector<std::string> drawn = model_->draw(histories, seeds);
  Shares shares;
  for (size_t h = 0; h < seeds.size(); ++h) {
    share_out(histories.begin(h), histories.end(h), shares);
    const uint64_t seed = mix(seeds[h], facts().fingerprint);
    if (Uniform(seed)() >= shares.kept) drawn[h] = draw_form(histories[h], shares, next_seed(seed));
  }
  return drawn;
}

std::string TermModel::draw_unseen(const Words& history, uint64_t seed) const {
  for (int tries = 0; tries < kMostDraws; ++tries, seed = next_seed(seed)) {
    const std::string word = model_->draw_unseen(history, seed);
    if (!table_->find(word)) return word;
  }
  return "";
}

std::vector<std::string> TermModel::favoured_words() const {
  std::vector<std::string> words = model_->favoured_words();
  for (const Listed& word : table_->words()) words.push_back(word.spelling);
  return words;
}

class TermModel::Scorer : public NgramScorer {
 public:
  explicit Scorer(const TermModel& owner) : owner_(owner), scorer_(owner.model_->ngram_scorer()), rescorer_(owner) {}

  bool add(View spelling) override {
    entries_.push_back({spelling, !scorer_->add(spelling)});
    return owner_.table_->find(spelling) || !entries_.back().oov;
  }

  float score(const uint32_t* ngram, size_t count) override {
    float log10 = scorer_->score(ngram, count);
    words_.clear();
    for (size_t i = 0; i < count; ++i) words_.push_back(entries_[ngram[i]].spelling);
    if (rescorer_.add(words_.data(), words_.data() + count, log10, entries_[ngram[count - 1]].oov)) rescorer_.finish();
    return log10;
  }

 private:
  struct Entry {
    View spelling;
    bool oov;
  };

  const TermModel& owner_;
  const std::unique_ptr<NgramScorer> scorer_;
  Rescorer rescorer_;
  std::vector<Entry> entries_{{kUnknownWord, false}};
  Words words_;  // of the query under way
};

std::unique_ptr<NgramScorer> TermModel::ngram_scorer() const { return std::make_unique<Scorer>(*this); }

}  // namespace morphlm
