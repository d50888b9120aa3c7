#include "core/backoff/arpa_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/engine/quote.h"
#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr size_t kMaxNgrams = 2'000'000'000;  // so that the table's nodes fit 32 bits
constexpr size_t kMaxLineBytes = size_t{16} << 20;
constexpr float kRoundingError = 1e-4f, kMaxBackoff = 1e4f;
constexpr float kMissingUnknown = -100, kNever = -99;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_unknown(std::string_view word) { return word == "<unk>" || word == "<UNK>"; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Takes the first field off `line`. It is empty if there is none.
std::string_view take_field(std::string_view& line) {
  size_t start = 0;
  while (start < line.size() && is_blank(line[start])) ++start;
  size_t stop = start;
  while (stop < line.size() && !is_blank(line[stop])) ++stop;
  const std::string_view field(line.data() + start, stop - start);
  line.remove_prefix(stop);
  return field;
}

std::optional<size_t> whole_number(std::string_view text) {
  size_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && stop == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// NaN if it is not a number. `strtof` follows the locale, and GCC 9 has no `from_chars` for floats.
float decimal(std::string_view text) {
  static constexpr double kPowers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const auto take_sign = [&text] {
    const bool minus = !text.empty() && text[0] == '-';
    if (minus || (!text.empty() && text[0] == '+')) text.remove_prefix(1);
    return minus ? -1 : 1;
  };
  const float sign = take_sign();
  uint64_t digits = 0;
  double exponent = 0;
  bool any = false, fraction = false;
  for (; !text.empty() && (is_digit(text[0]) || (text[0] == '.' && !fraction)); text.remove_prefix(1)) {
    if (text[0] == '.') {
      fraction = true;
      continue;
    }
    any = true;
    const bool fits = digits < UINT64_MAX / 100;
    if (fits) digits = digits * 10 + (text[0] - '0');
    exponent += !fits - fraction;
  }
  if (!any) return !fraction && (text == "inf" || text == "Inf" || text == "Infinity") ? sign * INFINITY : NAN;
  if (!text.empty()) {
    if (text[0] != 'e' && text[0] != 'E') return NAN;
    text.remove_prefix(1);
    const double direction = take_sign();
    const std::optional<size_t> power = whole_number(text);
    if (!power) return NAN;
    exponent += direction * static_cast<double>(*power);
  }
  const double scale = exponent <= 0 && exponent >= -15 ? kPowers[static_cast<int>(-exponent)] : std::pow(10.0, -exponent);
  return sign * (digits ? static_cast<float>(digits / scale) : 0);
}

uint64_t hash_of(const std::vector<NgramSlot>& slots, Node node) {
  const NgramSlot& slot = slots[node];
  return slot.suffix == kNoNode ? NgramTable::hash(node) : NgramTable::hash(hash_of(slots, slot.suffix), slot.oldest);
}

}  // namespace

ArpaReader::ArpaReader(std::string path) : path_(std::move(path)) {
  model_->slots_.push_back({kNoNode, 0, kMissingUnknown, 0});
}

void ArpaReader::feed(std::string_view bytes) {
  for (size_t end = bytes.find('\n'); end != bytes.npos; end = bytes.find('\n')) {
    const std::string_view line = bytes.substr(0, end);
    read_line(unfinished_.empty() ? line : std::string_view(unfinished_ + std::string(line)));
    unfinished_.clear();
    bytes.remove_prefix(end + 1);
  }
  unfinished_ += bytes;
  if (unfinished_.size() > kMaxLineBytes) {
    ++line_;
    fail("is longer than the limit of " + std::to_string(kMaxLineBytes >> 20) + " MiB a line");
  }
}

std::unique_ptr<BackoffModel> ArpaReader::finish() {
  if (trimmed(unfinished_) == "\\end\\" || part_ == Part::kEnded) read_line(unfinished_);
  if (part_ != Part::kEnded) fail("the file is cut short: it has no \\end\\");
  return std::move(model_);
}

void ArpaReader::read_line(std::string_view line) {
  ++line_;
  if (line_ == 1) line = without_bom(line);
  line = trimmed(line);
  if (line.empty()) return;
  if (part_ == Part::kPreamble) return read_preamble(line);
  if (part_ == Part::kEnded) fail("text follows \\end\\");
  if (line[0] == '\\') return read_heading(line);
  if (part_ == Part::kCounts) return read_count(line);
  read_ngram(line);
}

void ArpaReader::read_preamble(std::string_view line) {
  if (line == "\\data\\") part_ = Part::kCounts;
  if (const std::string_view first = take_field(line); first == "iARPA" || first == "qARPA") {
    fail("this is IRSTLM's " + std::string(first) + " format, whose numbers are not those of ARPA. " +
         "Convert it with IRSTLM's `compile-lm --text=yes`.");
  }
}

void ArpaReader::read_count(std::string_view line) {
  const std::string expected = "expected 'ngram " + std::to_string(counts_.size() + 1) + "=COUNT', found " + quote(line);
  const bool named = take_field(line) == "ngram";
  const size_t equals = line.find('=');
  if (!named || equals == line.npos || whole_number(trimmed(line.substr(0, equals))) != counts_.size() + 1) fail(expected);
  const std::optional<size_t> count = whole_number(trimmed(line.substr(equals + 1)));
  if (!count) fail(expected);
  if (*count > kMaxNgrams - std::accumulate(counts_.begin(), counts_.end(), size_t{0})) {
    fail("the model is above the limit of " + std::to_string(kMaxNgrams) + " n-grams");
  }
  if (counts_.size() == kMaxBackoffOrder) fail("the order is above the limit of " + std::to_string(kMaxBackoffOrder));
  counts_.push_back(*count);
}

void ArpaReader::read_heading(std::string_view line) {
  if (counts_.empty()) fail("expected 'ngram 1=COUNT', found " + quote(line));
  if (order_ && in_section_ < counts_[order_ - 1]) {
    fail("the section above has fewer n-grams than the header says: " + std::to_string(in_section_) + ", not " +
         std::to_string(counts_[order_ - 1]));
  }
  const bool last = order_ == counts_.size();
  const std::string expected = last ? "\\end\\" : "\\" + std::to_string(order_ + 1) + "-grams:";
  if (line != expected) fail("expected " + expected + ", found " + quote(line));
  if (order_ == 1) end_words();
  part_ = last ? Part::kEnded : Part::kNgrams;
  ++order_;
  in_section_ = 0;
}

void ArpaReader::read_ngram(std::string_view line) {
  ++in_section_;
  if (in_section_ > counts_[order_ - 1]) {
    fail("the section has more n-grams than the header's " + std::to_string(counts_[order_ - 1]));
  }
  float log10 = read_number(take_field(line), "a log probability");
  if (log10 > kRoundingError) warn_once(warned_of_sign_, "a log probability is above 0. It and any others are read as 0.");
  log10 = std::min(log10, 0.0f);

  std::string_view word;
  uint32_t ids[kMaxBackoffOrder];
  const auto misshapen = [this] {
    fail("expected a probability and " + (order_ == 1 ? "a word" : std::to_string(order_) + " words") +
         ", and at most a back-off weight after that");
  };
  for (size_t i = 0; i < order_; ++i) {
    word = take_field(line);
    if (word.empty()) misshapen();
    if (order_ == 1) continue;
    ids[i] = model_->words_.find(word);
    if (ids[i] == BackoffWords::kUnknown && !is_unknown(word)) fail(quote(word) + " is not among the 1-grams");
  }

  const std::string_view weight = take_field(line);
  if (!line.empty()) misshapen();
  float backoff = weight.empty() ? 0 : read_number(weight, "a back-off weight");
  if (std::isinf(backoff) || backoff > kMaxBackoff) fail(quote(weight) + " cannot be a back-off weight");
  if (backoff == 0 || order_ == counts_.size()) backoff = BackoffModel::kDeadEnd;

  if (order_ == 1) return add_word(word, log10, backoff);
  add_ngram(ids, order_, log10, backoff);
}

float ArpaReader::read_number(std::string_view field, const char* meaning) const {
  const float number = decimal(field);
  if (std::isnan(number)) fail(std::string("expected ") + meaning + ", found " + quote(field));
  return number;
}

// Of a repeated word KenLM keeps the first entry, but of <unk> the last.
void ArpaReader::add_word(std::string_view word, float log10, float backoff) {
  const bool unknown = is_unknown(word);
  const bool repeated = unknown ? has_unknown_ : model_->words_.find(word);
  if (repeated) {
    warn_once(warned_of_repeat_, quote(word) + " is listed twice, and its " + (unknown ? "last" : "first") + " entry counts");
  }
  if (!is_utf8(word)) warn_once(warned_of_encoding_, "is not UTF-8, so no text will match such words. Convert it with iconv.");
  if (unknown) {
    model_->slots_[0] = {kNoNode, 0, log10, backoff};
    has_unknown_ = true;
  } else if (!repeated) {
    model_->words_.add(word);
    model_->slots_.push_back({kNoNode, 0, log10, backoff});
  }
}

uint32_t ArpaReader::marker(std::string_view word, float log10, const char* consequence) {
  if (!model_->words_.find(word)) {
    add_word(word, log10, BackoffModel::kDeadEnd);
    if (consequence) warnings_.push_back(path_ + " has no " + std::string(word) + ", so " + consequence);
  }
  return model_->words_.find(word);
}

void ArpaReader::end_words() {
  model_->order_ = counts_.size();
  const bool histories = counts_.size() > 1;
  if (!has_unknown_) warnings_.push_back(path_ + " has no <unk>, so an unknown word gets a log probability of -100");
  if (!histories) model_->slots_[0].as_history = BackoffModel::kDeadEnd;
  model_->begin_ = marker("<s>", kNever, histories ? "the start of a sentence has no weight of its own" : nullptr);
  model_->end_ = marker("</s>", model_->slots_[0].as_target, "the end of a sentence is scored like an unknown word");
  model_->slots_.emplace_back();  // a table has an empty slot
}

void ArpaReader::add_ngram(const uint32_t* words, size_t count, float log10, float backoff) {
  if (stored_ + count * count > room_) grow();  // each of its parts may be missing
  const NgramSlot numbers{kNoNode, 0, log10, backoff};
  insert(words, count, &numbers);
}

// Pruning can drop the suffix or the history of an n-gram that stays. Such a part is put back, without `numbers`: it
// gets the probability that backing off gives it, so no score changes. An n-gram that is there already stays as it is.
Node ArpaReader::insert(const uint32_t* words, size_t count, const NgramSlot* numbers) {
  std::vector<NgramSlot>& slots = model_->slots_;
  const NgramTable table = model_->table();
  uint64_t hashes[kMaxBackoffOrder];
  hashes[0] = NgramTable::hash(words[count - 1]);
  for (size_t n = 1; n < count; ++n) {
    hashes[n] = NgramTable::hash(hashes[n - 1], words[count - 1 - n]);
    table.prefetch(hashes[n]);
  }

  Node node = words[count - 1];
  for (size_t n = 1; n < count; ++n) {
    const uint32_t* first = words + count - 1 - n;
    if (const Node found = table.find(hashes[n], node, *first); found != kNoNode) {
      node = found;
      continue;
    }
    float& weight = slots[insert(first, n, nullptr)].as_history;
    if (BackoffModel::is_dead_end(weight)) weight = 0;
    NgramSlot slot{node, *first, slots[node].as_target + weight, BackoffModel::kDeadEnd};
    if (numbers && first == words) slot = {node, *first, numbers->as_target, numbers->as_history};
    node = table.probe(hashes[n], node, *first);
    slots[node] = slot;
    ++stored_;
  }
  return node;
}

// A header may claim any size, so the table gets there in steps, as the n-grams really come.
void ArpaReader::grow() {
  const size_t words = model_->words_.size(), least = stored_ + stored_ / 4 + order_ * order_;
  size_t target = std::accumulate(counts_.begin() + 1, counts_.end(), size_t{0});
  while (target > (1 << 20) && target / 8 > least) target /= 8;
  target = std::max(target, least);
  if (words + NgramTable::places_for(target) >= kNoNode) fail("the model has too many n-grams");
  room_ = target + target / 5;

  std::vector<NgramSlot>& slots = model_->slots_;
  const auto old = std::exchange(slots, std::vector<NgramSlot>(words + NgramTable::places_for(target)));
  std::copy_n(old.begin(), words, slots.begin());
  const NgramTable table = model_->table();
  std::vector<Node> moved(old.size(), kNoNode);
  std::iota(moved.begin(), moved.begin() + words, 0);
  const auto move = [&](const auto& self, Node node) -> Node {
    if (moved[node] == kNoNode) {
      NgramSlot slot = old[node];
      slot.suffix = self(self, slot.suffix);
      moved[node] = table.probe(hash_of(old, node), slot.suffix, slot.oldest);
      slots[moved[node]] = slot;
    }
    return moved[node];
  };
  for (Node node = words; node < old.size(); ++node) {
    if (old[node].suffix != kNoNode) move(move, node);
  }
}

void ArpaReader::warn_once(bool& warned, const std::string& remark) {
  if (!warned) warnings_.push_back(at_line(remark));
  warned = true;
}

std::string ArpaReader::at_line(const std::string& remark) const {
  return path_ + ", line " + std::to_string(line_) + ": " + remark;
}

}  // namespace morphlm
