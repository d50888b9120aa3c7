#include "core/training/exchange.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/training/row_kernels.h"

namespace morphlm {

Exchange::Exchange(Bigrams following, Bigrams preceding, const int64_t* sizes, size_t units, size_t classes,
                   double size_penalty, int32_t* class_of)
    : following_(following),
      preceding_(preceding),
      sizes_(sizes),
      units_(units),
      classes_(classes),
      size_penalty_(size_penalty),
      class_of_(class_of) {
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

void Exchange::tabulate() {
  constexpr float kSmoothing = 0.4f;  // (x + 1) ln (x + 1) - x ln x is about 1 + ln (x + 0.4)
  const auto ln = [](int64_t x) { return std::log(x + kSmoothing); };
  auto out = std::transform(transposed_.begin(), transposed_.end(), logs_.begin(), ln);
  out = std::transform(pairs_.begin(), pairs_.end(), out, ln);
  std::transform(class_tokens_.begin(), class_tokens_.end(), out, ln);
}

void Exchange::propose(size_t first, size_t last) {
  Profile profile{Counts(classes_), {}};
  std::vector<int32_t> rows, order(classes_);
  std::vector<float> weights, gains(classes_);
  for (size_t unit = first; unit < last; ++unit) {
    rows.assign(1, 2 * classes_);
    weights.assign(1, -2.0f * unit_tokens_[unit]);
    for (const bool before : {false, true}) {
      read_profile(before ? preceding_ : following_, unit, profile);
      for (const int32_t d : profile.classes) {
        rows.push_back(before ? classes_ + d : d);
        weights.push_back(profile.counts[d]);
      }
    }
    row_kernels().sum_rows(logs_.data(), classes_, rows.data(), weights.data(), rows.size(), classes_, gains.data());
    for (size_t c = 0; c < classes_; ++c) gains[c] -= size_cost(unit, c);
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + proposals_, order.end(), [&](int32_t a, int32_t b) { return gains[a] > gains[b]; });
    std::copy_n(order.begin(), proposals_, &proposed_[unit * proposals_]);
  }
}

void Exchange::improve(size_t first, size_t last, bool anywhere) {
  for (size_t unit = first; unit < last; ++unit) {
    const size_t own = class_of_[unit];
    if (class_sizes_[own] == sizes_[unit]) continue;  // no class may become empty
    const int64_t loops = read_profile(following_, unit, after_);
    read_profile(preceding_, unit, before_);
    place(unit, own, loops, -1);
    double best = gain(unit, own, loops);
    for (size_t i = 0; i < (anywhere ? classes_ : proposals_); ++i) {
      const size_t c = anywhere ? i : proposed_[unit * proposals_ + i];
      if (c == own) continue;
      const double other = gain(unit, c, loops);
      if (other > best) {
        best = other;
        class_of_[unit] = c;
      }
    }
    place(unit, class_of_[unit], loops, 1);
  }
}

// What the objective gains if the unit, which is in no class and whose profiles are in hand, joins class c.
double Exchange::gain(size_t unit, size_t c, int64_t loops) const {
  const auto growth = [&](int64_t x, int64_t by) { return x_ln_x(x + by) - x_ln_x(x); };
  const int64_t *const to = &pairs_[c * classes_], *const from = &transposed_[c * classes_];
  double sum = -2 * growth(class_tokens_[c], unit_tokens_[unit]) - size_cost(unit, c);
  for (const int32_t d : after_.classes) sum += growth(to[d], after_.counts[d]);
  for (const int32_t d : before_.classes) sum += growth(from[d], before_.counts[d]);
  // The unit's three ways into the cell (c, c) add up, and two of them were counted as if each were alone.
  return sum + growth(to[c] + after_.counts[c], before_.counts[c] + loops) - growth(to[c], before_.counts[c]);
}

double Exchange::size_cost(size_t unit, size_t c) const {
  return size_penalty_ * (class_tokens_[c] * sizes_[unit] + unit_tokens_[unit] * class_sizes_[c]);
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

double Exchange::x_ln_x(int64_t x) const { return x < 1 << 16 ? small_x_ln_x_[x] : x * std::log(x); }

}  // namespace morphlm
