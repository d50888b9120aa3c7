#include "core/engine/mixture.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "core/engine/respelt.h"
#include "core/engine/shared_text.h"
#include "core/kernels/random_choice.h"

namespace morphlm {
namespace {

constexpr int kMostDraws = 1000;

using Components = std::vector<Mixture::Component>;
using Parts = std::vector<Mixture::Part>;

// log10 Σ_i λ_i 10^log10[i · stride], from log10 λ_i.
float interpolate(const float* log10, size_t stride, const std::vector<double>& log10_shares) {
  const auto term = [&](size_t i) { return log10[i * stride] + log10_shares[i]; };
  size_t peak = 0;
  for (size_t i = 1; i < log10_shares.size(); ++i) peak = term(i) > term(peak) ? i : peak;
  float rest = 0;
  for (size_t i = 0; i < log10_shares.size(); ++i) {
    if (i != peak && term(i) > -INFINITY) rest += std::exp(static_cast<float>(M_LN10 * (term(i) - term(peak))));
  }
  return rest ? term(peak) + std::log(1 + rest) * (1 / M_LN10) : term(peak);
}

// The same for each column of a table with a row for each part.
std::vector<float> interpolate(const std::vector<float>& rows, const std::vector<double>& log10_shares) {
  std::vector<float> log10(rows.size() / log10_shares.size());
  for (size_t i = 0; i < log10.size(); ++i) log10[i] = interpolate(&rows[i], log10.size(), log10_shares);
  return log10;
}

void append(const std::vector<float>& row, std::vector<float>& rows) { rows.insert(rows.end(), row.begin(), row.end()); }

Runs without_history(const Words& words) {
  Runs ngrams{words, std::vector<size_t>(words.size())};
  std::iota(ngrams.ends.begin(), ngrams.ends.end(), 1);
  return ngrams;
}

LanguageModel::Facts facts_of(const Components& components, Host& host) {
  LanguageModel::Facts facts{"mixture", 0, false, true, {}, 0};
  std::vector<std::string> names;
  std::vector<SharedModel> models;
  for (const auto& [name, model, weight] : components) {
    facts.order = std::max(facts.order, model->order());
    facts.is_open |= model->is_open();
    facts.is_listable &= model->facts().is_listable;
    facts.fingerprint = mix(mix(facts.fingerprint, model->facts().fingerprint), std::hash<double>()(weight));
    names.push_back(name);
    models.push_back(model);
  }
  facts.text = shared_text(names, models, host);
  return facts;
}

Components normalised(Components components) {
  double total = 0;
  for (const Mixture::Component& component : components) total += component.weight;
  for (Mixture::Component& component : components) component.weight /= total;
  return components;
}

Parts parts_in(const SharedModel& model) {
  const auto* const mixture = dynamic_cast<const Mixture*>(model.get());
  return mixture ? mixture->parts : Parts{{model, model, 1, 1}};
}

size_t place_in(const Parts& parts, const SharedModel& model) {
  return std::find_if(parts.begin(), parts.end(), [&](const Mixture::Part& part) { return part.model == model; }) - parts.begin();
}

// A model is one part, however often it is listed.
Parts flattened(const Components& components, const TextSettings& text, Host& host) {
  Parts parts;
  for (const Mixture::Component& component : components) {
    for (const Mixture::Part& inner : parts_in(component.model)) {
      const size_t place = place_in(parts, inner.model);
      if (place == parts.size()) parts.push_back({inner.model, respelt(inner.model, text, host), 0, 0});
      parts[place].share += component.weight * inner.share;
      parts[place].times += inner.times;
    }
  }
  return parts;
}

}  // namespace

// V, and what follows from it. The words of a part that cannot list them count as unseen, so the sum is then below 1.
struct Mixture::Union {
  struct OfPart {
    std::vector<uint32_t> places;  // of its words in V
    WordList lacking;              // if it is open, the words of V that it has to spell
    float outside = 0;             // if it is open, log10 of what it gives all words outside V, with no history
    double discount = 0;           // among closed parts, log10 (|V_i| / |V|)²
  };

  std::vector<WordList> vocabularies;  // null for a part that cannot list its words
  WordList words;
  std::unordered_map<std::string_view, uint32_t> places;
  std::vector<OfPart> of_part;
};

Mixture::Mixture(Components listed, Host& host)
    : LanguageModel(facts_of(listed, host)), components(normalised(listed)), parts(flattened(components, text(), host)) {
  double spellers = 0;
  for (const Part& part : parts) spellers += part.model->is_open() ? part.times : 0;
  for (const Part& part : parts) {
    log10_shares_.push_back(std::log10(part.share));
    log10_shares_in_q_.push_back(part.model->is_open() ? std::log10(part.times / spellers) : -INFINITY);
    has_closed_part_ |= !part.model->is_open();
  }
}

std::shared_ptr<const Mixture::Union> Mixture::union_of(const std::vector<WordList>& vocabularies) const {
  const auto make = [&] {
    const auto all = std::make_shared<Union>(Union{vocabularies, nullptr, {}, std::vector<Union::OfPart>(parts.size())});
    Words words;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!vocabularies[i]) continue;
      for (const std::string& word : *vocabularies[i]) {
        const auto [entry, is_new] = all->places.try_emplace(word, words.size());
        if (is_new) words.push_back(word);
        all->of_part[i].places.push_back(entry->second);
      }
    }
    all->words = word_list(words);
    for (size_t i = 0; i < parts.size(); ++i) {
      Union::OfPart& own = all->of_part[i];
      if (!is_open() && facts().is_listable) own.discount = 2 * std::log10(double(own.places.size()) / words.size());
      if (!parts[i].model->is_open()) continue;
      Words lacking = words;
      for (const uint32_t place : own.places) lacking[place] = {};
      lacking.erase(std::remove(lacking.begin(), lacking.end(), ""), lacking.end());
      own.lacking = word_list(lacking);
      own.outside = parts[i].scored->novelty({{}, {0}}, own.lacking)[0];
    }
    return all;
  };
  return union_.get(make, [&](const Union& known) { return known.vocabularies == vocabularies; });
}

std::shared_ptr<const Mixture::Union> Mixture::union_of_listable() const {
  std::vector<WordList> vocabularies;
  for (const Part& part : parts) vocabularies.push_back(part.model->facts().is_listable ? part.scored->vocabulary() : nullptr);
  return union_of(vocabularies);
}

WordList Mixture::vocabulary() const {
  std::vector<WordList> vocabularies;
  for (const Part& part : parts) vocabularies.push_back(part.scored->vocabulary());
  return union_of(vocabularies)->words;
}

bool Mixture::knows(std::string_view word) const {
  return std::any_of(parts.begin(), parts.end(), [&](const Part& part) { return part.scored->knows(word); });
}

// log10 Q of words outside V.
std::vector<float> Mixture::spelling(const Words& words, const Union& all) const {
  std::vector<float> rows(parts.size() * words.size(), -INFINITY);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].model->is_open()) continue;
    const TokenScores alone = parts[i].scored->score_ngrams(without_history(words));
    for (size_t w = 0; w < words.size(); ++w) rows[i * words.size() + w] = alone.log10[w] - all.of_part[i].outside;
  }
  return interpolate(rows, log10_shares_in_q_);
}

// From each part's own scores to a row of P_i for each part, by the table in the header.
TokenScores Mixture::by_part(const std::vector<TokenScores>& own, const NgramsAt& ngrams_at) const {
  const size_t count = own[0].log10.size();
  TokenScores scores{{}, std::vector<uint8_t>(count, true), own[0].ends};
  std::vector<uint8_t>& unseen = scores.oov;
  for (const TokenScores& of_part : own) {
    for (size_t t = 0; t < count; ++t) unseen[t] &= of_part.oov[t];
  }
  scores.log10.reserve(parts.size() * count);
  for (size_t i = 0; i < parts.size(); ++i) {
    for (size_t t = 0; t < count; ++t) scores.log10.push_back(is_read(i, own[i].oov[t], unseen[t]) ? own[i].log10[t] : -INFINITY);
  }
  if (!has_closed_part_ || std::count(unseen.begin(), unseen.end(), true) == 0) return scores;

  const auto all = union_of_listable();
  const Runs ngrams = is_open() ? ngrams_at(unseen) : Runs();
  Runs histories;
  Words words;
  for (size_t n = 0; n < ngrams.size(); ++n) {
    histories.add(ngrams.begin(n), ngrams.end(n) - 1);
    words.push_back(ngrams.end(n)[-1]);
  }
  const std::vector<float> q = spelling(words, *all);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].model->is_open()) continue;
    const std::vector<float> novelty = is_open() ? parts[i].scored->novelty(histories, nullptr) : std::vector<float>();
    for (size_t t = 0, n = 0; t < count; ++t) {
      if (!unseen[t]) continue;
      float& log10 = scores.log10[i * count + t];
      log10 = is_open() ? novelty[n] + double(q[n]) : log10 + all->of_part[i].discount;
      ++n;
    }
  }
  return scores;
}

TokenScores Mixture::mixed(TokenScores scores) const {
  scores.log10 = interpolate(scores.log10, log10_shares_);
  return scores;
}

TokenScores Mixture::score_ngrams(const Runs& ngrams) const {
  std::vector<TokenScores> own;
  for (const Part& part : parts) own.push_back(part.scored->score_ngrams(ngrams));
  return mixed(by_part(own, [&](const std::vector<uint8_t>& flags) {
    Runs flagged;
    for (size_t i = 0; i < flags.size(); ++i) {
      if (flags[i]) flagged.add(ngrams.begin(i), ngrams.end(i));
    }
    return flagged;
  }));
}

TokenScores Mixture::sentences_by_part(const Words& sentences, bool bos, bool eos) const {
  std::vector<TokenScores> own;
  for (const Part& part : parts) own.push_back(part.scored->score_sentences(sentences, bos, eos));
  return by_part(own, [&](const std::vector<uint8_t>& flags) {
    Runs flagged;
    size_t token = 0;
    visit_tokens(sentences, bos, eos, [&](auto first, auto last) {
      if (flags.at(token)) flagged.add(first, last - 1, last[-1], order());
      ++token;
    });
    return flagged;
  });
}

TokenScores Mixture::score_sentences(const Words& sentences, bool bos, bool eos) const {
  return mixed(sentences_by_part(sentences, bos, eos));
}

TokenScores Mixture::by_component(const Words& sentences, bool bos, bool eos) const {
  TokenScores scores = sentences_by_part(sentences, bos, eos);
  std::vector<float> rows;
  for (const Component& component : components) {
    std::vector<double> log10_shares(parts.size(), -INFINITY);
    for (const Part& inner : parts_in(component.model)) log10_shares[place_in(parts, inner.model)] = std::log10(inner.share);
    append(interpolate(scores.log10, log10_shares), rows);
  }
  scores.log10 = std::move(rows);
  return scores;
}

// A row for each part: what it gives to the words that are neither in V nor among `besides`.
std::vector<float> Mixture::novelty_by_part(const Runs& histories, const WordList& besides) const {
  const auto all = union_of_listable();
  Words others;
  for (size_t w = 0; besides && w < besides->size(); ++w) {
    const std::string& word = besides->at(w);
    if (!word.empty() && !all->places.count(word)) others.push_back(word);
  }
  double left = 1;  // of Q
  if (has_closed_part_ && !others.empty()) {
    for (const float log10 : spelling(others, *all)) left -= std::pow(10.0, log10);
  }
  std::vector<float> rows;
  for (size_t i = 0; i < parts.size(); ++i) {
    WordList spelt = all->of_part[i].lacking;
    if (spelt && !others.empty()) {
      Words both(spelt->begin(), spelt->end());
      both.insert(both.end(), others.begin(), others.end());
      spelt = word_list(both);
    }
    const double discount = is_closed_beside_open(i) ? std::log10(std::max(left, 1e-9)) : 0;
    for (const float log10 : parts[i].scored->novelty(histories, spelt)) rows.push_back(log10 + discount);
  }
  return rows;
}

std::vector<float> Mixture::novelty(const Runs& histories, const WordList& besides) const {
  if (!is_open()) return LanguageModel::novelty(histories, besides);
  return interpolate(novelty_by_part(histories, besides), log10_shares_);
}

Distributions Mixture::distributions(const Runs& histories) const {
  std::vector<Distributions> own;
  std::vector<WordList> vocabularies;
  for (const Part& part : parts) {
    own.push_back(part.scored->distributions(histories));
    vocabularies.push_back(own.back().words);
  }
  const auto all = union_of(vocabularies);
  const size_t size = all->words->size();
  const Distributions result(all->words, histories.size());
  std::vector<float> rows;
  for (size_t h = 0; h < histories.size(); ++h) {
    rows.assign(parts.size() * size, -INFINITY);
    for (size_t i = 0; i < parts.size(); ++i) {
      const Union::OfPart& of_part = all->of_part[i];
      float* const row = &rows[i * size];
      const float* const scores = own[i].row(h);
      for (size_t w = 0; w < of_part.places.size(); ++w) row[of_part.places[w]] = scores[w];
      if (!of_part.lacking || of_part.lacking->empty()) continue;
      Runs history, ngrams;
      history.add(histories.begin(h), histories.end(h));
      for (const std::string& word : *of_part.lacking) ngrams.add(history.begin(0), history.end(0), word, order());
      const TokenScores spelt = parts[i].scored->score_ngrams(ngrams);
      for (size_t w = 0; w < ngrams.size(); ++w) row[all->places.at(of_part.lacking->at(w))] = spelt.log10[w];
      row[all->places.at(kUnknownWord)] = parts[i].scored->novelty(history, of_part.lacking)[0];
    }
    float* const out = result.row(h);
    for (size_t w = 0; w < size; ++w) out[w] = interpolate(&rows[w], size, log10_shares_);
  }
  return result;
}

// A part is chosen by its weight, and draws the word.
std::vector<std::string> Mixture::draw(const Runs& histories, const std::vector<uint64_t>& seeds) const {
  const std::vector<float> log10_shares(log10_shares_.begin(), log10_shares_.end());
  std::vector<std::vector<size_t>> chosen_by(parts.size());
  for (size_t h = 0; h < seeds.size(); ++h) chosen_by[place_by_logs(log10_shares, M_LN10, Uniform(seeds[h])())].push_back(h);
  std::vector<std::string> drawn(seeds.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (chosen_by[i].empty()) continue;
    Runs own_histories;
    std::vector<uint64_t> own_seeds;
    for (const size_t h : chosen_by[i]) {
      own_histories.add(histories.begin(h), histories.end(h));
      own_seeds.push_back(next_seed(seeds[h]));
    }
    const std::vector<std::string> words = parts[i].scored->draw(own_histories, own_seeds);
    for (size_t n = 0; n < words.size(); ++n) {
      const bool is_made_up = is_open() && words[n] == kUnknownWord;
      const std::string made_up = is_made_up ? made_up_for(i, own_histories[n], mix(own_seeds[n], i)) : "";
      drawn[chosen_by[i][n]] = made_up.empty() ? words[n] : made_up;
    }
  }
  return drawn;
}

std::string Mixture::draw_unseen(const Words& history, uint64_t seed) const {
  if (!is_open()) return "";
  std::vector<float> chances = novelty_by_part({history, {history.size()}}, nullptr);
  for (size_t i = 0; i < parts.size(); ++i) chances[i] += log10_shares_[i];
  return made_up_for(place_by_logs(chances, M_LN10, Uniform(seed)()), history, next_seed(seed));
}

// A word that no part knows. A closed part draws it by Q.
std::string Mixture::made_up_for(size_t part, Words history, uint64_t seed) const {
  if (is_closed_beside_open(part)) {
    part = place_by_logs({log10_shares_in_q_.begin(), log10_shares_in_q_.end()}, M_LN10, Uniform(seed)());
    history.clear();
  }
  for (int tries = 0; tries < kMostDraws; ++tries) {
    const std::string word = parts[part].scored->draw_unseen(history, mix(seed, tries));
    if (word.empty() || !knows(word)) return word;
  }
  return "";
}

// Every part is given every word, so their numbers are the mixture's.
class Mixture::PartScorers : public NgramScorer {
 public:
  explicit PartScorers(const Mixture& mixture)
      : mixture_(mixture), union_(mixture.union_of_listable()), log10_(mixture.parts.size()), oov_(log10_.size(), false) {
    for (const Part& part : mixture.parts) scorers_.push_back(part.scored->ngram_scorer());
  }

  bool add(std::string_view spelling) override {
    Entry entry{true, 0};
    for (const auto& scorer : scorers_) {
      oov_.push_back(!scorer->add(spelling));
      entry.unseen &= oov_.back();
    }
    if (entry.unseen && mixture_.is_open() && mixture_.has_closed_part_) entry.q = mixture_.spelling({spelling}, *union_)[0];
    entries_.push_back(entry);
    return !entry.unseen;
  }

  float score(const uint32_t* ngram, size_t count) override {
    const uint32_t word = ngram[count - 1];
    const auto [unseen, q] = entries_[word];
    for (size_t i = 0; i < scorers_.size(); ++i) {
      if (!mixture_.is_read(i, oov_[word * scorers_.size() + i], unseen)) {
        log10_[i] = -INFINITY;
      } else if (unseen && mixture_.is_closed_beside_open(i)) {
        unknown_.assign(ngram, ngram + count);
        unknown_.back() = kUnknown;
        log10_[i] = scorers_[i]->score(unknown_.data(), count) + double(q);
      } else {
        log10_[i] = scorers_[i]->score(ngram, count) + (unseen ? union_->of_part[i].discount : 0);
      }
    }
    return interpolate(log10_.data(), 1, mixture_.log10_shares_);
  }

 private:
  struct Entry {
    bool unseen;
    float q;
  };

  const Mixture& mixture_;
  const std::shared_ptr<const Union> union_;
  std::vector<std::unique_ptr<NgramScorer>> scorers_;
  std::vector<float> log10_;  // of the query under way, by part
  std::vector<Entry> entries_{{false, 0}};
  std::vector<uint8_t> oov_;       // for each entry, one for each part
  std::vector<uint32_t> unknown_;  // the query, with `<unk>` for its word
};

std::optional<double> Mixture::ln_unseen_beginning(std::string_view prefix) const {
  for (const Part& part : parts) {
    if (const auto ln = part.model->ln_unseen_beginning(prefix)) return ln;
  }
  return std::nullopt;
}

std::unique_ptr<NgramScorer> Mixture::ngram_scorer() const { return std::make_unique<PartScorers>(*this); }

}  // namespace morphlm
