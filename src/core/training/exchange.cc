#include "core/training/exchange.h"

#include <algorithm>
#include <cmath>

namespace morphlm {

Exchange::Exchange(Bigrams following, Bigrams preceding, const int64_t* sizes, size_t units, size_t classes,
                   double size_penalty, int32_t* class_of)
    : following_(following),
      preceding_(preceding),
      sizes_(sizes),
      classes_(classes),
      size_penalty_(size_penalty),
      class_of_(class_of),
      pairs_(classes * classes),
      transposed_(classes * classes),
      unit_tokens_(units),
      class_tokens_(classes),
      class_sizes_(classes),
      gains_(classes),
      small_x_ln_x_(1 << 16),
      after_{std::vector<int64_t>(classes), {}},
      before_(after_) {
  for (size_t x = 1; x < small_x_ln_x_.size(); ++x) small_x_ln_x_[x] = x * std::log(x);
  for (size_t unit = 0; unit < units; ++unit) {
    const size_t c = class_of[unit];
    for (int64_t at = following.starts[unit]; at < following.starts[unit + 1]; ++at) {
      const size_t d = class_of[following.neighbours[at]];
      pairs_[c * classes + d] += following.counts[at];
      transposed_[d * classes + c] += following.counts[at];
      unit_tokens_[unit] += following.counts[at];
    }
    class_tokens_[c] += unit_tokens_[unit];
    class_sizes_[c] += sizes[unit];
  }
}

void Exchange::improve(size_t first, size_t last) {
  for (size_t unit = first; unit < last; ++unit) {
    if (class_sizes_[class_of_[unit]] == sizes_[unit]) continue;  // no class may become empty
    const int64_t loops = read_profile(following_, unit, after_), tokens = unit_tokens_[unit];
    read_profile(preceding_, unit, before_);
    place(unit, class_of_[unit], loops, -1);
    for (size_t c = 0; c < classes_; ++c) {
      // The unit's three ways into the cell (c, c) add up; add_gains counts two of them as if each were alone.
      const int64_t own = pairs_[c * classes_ + c], after = after_.counts[c], before = before_.counts[c];
      const double overlap = loops || (after && before) ? x_ln_x(own + after + before + loops) - x_ln_x(own + after) -
                                                              x_ln_x(own + before) + x_ln_x(own)
                                                        : 0;
      gains_[c] = overlap - 2 * (x_ln_x(class_tokens_[c] + tokens) - x_ln_x(class_tokens_[c])) -
                  size_penalty_ * (class_tokens_[c] * sizes_[unit] + tokens * class_sizes_[c]);
    }
    add_gains(after_, transposed_);
    add_gains(before_, pairs_);
    class_of_[unit] = std::max_element(gains_.begin(), gains_.end()) - gains_.begin();
    place(unit, class_of_[unit], loops, 1);
  }
}

// Returns how often the unit is its own neighbour, which the profile leaves out.
int64_t Exchange::read_profile(const Bigrams& bigrams, size_t unit, Profile& profile) const {
  for (const int32_t c : profile.classes) profile.counts[c] = 0;
  profile.classes.clear();
  int64_t loops = 0;
  for (int64_t at = bigrams.starts[unit]; at < bigrams.starts[unit + 1]; ++at) {
    if (static_cast<size_t>(bigrams.neighbours[at]) == unit) {
      loops = bigrams.counts[at];
      continue;
    }
    const int32_t c = class_of_[bigrams.neighbours[at]];
    if (!profile.counts[c]) profile.classes.push_back(c);
    profile.counts[c] += bigrams.counts[at];
  }
  return loops;
}

// Adds the unit, whose profiles are in hand, to class c, or with a sign of -1 takes it out.
void Exchange::place(size_t unit, size_t c, int64_t loops, int sign) {
  const auto count = [&](size_t from, size_t to, int64_t times) {
    pairs_[from * classes_ + to] += sign * times;
    transposed_[to * classes_ + from] += sign * times;
  };
  for (const int32_t d : after_.classes) count(c, d, after_.counts[d]);
  for (const int32_t d : before_.classes) count(d, c, before_.counts[d]);
  count(c, c, loops);
  class_tokens_[c] += sign * unit_tokens_[unit];
  class_sizes_[c] += sign * sizes_[unit];
}

void Exchange::add_gains(const Profile& profile, const std::vector<int64_t>& table) {
  for (const int32_t d : profile.classes) {
    const int64_t* row = &table[d * classes_];
    for (size_t c = 0; c < classes_; ++c) gains_[c] += x_ln_x(row[c] + profile.counts[d]) - x_ln_x(row[c]);
  }
}

double Exchange::x_ln_x(int64_t x) const { return x < 1 << 16 ? small_x_ln_x_[x] : x * std::log(x); }

}  // namespace morphlm
