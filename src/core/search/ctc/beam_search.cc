#include "core/search/ctc/beam_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <unordered_map>
#include <utility>

namespace morphlm {
namespace {

constexpr double kLn10 = 2.302585092994046;
constexpr uint32_t kFramesUntidied = 1024, kRecentSteps = 2048;

// The input may stop inside a sentence, and a model of text with full stops expects no end without one.
constexpr double kSuddenEnd = 0.003;

// log10 for an apostrophe or a hyphen outside the model's words, if the labels have no other use for punctuation.
constexpr double kStrayMark = -2;

double ln_of_sum(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

// The word in the making settles the rest of a place among the terms.
uint64_t hash_of(const Place& place, Piece label) {
  return mix(mix(1, uint64_t{place.history} << 32 | place.chunk), uint64_t{place.term.in_phrase} << 32 | label);
}

WordScores::Options options_for(const CtcLabels& labels, double unseen_log10) {
  WordScores::Options options;
  options.unseen_log10 = unseen_log10;
  options.looks_back = false;  // a wider beam gains as much in a tenth of the time
  options.lacking_mark_log10 = labels.has_stops ? 0 : kStrayMark;
  return options;
}

bool may_be_served(const SharedModel& model) {
  const std::string& kind = underlying(model)->facts().kind;
  return kind == "callback" || kind == "mixture";
}

}  // namespace

CtcSearch::CtcSearch(CtcLabels labels, std::shared_ptr<const WordTables> tables, double unseen_log10)
    : labels_(std::move(labels)),
      scores_(tables ? std::make_unique<WordScores>(tables, options_for(labels_, unseen_log10)) : nullptr),
      asks_in_batches_(tables && may_be_served(tables->model)),
      reader_(labels_.spellings) {}

void CtcSearch::start(const CtcOptions& options) {
  options_ = options;
  frame_ = 0;
  beam_.assign(1, {});
  trails_ = {};
  numbers_ = alike_ = KeyTable<uint32_t>();  // a wide beam may have left them large
  tidy();
}

bool CtcSearch::feed(const float* rows, size_t count, size_t width) {
  for (const float* row = rows; row != rows + count * width; row += width) {
    const std::vector<LikelyLabel>& labels = reader_.read(row, width, options_.margin);
    if (labels.empty()) return false;
    advance(labels);
    if (++frame_ % kFramesUntidied == 0) tidy();
  }
  return true;
}

// Labels and hypotheses come best first, so the floor rises early and the model is asked little.
void CtcSearch::advance(const std::vector<LikelyLabel>& labels) {
  candidates_.clear();
  numbers_.clear();
  floor_ = -std::numeric_limits<double>::infinity();
  size_t enough = options_.beam;
  for (const LikelyLabel& likely : labels) {
    if (beam_[0].score + likely.ln < floor_) break;
    try_label(likely);
    if (candidates_.size() > enough) {
      raise_floor();
      enough = candidates_.size() + options_.beam / 2;
    }
  }
  choose();
}

void CtcSearch::try_label(LikelyLabel likely) {
  const auto [label, ln] = likely;
  if (asks_in_batches_ && label != kBlank) {
    steps_.clear();
    for (const Hypothesis& before : beam_) {
      if (before.score + ln < floor_) break;
      if (writes(before, label)) steps_.emplace_back(before.place, label);
    }
    scores_->expect(steps_);
  }
  for (const Hypothesis& before : beam_) {
    if (before.score + ln < floor_) break;
    Hypothesis next = before;
    next.score += ln;
    if (writes(before, label)) write(next, label);
    if (next.score < floor_) continue;
    if (label != kBlank) next.end = frame_ + 1;
    next.last = label == kBlank || labels_.spellings[label] == " " ? kBlank : label;
    offer(next);
  }
}

// A space after a space adds nothing, even with blanks between them.
bool CtcSearch::writes(const Hypothesis& hypothesis, Piece label) const {
  if (label == kBlank || label == hypothesis.last) return false;
  return label != hypothesis.written || labels_.spellings[label] != " ";
}

void CtcSearch::write(Hypothesis& hypothesis, Piece label) {
  hypothesis.written = label;
  hypothesis.is_new = true;
  hypothesis.end_before = hypothesis.end;
  Place& place = hypothesis.place;
  for (const char byte : labels_.spellings[label]) {
    if (!is_space(byte)) {
      hypothesis.text = hypothesis.trimmed = mix(hypothesis.text + 1, byte);
    } else if (hypothesis.trimmed) {
      hypothesis.text = mix(hypothesis.trimmed + 1, ' ');
    }
    // With no model, a place is the hashes of the last two words.
    if (!scores_ && !is_space(byte)) place.chunk = mix(place.chunk + 1, byte);
    if (!scores_ && is_space(byte) && place.chunk) place.history = std::exchange(place.chunk, 0);
  }
  if (scores_) apply(hypothesis, step(place, label));
}

// Frame after frame, a hypothesis tries the same labels.
const Change& CtcSearch::step(const Place& place, Piece label) {
  Step& recent = recent_steps_[hash_of(place, label) % kRecentSteps];
  if (!(recent.label == label && recent.from == place)) recent = {place, label, scores_->step(place, label)};
  return recent.change;
}

void CtcSearch::apply(Hypothesis& hypothesis, const Change& change) const {
  const double of_model = kLn10 * change.log10 + options_.word_bonus * change.words;
  const double gain = options_.weight * of_model + share_of_bonus(options_.weight) * change.term_bonus;
  hypothesis.place = change.place;
  hypothesis.score += gain;
  hypothesis.fused += gain;
  hypothesis.log10 += change.log10;
}

// A sum of paths has the times of its larger part.
void CtcSearch::offer(const Hypothesis& hypothesis) {
  uint32_t& number = numbers_.entry(mix(hash_of(hypothesis.place, hypothesis.last), hypothesis.text));
  if (!number) {
    candidates_.push_back(hypothesis);
    number = candidates_.size();
  } else {
    Hypothesis& same = candidates_[number - 1];
    const double sum = ln_of_sum(same.score, hypothesis.score);
    if (hypothesis.score > same.score) same = hypothesis;
    same.score = sum;
  }
  floor_ = std::max(floor_, candidates_[number - 1].score - options_.margin);
}

void CtcSearch::rank() {
  ranked_.clear();
  for (uint32_t number = 0; number < candidates_.size(); ++number) {
    if (candidates_[number].score >= floor_) ranked_.emplace_back(candidates_[number].score, number);
  }
}

void CtcSearch::raise_floor() {
  rank();
  if (ranked_.size() <= options_.beam) return;
  const auto last = ranked_.begin() + (options_.beam - 1);
  std::nth_element(ranked_.begin(), last, ranked_.end(), std::greater());
  floor_ = last->first;
}

// Without a limit on those that are alike, the beam of a long input would fill with variants of its beginning.
void CtcSearch::choose() {
  rank();
  std::sort(ranked_.begin(), ranked_.end(), std::greater());
  beam_.clear();
  alike_.clear();
  for (const auto& [score, number] : ranked_) {
    Hypothesis& chosen = candidates_[number];
    if (++alike_.entry(hash_of(chosen.place, chosen.last)) > options_.alike) continue;
    if (chosen.is_new) chosen.trail = trails_.extended(chosen.trail, chosen.written, frame_, chosen.end_before);
    chosen.is_new = false;
    beam_.push_back(chosen);
    if (beam_.size() == options_.beam) break;
  }
}

void CtcSearch::tidy() {
  std::vector<Trails::Trail*> trails;
  std::vector<Place*> places;
  for (Hypothesis& hypothesis : beam_) {
    trails.push_back(&hypothesis.trail);
    places.push_back(&hypothesis.place);
  }
  trails_.tidy(trails);
  if (!scores_) return;
  scores_->tidy(places);
  recent_steps_.assign(kRecentSteps, {});
}

std::vector<CtcTranscript> CtcSearch::best(size_t count, bool has_ended) {
  std::vector<Hypothesis> ends = beam_;
  if (scores_ && has_ended) {
    for (Hypothesis& hypothesis : ends) {
      Change change = scores_->finish(hypothesis.place);
      const double end = labels_.has_stops ? 1 : std::pow(10.0, scores_->log10_of_end(hypothesis.place));
      change.log10 += std::log10(kSuddenEnd + (1 - kSuddenEnd) * end);
      apply(hypothesis, change);
    }
  }
  const auto is_better = [](const Hypothesis& a, const Hypothesis& b) { return a.score > b.score; };
  std::stable_sort(ends.begin(), ends.end(), is_better);

  std::vector<Hypothesis> texts;
  std::unordered_map<uint64_t, size_t> numbers;
  for (const Hypothesis& hypothesis : ends) {
    if (const auto [found, is_first] = numbers.emplace(hypothesis.trimmed, texts.size()); is_first) {
      texts.push_back(hypothesis);
    } else {
      texts[found->second].score = ln_of_sum(texts[found->second].score, hypothesis.score);
    }
  }
  std::stable_sort(texts.begin(), texts.end(), is_better);
  texts.resize(std::min(count, texts.size()));

  std::vector<CtcTranscript> transcripts;
  for (const Hypothesis& text : texts) {
    transcripts.push_back({trails_.words(text.trail, text.end, labels_.spellings), text.score, text.score - text.fused, text.log10});
  }
  return transcripts;
}

}  // namespace morphlm
