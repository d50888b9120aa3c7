#include "core/correcting/corrector.h"

#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr size_t kLongestSentence = 200;
constexpr double kFavoured = 2;         // nats that terms or a memory must add to a known word
constexpr double kAccentedWord = -8;    // its evidence that a sentence lacks its accents
constexpr double kSentencesKept = 0.9;  // of the counts, at each sentence
constexpr double kWordsKept = 0.998;    // and at each word

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
bool is_word(Role role) { return role != Role::kFixed && role != Role::kStop; }

bool is_allowed(const Reading& reading, Role role, bool is_first) {
  if (!reading.is_edited || role == Role::kWord) return true;
  return role == Role::kCapital && reading.second.empty() && (reading.is_favoured || (is_first && !reading.is_unseen));
}

// A quotation mark may come before the capital.
bool starts_sentence(const std::vector<Token>& tokens, size_t i) {
  const size_t word = i + (tokens[i].role == Role::kFixed && i + 1 < tokens.size());
  return tokens[i - 1].role == Role::kStop && tokens[word].role == Role::kCapital;
}

// Which words are best read as a run of another language, if each gains so much by that and a run has a cost.
std::vector<bool> in_foreign_runs(const std::vector<double>& gains, double cost) {
  std::vector<double> before(gains.size());
  for (size_t i = 1; i < gains.size(); ++i) before[i] = std::clamp(before[i - 1] + gains[i - 1], 0.0, cost);
  std::vector<bool> is_foreign(gains.size());
  double after = 0;
  for (size_t i = gains.size(); i--;) {
    is_foreign[i] = before[i] + gains[i] + after > cost;
    after = std::clamp(after + gains[i], 0.0, cost);
  }
  return is_foreign;
}

}  // namespace

Corrector::Corrector(SharedModel model, std::shared_ptr<const Lexicon> lexicon, std::vector<uint32_t> bare,
                     const std::vector<Habit>& habits, Options options)
    : model_(model),
      lexicon_(lexicon),
      options_(options),
      spellings_(*model, *lexicon, std::move(bare), habits) {}

uint32_t Corrector::number_of(const std::string& typed) {
  const auto [entry, is_new] = numbers_.try_emplace(typed, typed_.size());
  if (is_new) {
    const Letters letters = letters_of(typed);
    const auto is_accented = [&](char32_t letter) { return spellings_.bare_of(letter) != letter || is_surrogate(letter); };
    typed_.push_back({letters, {}, {}, std::any_of(letters.begin(), letters.end(), is_accented)});
  }
  return entry->second;
}

void Corrector::forget_words() {
  numbers_.clear();
  typed_.clear();
}

std::vector<Correction> Corrector::correct(const std::vector<std::vector<Token>>& lines) {
  follow_favoured_words();
  joined_.clear();
  std::vector<Sentence> sentences;
  std::vector<std::pair<uint32_t, uint32_t>> places;
  for (uint32_t line = 0; line < lines.size(); ++line) {
    const std::vector<Token>& tokens = lines[line];
    for (uint32_t start = 0, end = 1; end <= tokens.size(); ++end) {
      const bool is_last = end == tokens.size() || end - start == kLongestSentence;
      if (!is_last && !starts_sentence(tokens, end)) continue;
      sentences.push_back(arcs_of(tokens.data() + start, tokens.data() + end));
      places.emplace_back(line, start);
      start = end;
    }
  }
  weigh_arcs(*model_, sentences);
  std::vector<Correction> corrections;
  for (size_t i = 0; i < sentences.size(); ++i) decide(sentences[i], places[i].first, places[i].second, corrections);
  return corrections;
}

void Corrector::follow_favoured_words() {
  const uint64_t revision = model_->revision();
  if (revision_ == revision || !model_->base()) return;
  revision_ = revision;
  const std::vector<std::string> listed = model_->favoured_words();
  const std::vector<float> lns = unigram_lns(*model_, listed), plain_lns = unigram_lns(*underlying(model_), listed);
  std::vector<std::string> words;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (lns[i] > plain_lns[i] + kFavoured || !lexicon_->find(letters_of(lowered(listed[i])))) words.push_back(listed[i]);
  }
  spellings_.favoured = std::make_unique<Lexicon>(*model_, words);
  for (Typed& typed : typed_) {
    typed.own.reset();
    typed.others.reset();
  }
}

Corrector::Typed& Corrector::read(const Token& token) {
  Typed& typed = typed_[token.word];
  if (!typed.own) typed.own = own_reading(spellings_, typed.letters);
  if (!typed.others && is_word(token.role)) typed.others = other_readings(spellings_, typed.letters, *typed.own, options_.typos);
  return typed;
}

Corrector::Evidence Corrector::evidence_of(const Typed& typed, Role role, bool is_first) const {
  if (!is_word(role)) return {typed.has_accents ? kAccentedWord : 0};
  Evidence evidence;
  for (const Reading& reading : *typed.others) {
    const double gain = reading.merit() - typed.own->ln;
    if (!reading.is_edited) {
      evidence.stripped = std::max(evidence.stripped, gain - (reading.is_unseen ? costs::kUnseenAccents : 0));
    } else if (gain > evidence.typo && is_allowed(reading, role, is_first)) {
      evidence.typo = gain;
      evidence.mended = &reading;
    }
  }
  const double explained = typed.own->ln + std::max(evidence.stripped, evidence.typo);
  evidence.foreign = -costs::of_foreign_word(typed.letters.size()) - explained;
  if (role == Role::kCapital) evidence.foreign = std::min(evidence.foreign, 0.0);
  evidence.typo -= evidence.stripped;
  if (typed.has_accents) evidence.stripped = kAccentedWord;
  evidence.is_free = true;
  evidence.is_first = is_first;
  return evidence;
}

// A mistake that the writer has made in other words costs less. A first one may have been chance.
float Corrector::cost_of_edits(const Reading& reading, const Typed& typed) const {
  const auto found = mistakes_.find(reading.mistake);
  if (found == mistakes_.end()) return reading.cost;
  const double count = std::max(found->second - (typed.mistake == reading.mistake) - 0.5, 0.0);
  return -std::log(std::exp(-reading.cost) + costs::kWordsForAMistake * count / (all_mistakes_ + costs::kFirstMistakes));
}

void Corrector::count_typos(Typed& typed, const Evidence& evidence) {
  const bool is_sure = evidence.typo > costs::kSure;
  typos_ = kWordsKept * typos_ + is_sure;
  words_ = kWordsKept * words_ + 1;
  if (!is_sure || !typed.mistake.empty()) return;
  typed.mistake = evidence.mended->mistake;
  ++all_mistakes_;
  const size_t tab = typed.mistake.find(U'\t');
  const int count = ++mistakes_[typed.mistake];
  const bool is_habit = count >= costs::kHabitCount && count > costs::kHabitShare * all_mistakes_;
  if (is_habit && tab != Letters::npos && habits_.insert(typed.mistake).second) {
    spellings_.rules.push_back({typed.mistake.substr(0, tab), typed.mistake.substr(tab + 1), costs::kHabit});
  }
}

// Returns ln of the odds that the sentence was typed without accents.
double Corrector::count_stripped(const std::vector<Evidence>& evidence) {
  const double share = (stripped_ + costs::kFirstStrippedShare) / (sentences_ + 1);
  double ln_odds = std::log(share / (1 - share));
  for (const Evidence& word : evidence) ln_odds += word.is_free ? word.stripped : 0;
  stripped_ = kSentencesKept * stripped_ + sigmoid(ln_odds);
  sentences_ = kSentencesKept * sentences_ + 1;
  return ln_odds;
}

Sentence Corrector::arcs_of(const Token* tokens, const Token* last) {
  const uint32_t size = last - tokens;
  const uint32_t opening = std::find_if(tokens, last, [](const Token& token) { return is_word(token.role); }) - tokens;
  std::vector<Evidence> evidence(size);
  std::vector<double> foreign(size);
  for (uint32_t i = 0; i < size; ++i) {
    const bool is_in_name = i + 1 < size && tokens[i + 1].role == Role::kCapital;
    evidence[i] = evidence_of(read(tokens[i]), tokens[i].role, i == opening && !is_in_name);
    foreign[i] = evidence[i].foreign;
  }
  const std::vector<bool> is_foreign = in_foreign_runs(foreign, costs::kForeignRun);
  for (uint32_t i = 0; i < size; ++i) {
    if (is_foreign[i]) evidence[i].is_free = false;
    if (evidence[i].is_free) count_typos(typed_[tokens[i].word], evidence[i]);
  }
  const double stripped = opening < size ? count_stripped(evidence) : 0;
  Sentence arcs;
  arcs.reserve(2 * size);
  for (uint32_t i = 0; i < size; ++i) {
    const Typed& typed = typed_[tokens[i].word];
    const size_t first = arcs.size();
    if (evidence[i].is_free && (options_.typos || !typed.others->empty())) add_arcs(tokens, evidence, i, stripped, arcs);
    const auto leaves_no_chance = [&](const Arc& arc) {
      return !arc.reading->is_edited && arc.reading->ln - arc.cost > typed.own->ln + costs::kEditMargin;
    };
    if (std::none_of(arcs.begin() + first, arcs.end(), leaves_no_chance)) arcs.push_back({i, i + 1, &*typed.own, typed.own->cost});
  }
  return arcs;
}

// Those of the other readings of token `i`. A word is no evidence of its own mistakes.
void Corrector::add_arcs(const Token* tokens, const std::vector<Evidence>& evidence, uint32_t i, double stripped, Sentence& arcs) {
  const Typed& typed = typed_[tokens[i].word];
  const double typos = typos_ - (evidence[i].typo > costs::kSure) + costs::kFirstWords * costs::kFirstRate;
  const float typo = costs::of_typo(typos / (words_ + costs::kFirstWords));
  const double lacks_accents = typed.has_accents ? 0 : sigmoid(stripped - evidence[i].stripped);
  const float accents = -std::log(lacks_accents + (1 - lacks_accents) * std::exp(-costs::kMissingAccents - typo));
  const bool may_be_name = tokens[i].role != Role::kWord;
  const auto unedited_ln = [&](uint32_t k) {
    return typed_[tokens[k].word].own->ln + std::max(evidence[k].stripped - accents, 0.0);
  };

  const auto add = [&](const Reading& reading, uint32_t to, float rival_ln) {
    if (!is_allowed(reading, tokens[i].role, evidence[i].is_first)) return;
    float cost = reading.adds_accents ? accents : 0;
    if (reading.is_edited) {
      cost += typo + cost_of_edits(reading, typed) + (may_be_name ? costs::kCapital : 0);
    } else {
      if (reading.is_unseen) cost += costs::kUnseenAccents + (may_be_name ? costs::kUnseenName : 0);
      if (!reading.is_favoured && (may_be_name || reading.is_unseen)) cost += (1 - lacks_accents) * costs::kCapital;
    }
    const float margin = reading.is_edited ? costs::kEditMargin : costs::kAccentMargin;
    if (reading.ln - cost > rival_ln - margin) arcs.push_back({i, to, &reading, cost});
  };
  for (const Reading& reading : *typed.others) add(reading, i + 1, unedited_ln(i));

  if (!options_.typos || i + 1 == evidence.size() || !evidence[i + 1].is_free) return;
  const Typed& next = typed_[tokens[i + 1].word];
  if (tokens[i + 1].role != Role::kWord || !tokens[i + 1].is_after_space || typed.own->is_favoured || next.own->is_favoured) return;
  for (Reading& reading : known_readings(spellings_, typed.letters + next.letters)) {
    reading.is_edited = true;
    reading.cost = costs::kExtraSpace;
    add(joined_.emplace_back(reading), i + 2, unedited_ln(i) + unedited_ln(i + 1));
  }
}

void Corrector::decide(const Sentence& arcs, uint32_t line, uint32_t start, std::vector<Correction>& corrections) const {
  std::vector<const Arc*> ranked;
  uint32_t done = 0;
  for (auto arc = arcs.begin(); arc != arcs.end();) {
    const uint32_t from = arc->from;
    for (ranked.clear(); arc != arcs.end() && arc->from == from; ++arc) ranked.push_back(&*arc);
    const double own_chance = ranked.back()->reading->is_own() ? ranked.back()->chance : 0;
    std::sort(ranked.begin(), ranked.end(), [](const Arc* a, const Arc* b) {
      return std::pair(a->chance, a->reading->ln - a->cost) > std::pair(b->chance, b->reading->ln - b->cost);
    });
    const Arc& best = *ranked[0];
    if (best.reading->is_own() || from < done || best.chance < options_.confidence) continue;
    if (best.reading->is_edited ? best.chance < costs::kLeastOdds * own_chance : !options_.accents) continue;
    corrections.push_back({line, start + from, start + best.to, best.reading->words(), std::min(best.chance, 1.0), {}});
    auto& runners_up = corrections.back().runners_up;
    for (size_t i = 1; i < ranked.size() && runners_up.size() < options_.runners_up; ++i) {
      const Reading& other = *ranked[i]->reading;
      if (!other.is_own() && ranked[i]->to != best.to) continue;
      runners_up.emplace_back(other.is_own() ? "" : other.words(), ranked[i]->chance);
    }
    done = best.to;
  }
}

}  // namespace morphlm
