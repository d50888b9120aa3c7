#include "core/search/ctc/frame_reader.h"

#include <algorithm>
#include <cmath>

namespace morphlm {
namespace {

constexpr float kPadding = -100;         // of transformers
constexpr float kRoundingOfSum = 0.02f;  // of probabilities that had 16 bits
constexpr double kNegligible = 20;       // nats below the best label

}  // namespace

FrameReader::FrameReader(const std::vector<std::string>& spellings) {
  for (const std::string& spelling : spellings) is_blank_.push_back(spelling.empty());
}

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

  if (lowest == highest && (highest == 0 || highest == kPadding)) {
    likely_.push_back({kBlank, 0});
  } else if (lowest >= 0 && std::abs(sum - 1) < kRoundingOfSum) {
    logs_.resize(width);
    std::transform(row, row + width, logs_.begin(), [](float probability) { return std::log(probability); });
    take_logits(logs_.data(), width, std::log(highest), margin);
  } else {
    take_logits(row, width, highest, margin);
  }
  return likely_;
}

void FrameReader::take_logits(const float* row, size_t width, float highest, double margin) {
  const double reach = std::max(margin, kNegligible);
  double blanks = 0, others = 0;
  for (Piece label = 0; label < width; ++label) {
    const double below = double{highest} - row[label];
    if (below >= reach) continue;
    (is_blank_[label] ? blanks : others) += std::exp(-below);
    if (!is_blank_[label] && below < margin) likely_.push_back({label, -below});
  }
  if (const double ln = std::log(blanks); -ln < margin) likely_.push_back({kBlank, ln});
  const double ln_of_sum = std::log(blanks + others);
  for (LikelyLabel& each : likely_) each.ln -= ln_of_sum;
  std::sort(likely_.begin(), likely_.end(), [](const LikelyLabel& a, const LikelyLabel& b) { return a.ln > b.ln; });
}

}  // namespace morphlm
