#include "core/search/words/word_scores.h"

#include <cmath>
#include <deque>
#include <utility>

#include "core/engine/memory/key_table.h"
#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr size_t kMostKept = 200'000;  // chunks and n-grams
constexpr size_t kRowBytes = 32 << 20, kLeastRows = 16;
constexpr size_t kLongestChunk = 160;  // bytes, after which text without spaces is taken to have one
constexpr float kLeastScore = -99;

bool ends_sentence(std::string_view text) {
  constexpr std::u32string_view kStops = U".?!…。？！؟।", kClosing = U"\"'“”‘’«»)";
  bool has_ended = false;
  while (!text.empty()) {
    const char32_t code = take_character(text);
    has_ended = kStops.find(code) != kStops.npos || (has_ended && kClosing.find(code) != kClosing.npos);
  }
  return has_ended;
}

}  // namespace

WordTables::WordTables(SharedModel shared, Pieces given, TextRules rules)
    : model(std::move(shared)), pieces(std::move(given)), reader(model, pieces, std::move(rules)), terms(model, pieces, reader) {
  for (const std::string& spelling : pieces.spellings) kinds_.push_back(spelling.empty() ? kSpecial : kText);
  for (const Piece piece : pieces.boundaries) {
    kinds_.resize(std::max<size_t>(kinds_.size(), piece + 1));
    kinds_[piece] = kBoundary;
  }
}

class WordScores::Work {
 public:
  enum class Mode { kScoring, kGathering, kMoving };

  Work(std::shared_ptr<const WordTables> shared, Options options)
      : tables(std::move(shared)),
        options(options),
        favoured(tables->reader.beginnings.favoured()),
        reader_(tables->reader),
        order_(tables->model->order()),
        looks_back_(options.looks_back && reader_.beginnings.has_quick_rows()) {
    history_of({word_of(kBegin)});
    chunks_.emplace_back();
  }

  Change step(const Place& place, Piece piece) {
    if (tables->is_boundary(piece)) return finish(place);
    const std::string_view spelling = tables->pieces.spelling(piece);
    Change change = leaving(place);
    change.term_bonus = tables->terms.step(change.place.term, spelling);
    const bool ends_word = spelling.size() > 1 && is_space(spelling.back());
    size_t number = 0;
    for (std::string_view rest = spelling; !rest.empty(); ++number) {
      const size_t length = std::find_if(rest.begin(), rest.end(), is_space) - rest.begin();
      const bool is_last = length + ends_word >= rest.size();  // the part that the piece counts with
      if (chunks_[change.place.chunk].text.size() > kLongestChunk && (rest[0] & 0xC0) != 0x80) end_chunk(change);
      if (length) change.place.chunk = longer(change.place.chunk, piece, number, rest.substr(0, length), is_last);
      if (length < rest.size()) end_chunk(change);
      const bool cut_matters = tables->pieces.cut || reader_.units() == Reader::Units::kOwnPieces;
      if (spelling == " " && !tables->pieces.marks_ends && cut_matters) change.place.chunk = longer(0, piece, 0, "", true);
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
    change.log10 += so_far(change.place);
    change.words += chunks_[change.place.chunk].has_letters;
    return change;
  }

  Change finish(const Place& place) {
    Change change = leaving(place);
    change.term_bonus = tables->terms.step(change.place.term, " ");
    end_chunk(change);
    change.place = {};
    return change;
  }

  float log10_of_end(const Place& place) {
    Change change{place};
    end_chunk(change);
    float log10 = 0;
    if (change.place.history) append(change.place.history, word_of(kEnd), log10);
    return log10;
  }

  bool is_between_sentences(const Place& place) const {
    const Chunk& chunk = chunks_[place.chunk];
    return chunk.text.empty() ? place.history == 0 : chunk.ends_sentence;
  }

  void score_gathered() {
    Runs ngrams;
    for (const auto& [history, word] : gathered_) add_ngram(history, word, ngrams);
    if (gathered_.empty()) return;
    const auto asked = std::exchange(gathered_, {});
    const TokenScores scores = tables->model->score_ngrams(ngrams);
    for (size_t i = 0; i < asked.size(); ++i) {
      const auto [history, word] = asked[i];
      followers_.entry(key_of(history, word)).take(adjusted(word, scores.log10[i], scores.oov[i]));
    }
  }

  bool is_full() const { return chunks_.size() + entries_ > kMostKept; }

  Place copy_of(const Place& place, const Work& other) {
    std::vector<uint32_t> words;
    for (const uint32_t word : other.histories_[place.history]) words.push_back(word_of(other.words_[word].spelling));
    return {history_of(words), copy_of(place.chunk, other), place.term};
  }

  const std::shared_ptr<const WordTables> tables;
  const Options options;
  const std::shared_ptr<const Beginnings::Favoured> favoured;
  Mode mode = Mode::kScoring;

 private:
  struct Word {
    std::string spelling;
    bool is_punctuation;
  };

  struct Read {
    bool is_made = false, is_cut = false;
    int lacking_marks = 0;
    std::vector<uint32_t> tokens;
    std::string prefix;
  };

  struct Chunk {
    std::string text;
    Cut pieces;
    uint32_t shorter = 0;
    uint64_t addition = 0;  // which part of which piece made it of that
    bool has_letters = false, ends_sentence = false;
    float log10_alone = NAN;  // of its prefix, with no history
    Read so_far, whole;
  };

  // A word after a history.
  struct Follower {
    void take(float score) { log10 = score, is_scored = true; }

    uint32_t history_after;  // plus 1
    float log10;
    bool is_scored, is_gathered;
  };

  static uint64_t key_of(uint64_t first, uint64_t second) { return mix(mix(1, first), second); }

  uint32_t word_of(std::string_view spelling) {
    uint32_t& number = word_numbers_.entry(hash_bytes(spelling));
    if (!number) {
      words_.push_back({std::string(spelling), reader_.is_punctuation(spelling)});
      number = words_.size();
    }
    return number - 1;
  }

  uint32_t history_of(const std::vector<uint32_t>& words) {
    uint64_t key = 1;
    for (const uint32_t word : words) key = mix(key, word);
    uint32_t& number = history_numbers_.entry(key);
    if (!number) {
      histories_.push_back(words);
      number = histories_.size();
    }
    return number - 1;
  }

  uint32_t longer(uint32_t shorter, Piece piece, size_t part, std::string_view text, bool counts) {
    const uint64_t addition = uint64_t{piece} << 32 | part;
    uint32_t& number = chunk_numbers_.entry(key_of(shorter, addition));
    if (number) return number;
    number = chunks_.size();
    Chunk& chunk = chunks_.emplace_back();
    chunk.text = chunks_[shorter].text + std::string(text);
    chunk.pieces = chunks_[shorter].pieces;
    if (counts) chunk.pieces.push_back(piece);
    chunk.shorter = shorter;
    chunk.addition = addition;
    chunk.has_letters = has_letters(chunk.text);
    chunk.ends_sentence = ends_sentence(chunk.text);
    return number;
  }

  uint32_t copy_of(uint32_t number, const Work& other) {
    if (!number) return 0;
    const Chunk &chunk = other.chunks_[number], &shorter = other.chunks_[chunk.shorter];
    const std::string_view text = std::string_view(chunk.text).substr(shorter.text.size());
    return longer(copy_of(chunk.shorter, other), chunk.addition >> 32, uint32_t(chunk.addition), text, chunk.pieces != shorter.pieces);
  }

  const Read& read(Chunk& chunk, bool is_whole) {
    Read& known = is_whole ? chunk.whole : chunk.so_far;
    if (known.is_made) return known;
    ChunkReading reading = reader_.read(chunk.text, chunk.pieces, is_whole, spelt_);
    reader_.optional_dots.drop_from(reading, *favoured);
    for (const std::string& token : reading.tokens) known.tokens.push_back(word_of(token));
    known.prefix = std::move(reading.prefix);
    known.is_cut = reading.is_cut;
    known.lacking_marks = reading.lacking_marks;
    known.is_made = true;
    return known;
  }

  // A change that takes back what the unfinished chunk has so far.
  Change leaving(const Place& place) { return {place, -so_far(place), -chunks_[place.chunk].has_letters}; }

  void end_chunk(Change& change) {
    Chunk& chunk = chunks_[change.place.chunk];
    const uint32_t history = append(change.place.history, read(chunk, true), change.log10);
    change.words += chunk.has_letters;
    change.place.history = chunk.ends_sentence ? 0 : history;
    change.place.chunk = 0;
  }

  float so_far(const Place& place) {
    if (mode == Mode::kMoving) return 0;
    Chunk& chunk = chunks_[place.chunk];
    const Read& reading = read(chunk, false);
    float log10 = 0;
    const uint32_t history = append(place.history, reading, log10);
    if (reading.prefix.empty() || mode != Mode::kScoring) return log10;
    if (!looks_back_) {
      if (std::isnan(chunk.log10_alone)) chunk.log10_alone = log10_of_prefix(chunk, reader_.beginnings.unigrams());
      return log10 + chunk.log10_alone;
    }
    const uint64_t key = key_of(history, place.chunk);
    if (!prefixes_[key]) {
      const float found = std::min(log10_of_prefix(chunk, row_after(history)), -1e-9f);  // as 0 stands for none
      prefixes_.entry(key) = found;
      ++entries_;
    }
    return log10 + prefixes_[key];
  }

  float log10_of_prefix(const Chunk& chunk, const float* row) const {
    auto [known, unseen] = reader_.beginnings.masses(row, chunk.so_far.prefix);
    if (chunk.so_far.is_cut) known = reader_.as_cut(known, row, chunk.pieces);
    return std::log10(known + favoured->mass(chunk.so_far.prefix) + unseen_share_ * unseen + 1e-300);
  }

  const float* row_after(uint32_t history) {
    if (const auto found = rows_.find(history); found != rows_.end()) return found->second.data();
    if (rows_.size() >= std::max(kLeastRows, kRowBytes / sizeof(float) / reader_.beginnings.words().size())) rows_.clear();
    return rows_.emplace(history, reader_.beginnings.row_after(spellings_of(history))).first->second.data();
  }

  Words spellings_of(uint32_t history) const {
    Words spellings;
    spellings.reserve(order_ + 1);
    for (const uint32_t word : histories_[history]) spellings.push_back(words_[word].spelling);
    return spellings;
  }

  void add_ngram(uint32_t history, uint32_t word, Runs& ngrams) const {
    const Words before = spellings_of(history);
    ngrams.add(before.data(), before.data() + before.size(), words_[word].spelling, order_);
  }

  uint32_t append(uint32_t history, const Read& reading, float& log10) {
    if (history && !reading.tokens.empty() && !reader_.space().empty()) history = append(history, word_of(reader_.space()), log10);
    for (const uint32_t word : reading.tokens) history = append(history, word, log10);
    log10 += options.lacking_mark_log10 * reading.lacking_marks;
    return history;
  }

  uint32_t append(uint32_t history, uint32_t word, float& log10) {
    Follower& follower = followers_.entry(key_of(history, word));
    if (!follower.history_after) {
      std::vector<uint32_t> words = histories_[history];
      words.push_back(word);
      if (words.size() > std::max<size_t>(order_ - 1, 1)) words.erase(words.begin());
      follower.history_after = history_of(words) + 1;
      if (words_[word].is_punctuation) follower.take(0);
      ++entries_;
    }
    if (!follower.is_scored && mode == Mode::kScoring) {
      Words ngram = spellings_of(history);
      ngram.push_back(words_[word].spelling);
      const size_t count = std::min(ngram.size(), order_);
      const FullScore score = tables->model->score_ngram(ngram.data() + ngram.size() - count, count);
      follower.take(adjusted(word, score.log10, score.oov));
    } else if (!follower.is_scored && mode == Mode::kGathering && !std::exchange(follower.is_gathered, true)) {
      gathered_.emplace_back(history, word);
    }
    log10 += follower.log10;
    return follower.history_after - 1;
  }

  float adjusted(uint32_t word, float log10, bool oov) const {
    const std::string& spelling = words_[word].spelling;
    log10 = std::max(log10, kLeastScore);
    if (!oov || reader_.units() != Reader::Units::kWords || favoured->has(spelling)) return log10;
    return log10 + options.unseen_log10 + reader_.beginnings.log10_of_spelling(spelling);
  }

  const Reader& reader_;
  const size_t order_;
  const bool looks_back_;
  const double unseen_share_ = std::pow(10.0, options.unseen_log10);
  Reader::Spelt spelt_;

  std::deque<Word> words_;
  std::vector<std::vector<uint32_t>> histories_;
  std::deque<Chunk> chunks_;
  KeyTable<uint32_t> word_numbers_, history_numbers_, chunk_numbers_;
  KeyTable<Follower> followers_;
  KeyTable<float> prefixes_;  // by history and chunk
  size_t entries_ = 0;        // of those two
  std::unordered_map<uint32_t, std::vector<float>> rows_;
  std::vector<std::pair<uint32_t, uint32_t>> gathered_;
};

WordScores::WordScores(std::shared_ptr<const WordTables> tables, Options options) : work_(new Work(std::move(tables), options)) {}
WordScores::~WordScores() = default;

const WordTables& WordScores::tables() const { return *work_->tables; }
bool WordScores::is_between_sentences(const Place& place) const { return work_->is_between_sentences(place); }

Change WordScores::step(const Place& place, Piece piece) {
  work_->mode = Work::Mode::kScoring;
  return work_->step(place, piece);
}

Change WordScores::finish(const Place& place) {
  work_->mode = Work::Mode::kScoring;
  return work_->finish(place);
}

float WordScores::log10_of_end(const Place& place) {
  work_->mode = Work::Mode::kScoring;
  return work_->log10_of_end(place);
}

Place WordScores::after(const Place& place, Piece piece) {
  work_->mode = Work::Mode::kMoving;
  return work_->step(place, piece).place;
}

void WordScores::expect(const std::vector<std::pair<Place, Piece>>& steps) {
  work_->mode = Work::Mode::kGathering;
  for (const auto& [place, piece] : steps) work_->step(place, piece);
  work_->score_gathered();
}

void WordScores::tidy(const std::vector<Place*>& kept) {
  if (!work_->is_full() && work_->favoured->revision == tables().model->revision()) return;
  auto fresh = std::make_unique<Work>(work_->tables, work_->options);
  for (Place* const place : kept) *place = fresh->copy_of(*place, *work_);
  work_ = std::move(fresh);
}

}  // namespace morphlm
