// The prefix beam search of CTC (Graves 2012, Hannun et al. 2014), with a model of any kind or none.
//
// A path has a label for each frame. Its text is left when repeated labels are joined and blanks are dropped. A hypothesis
// is the sum of the paths so far that have one text and end in one label.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/engine/memory/key_table.h"
#include "core/search/ctc/frame_reader.h"
#include "core/search/ctc/trails.h"
#include "core/search/words/word_scores.h"

namespace morphlm {

struct CtcLabels {
  std::vector<std::string> spellings;  // by column; a label that spells nothing is a blank
  bool has_stops = false;              // if so, the labels alone say where a sentence ends
};

struct CtcOptions {
  double weight = 0, word_bonus = 0;  // a text gets weight × (ln of its probability + word_bonus × its words)
  size_t beam = 1;                    // the most hypotheses after a frame
  double margin = 1;                  // nats below the best, beyond which a hypothesis or a label is dropped
  size_t alike = 1;                   // the most hypotheses that differ only in what the model has forgotten
};

struct CtcTranscript {
  std::vector<TimedWord> words;
  double score;   // by which it is ranked, in nats
  double ctc_ln;  // of the probability of its paths
  double log10;   // the model's
};

// For one thread at a time. What the model has worked out is kept from one search to the next.
class CtcSearch {
 public:
  // `tables` are of the same spellings, or null for no model. `unseen_log10` is added for each word that the model lacks.
  CtcSearch(CtcLabels labels, std::shared_ptr<const WordTables> tables, double unseen_log10);

  void start(const CtcOptions& options);

  // Rows of `width` values, as FrameReader takes them. The result does not depend on how the frames are divided among calls.
  // It stops before a row that is no distribution, and then returns false.
  bool feed(const float* rows, size_t count, size_t width);
  uint32_t frames() const { return frame_; }
  size_t hypotheses() const { return beam_.size(); }

  // Up to `count` different texts, best first. Unless the input `has_ended`, their last words may go on.
  std::vector<CtcTranscript> best(size_t count, bool has_ended);

 private:
  struct Hypothesis {
    double score = 0;
    double fused = 0;  // the part of the score that is not CTC's
    double log10 = 0;
    uint64_t text = 0, trimmed = 0;  // hashes of the text with single spaces, and of that without a last one
    Place place;
    Piece last = kBlank;     // the label that the next frame may prolong
    Piece written = kBlank;  // the last one that is not a blank
    Trails::Trail trail = Trails::kEmpty;
    uint32_t end = 0, end_before = 0;  // the frame after those of `written`, and of the label before it
    bool is_new = false;               // `written` began in this frame, and is not yet in the trail
  };

  struct Step {
    Place from;
    Piece label = kBlank;
    Change change;
  };

  void advance(const std::vector<LikelyLabel>& labels);
  void try_label(LikelyLabel likely);
  bool writes(const Hypothesis& hypothesis, Piece label) const;
  void write(Hypothesis& hypothesis, Piece label);
  const Change& step(const Place& place, Piece label);
  void apply(Hypothesis& hypothesis, const Change& change) const;
  void offer(const Hypothesis& hypothesis);
  void raise_floor();
  void rank();
  void choose();
  void tidy();

  const CtcLabels labels_;
  const std::unique_ptr<WordScores> scores_;
  const bool asks_in_batches_;
  FrameReader reader_;
  CtcOptions options_;

  uint32_t frame_ = 0;
  std::vector<Hypothesis> beam_;  // best first
  Trails trails_;
  std::vector<Step> recent_steps_;  // by the hash of a place and a label

  // Of one frame.
  std::vector<Hypothesis> candidates_;
  KeyTable<uint32_t> numbers_;  // of the candidates, from 1
  KeyTable<uint32_t> alike_;
  std::vector<std::pair<double, uint32_t>> ranked_;
  std::vector<std::pair<Place, Piece>> steps_;
  double floor_ = 0;  // no candidate below it will be kept
};

}  // namespace morphlm
