#include "core/search/words/term_bonus.h"

#include <cmath>
#include <deque>
#include <map>
#include <unordered_set>
#include <utility>

#include "core/engine/terms/term_table.h"
#include "core/engine/utf8.h"
#include "core/search/words/best_pieces.h"

namespace morphlm {
namespace {

constexpr uint32_t kNowhere = TermPlace::kNowhere;

// These were chosen on the validation recordings of benchmarks/whisper_terms.py. A word's surprise is -ln P, in nats.
constexpr double kShareOfRatio = 0.85;
constexpr double kPriorPower = 1.5;  // of a guessed form's prior, against the best form's
constexpr double kCurve = 0.7;       // the first letters earn most, as a decoder charges most for them
constexpr double kFirstPiece = 12, kFurtherPiece = 6, kMostSurprise = 30;

constexpr float kHopeless = 6;                          // nats behind other pieces, even with a bonus
constexpr size_t kLongestPiece = 32;                    // bytes
constexpr size_t kMostSpellings = 64;                   // in a list, of what the model takes for one word
constexpr double kUnseenWord = 4, kUnseenLetter = 2.1;  // nats, in a model that cannot spell
constexpr double kWordAlone = 0.1;                      // of a phrase's share, for a later word without those before it
constexpr float kInOtherCase = 0.5;                     // of the bonus, for a word that lacks the list's capitals

using Letters = std::u32string;

constexpr uint32_t kDotAbove = 0x307;  // which İ leaves behind in small letters

uint32_t plain(uint32_t code) {
  if (code == U'’' || code == U'ʼ') return '\'';
  return code == U'ς' ? U'σ' : code == U'ı' ? 'i' : lowered(code);
}

// From its first letter on, with a bit in `capitals` for each.
Letters letters_of(std::string_view word, uint32_t& capitals) {
  Letters letters;
  capitals = 0;
  while (!word.empty()) {
    const uint32_t code = take_character(word);
    if (code == kDotAbove || (letters.empty() && !is_letter(code))) continue;
    if (letters.size() < 32) capitals |= uint32_t(lowered(code) != code) << letters.size();
    letters.push_back(plain(code));
  }
  return letters;
}

}  // namespace

class TermBonus::Builder {
 public:
  Builder(TermBonus& owner, const SharedModel& model, const Pieces& pieces, const Reader& reader)
      : owner_(owner), own_(underlying(model)), reader_(reader), marks_ends_(pieces.marks_ends) {
    if (model == own_) return;
    for (const std::string& spelling : pieces.spellings) spellings_.insert(lowered(spelling));
    for (const LanguageModel* layer = model.get(); layer; layer = layer->base().get()) {
      if (layer->terms()) list(*layer->terms());
    }
    score_unit_words();
    std::vector<Stage> starts;
    for (uint32_t term = 0; term < terms_.size(); ++term) starts.push_back({term, 0});
    fill(0, starts);
  }

 private:
  struct Form {
    Letters letters;
    uint32_t capitals;
    double surprise, ln_prior;  // the second is against the best form's
  };
  using Paradigm = std::vector<Form>;

  struct Listed {
    std::vector<const Paradigm*> words;
    double ln_share;
  };

  using Stage = std::pair<uint32_t, uint32_t>;  // a term, and which of its words comes

  struct Entry {
    const Form* form;
    Stage stage;
    float bonus;
  };

  void list(const TermTable& table) {
    for (const std::string& written : table.written()) note_written(written);
    std::map<const TermTable::Paradigm*, const Paradigm*> known;
    for (const TermTable::Phrase& phrase : table.terms()) {
      std::vector<const Paradigm*> words;
      if (reader_.units() != Reader::Units::kWords) {
        words = spelt_words(phrase);
      } else {
        for (const TermTable::Paradigm* const token : phrase.tokens) {
          if (!has_letters(token->forms[0].word->spelling)) continue;
          if (!known[token]) known[token] = forms_of(*token);
          if (!known[token]->empty()) words.push_back(known[token]);
        }
      }
      if (!words.empty()) terms_.push_back({words, std::log(phrase.share)});
      for (size_t i = 1; i < words.size(); ++i) terms_.push_back({{words[i]}, std::log(kWordAlone * phrase.share)});
    }
  }

  // Each word, and each of its parts, as a model may cut it at its punctuation.
  void note_written(std::string_view written) {
    const auto note = [&](std::string_view word) {
      Form form{};
      std::vector<Form>& known = written_[letters_of(reader_.folded(word, spelt_), form.capitals)];
      form.letters = letters_of(word, form.capitals);
      const auto is_same = [&](const Form& other) { return other.letters == form.letters; };
      if (known.size() < kMostSpellings && std::none_of(known.begin(), known.end(), is_same)) known.push_back(form);
    };
    for (std::string_view word = take_word(written); !word.empty(); word = take_word(written)) {
      note(word);
      for (std::string_view start = word; !word.empty();) {
        const size_t length = start.size() - word.size();
        if (!is_letter(take_character(word))) note(std::exchange(start, word).substr(0, length));
        else if (word.empty()) note(start);
      }
    }
  }

  // How the list writes what the model spells so, which may have lost its digits. A guessed form has the capitals of the
  // letters that it shares with the `listed` one.
  std::vector<Form> written_as(std::string_view spelling, const Form* listed) const {
    Form form{};
    form.letters = letters_of(spelling, form.capitals);
    if (form.letters.empty()) return {};
    if (const auto found = written_.find(form.letters); found != written_.end()) return found->second;
    const Letters own = listed ? listed->letters : Letters();
    const size_t shared = std::mismatch(own.begin(), own.end(), form.letters.begin(), form.letters.end()).first - own.begin();
    form.capitals = listed ? listed->capitals & ((uint64_t{1} << std::min<size_t>(shared, 32)) - 1) : 0;
    return {form};
  }

  // A decoder that spells a word in few pieces has seen it often, however rare it is to the model.
  double most_surprise(std::string_view word) const {
    const std::string text = marks_ends_ ? lowered(word) + ' ' : ' ' + lowered(word);
    std::vector<size_t> fewest(text.size() + 1);  // pieces, up to each byte
    for (size_t end = 1; end <= text.size(); ++end) {
      fewest[end] = fewest[end - 1] + 1;
      for (size_t start = end - std::min(end, kLongestPiece); start + 1 < end; ++start) {
        if (fewest[start] + 1 < fewest[end] && spellings_.count(text.substr(start, end - start))) fewest[end] = fewest[start] + 1;
      }
    }
    return std::min(kFirstPiece + kFurtherPiece * (fewest.back() - 1), kMostSurprise);
  }

  // A form earns no more than the best one, however odd its spelling.
  const Paradigm* forms_of(const TermTable::Paradigm& token) {
    Paradigm& forms = paradigms_.emplace_back();
    for (const auto [word, prior] : token.forms) {
      for (Form& form : written_as(word->spelling, forms.empty() ? nullptr : &forms[0])) {
        const bool has_score = !word->is_unseen || own_->is_open();
        form.surprise = has_score ? -M_LN10 * word->log10_alone : kUnseenWord + kUnseenLetter * form.letters.size();
        form.surprise = std::min(form.surprise, forms.empty() ? most_surprise(word->spelling) : forms[0].surprise);
        form.ln_prior = std::log(prior / token.forms[0].prior);
        forms.push_back(std::move(form));
      }
    }
    return &forms;
  }

  // Those of a term in a model of characters or pieces.
  std::vector<const Paradigm*> spelt_words(const TermTable::Phrase& phrase) {
    Words units;
    for (const TermTable::Paradigm* const token : phrase.tokens) units.push_back(token->forms[0].word->spelling);
    const std::string text = reader_.text_of(units);
    std::vector<const Paradigm*> words;
    std::string_view rest = text;
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
      Paradigm& forms = paradigms_.emplace_back(written_as(word, nullptr));
      if (forms.empty()) continue;
      words.push_back(&forms);
      unit_words_.emplace_back(&forms, word);
    }
    return words;
  }

  void score_unit_words() {
    if (unit_words_.empty()) return;
    std::vector<std::string> sentences;
    for (const auto& [forms, word] : unit_words_) {
      std::string& sentence = sentences.emplace_back();
      for (const std::string& unit : reader_.read_word(word, spelt_)) sentence += unit + ' ';
    }
    const std::vector<double> totals = own_->totals({sentences.begin(), sentences.end()}, true, false);
    for (size_t i = 0; i < totals.size(); ++i) {
      for (Form& form : *unit_words_[i].first) form.surprise = std::min(-M_LN10 * totals[i], most_surprise(unit_words_[i].second));
    }
  }

  // The nodes below `root`, of the words that may come at these stages.
  void fill(uint32_t root, const std::vector<Stage>& stages) {
    std::vector<Entry> entries;
    for (const auto& [term, position] : stages) {
      double ratio = terms_[term].ln_share;
      for (size_t i = 0; i < position; ++i) ratio += terms_[term].words[i]->front().surprise;
      for (const Form& form : *terms_[term].words[position]) {
        const double gain = std::min(ratio, 0.0) + form.surprise + kPriorPower * form.ln_prior;
        entries.push_back({&form, {term, position}, float(kShareOfRatio * std::max(gain, 0.0))});
      }
    }
    std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.form->letters < b.form->letters; });
    branch(root, entries.data(), entries.data() + entries.size());
  }

  void branch(uint32_t id, const Entry* first, const Entry* last) {
    std::vector<Node>& nodes = owner_.nodes_;
    const uint32_t depth = nodes[id].depth;
    std::vector<Stage> next;
    for (const Entry* at = first; at != last; ++at) {
      nodes[id].promised = std::max<float>(nodes[id].promised, at->bonus * std::pow(double(depth) / at->form->letters.size(), kCurve));
    }
    for (; first != last && first->form->letters.size() == depth; ++first) {
      if (!nodes[id].is_form || first->bonus > nodes[id].bonus) std::tie(nodes[id].bonus, nodes[id].capitals) = std::pair(first->bonus, first->form->capitals);
      nodes[id].is_form = true;
      owner_.highest_ = std::max(owner_.highest_, first->bonus);
      const auto [term, position] = first->stage;
      if (position + 1 < terms_[term].words.size()) next.push_back({term, position + 1});
    }
    std::vector<const Entry*> starts;
    for (const Entry* at = first; at != last; ++at) {
      if (at == first || at->form->letters[depth] != at[-1].form->letters[depth]) starts.push_back(at);
    }
    const uint32_t first_child = nodes[id].first_child = nodes.size();
    nodes[id].children = starts.size();
    for (const Entry* const start : starts) {
      const uint32_t letter = start->form->letters[depth];
      const float secured = std::max(nodes[id].secured, is_letter(letter) ? 0 : nodes[id].bonus);
      nodes.push_back({letter, 0, 0, depth + 1, secured, secured});
    }
    starts.push_back(last);
    for (size_t i = 0; i + 1 < starts.size(); ++i) branch(first_child + i, starts[i], starts[i + 1]);
    if (next.empty()) return;
    const auto [root, is_new] = roots_.try_emplace(next, nodes.size());
    nodes[id].next_word = root->second;
    if (!is_new) return;
    nodes.emplace_back();
    fill(root->second, next);
  }

  TermBonus& owner_;
  const SharedModel own_;
  const Reader& reader_;
  const bool marks_ends_;
  std::unordered_set<std::string> spellings_;  // of the pieces, in small letters
  Reader::Spelt spelt_;
  std::unordered_map<Letters, std::vector<Form>> written_;  // by the model's spelling
  std::deque<Paradigm> paradigms_;
  std::vector<std::pair<Paradigm*, std::string>> unit_words_;
  std::vector<Listed> terms_;
  std::map<std::vector<Stage>, uint32_t> roots_;
};

TermBonus::TermBonus(const SharedModel& model, const Pieces& pieces, const Reader& reader)
    : pieces_(pieces), has_both_cases_(case_of(pieces.spellings) == Case::kMixed) {
  Builder(*this, model, pieces, reader);
  if (empty()) return;
  for (const std::string& spelling : pieces.spellings) {
    TermPlace place;
    step(place, spelling);
    const bool has_space = starts_with(spelling, " ");
    std::string_view letters = without_unfinished_letter(std::string_view(spelling).substr(has_space));
    starts_.push_back({has_space, letters.empty() ? 0 : plain(take_character(letters)), is_under_way(place) ? promised(place) : -1});
  }
}

Cut TermBonus::continuations(const TermPlace& from, const float* scores, size_t pieces, float highest, size_t count) const {
  BestPieces best(count);
  TermPlace spaced = from;
  const float of_space = step(spaced, " ");
  for (Piece piece = 0; piece < std::min(pieces, starts_.size()); ++piece) {
    const Start& start = starts_[piece];
    if (scores[piece] >= highest || scores[piece] + highest_ < std::max(best.least(), highest - kHopeless)) continue;
    if (start.has_space && spaced.in_phrase == kNowhere) {
      if (start.promised >= 0) best.offer(scores[piece] + of_space + start.promised, piece);
      continue;
    }
    const TermPlace& before = start.has_space ? spaced : from;
    const bool is_told = start.letter && !before.unfinished;
    if (!is_alive(before) || (is_told && !is_alive({child(before.node, start.letter), child(before.in_phrase, start.letter)}))) continue;
    TermPlace place = from;
    const float earned = step(place, pieces_.spellings[piece]);
    if (is_under_way(place) || earned > 0) best.offer(scores[piece] + earned, piece);
  }
  return best.pieces();
}

uint32_t TermBonus::child(uint32_t node, uint32_t letter) const {
  if (node == kNowhere) return kNowhere;
  const Node *const first = nodes_.data() + nodes_[node].first_child, *const last = first + nodes_[node].children;
  const Node* const found = std::partition_point(first, last, [&](const Node& each) { return each.letter < letter; });
  return found != last && found->letter == letter ? found - nodes_.data() : kNowhere;
}

float TermBonus::promised(const TermPlace& place) const {
  const auto at = [&](uint32_t node) { return node == kNowhere ? 0 : nodes_[node].promised; };
  return std::max(at(place.node), at(place.in_phrase));
}

// Returns the bonus of the word that this character ends, if any.
float TermBonus::take(TermPlace& place, uint32_t code) const {
  if (code == kDotAbove) return 0;
  const uint32_t some = std::min(place.node, place.in_phrase), depth = some == kNowhere ? 0 : nodes_[some].depth;
  const TermPlace next{child(place.node, plain(code)), child(place.in_phrase, plain(code)),
                       place.capitals | (depth < 32 ? uint32_t(lowered(code) != code) << depth : 0), 0};
  if (is_alive(next)) {
    place = next;
    return 0;
  }
  if (place.node == 0 && !is_letter(code)) return 0;
  float bonus = 0;
  TermPlace after{is_letter(code) ? kNowhere : 0};
  for (const uint32_t id : {place.node, place.in_phrase}) {
    if (id == kNowhere) continue;
    const Node& node = nodes_[id];
    bonus = std::max(bonus, node.secured);
    if (!node.is_form || is_letter(code)) continue;
    bonus = std::max(bonus, node.bonus * (has_both_cases_ && node.capitals & ~place.capitals ? kInOtherCase : 1));
    if (node.next_word != kNowhere) after.in_phrase = node.next_word;
  }
  place = after;
  return bonus;
}

float TermBonus::take(TermPlace& place, std::string_view spelling) const {
  float earned = 0;
  std::string joined;
  for (; place.unfinished; place.unfinished >>= 8) joined.insert(0, 1, char(place.unfinished & 0xFF));
  if (!joined.empty()) spelling = joined.append(spelling);
  std::string_view whole = without_unfinished_letter(spelling);
  const std::string_view unfinished = spelling.substr(whole.size());
  while (!whole.empty()) earned += take(place, take_character(whole));
  for (const uint8_t byte : unfinished) place.unfinished = place.unfinished << 8 | byte;
  return earned;
}

float TermBonus::step(TermPlace& place, std::string_view spelling) const {
  if (empty()) return 0;
  const float before = promised(place), earned = take(place, spelling);
  return earned + promised(place) - before;
}

}  // namespace morphlm
