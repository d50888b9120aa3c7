#include "core/search/ctc/frame_reader.h"

#include <algorithm>
#include <cmath>

namespace morphlm {
namespace {

constexpr float kPadding = -100;         // of transformers
constexpr float kRoundingOfSum = 0.02f;  // of probabilities that had 16 bits

}  // namespace

const std::vector<LikelyLabel>& FrameReader::read(const float* row, size_t width, double margin) {
  float lowest = row[0], highest = row[0], sum = 0;
  bool has_nan = false;
  for (size_t label = 0; label < width; ++label) {
    lowest = std::min(lowest, row[label]);
    highest = std::max(highest, row[label]);
    sum += row[label];
    has_nan |= std::isnan(row[label]);
  }
  likely_.clear();
  if (has_nan || std::isinf(highest)) return likely_;
  if (lowest == highest && (highest == 0 || highest == kPadding)) return likely_ = {{kBlank, 0}};

  const bool has_probabilities = lowest >= 0 && std::abs(sum - 1) < kRoundingOfSum;
  const double least = std::exp(-margin);
  double blanks = 0, others = 0;
  for (Piece label = 0; label < width; ++label) {
    const double share = has_probabilities ? row[label] / double{highest} : std::exp(row[label] - double{highest});
    (spellings_[label].empty() ? blanks : others) += share;
    if (share > least && !spellings_[label].empty()) likely_.push_back({label, std::log(share)});
  }
  if (blanks > least) likely_.push_back({kBlank, std::log(blanks)});
  const double ln_of_sum = std::log(blanks + others);
  for (LikelyLabel& each : likely_) each.ln -= ln_of_sum;
  std::sort(likely_.begin(), likely_.end(), [](const LikelyLabel& a, const LikelyLabel& b) { return a.ln > b.ln; });
  return likely_;
}

}  // namespace morphlm
