// Word classes by the exchange algorithm (Kneser & Ney 1993) on Brown's objective: the likelihood of a class
// bigram model, Σ N(c, d) ln N(c, d) - 2 Σ N(c) ln N(c).
//
// To try a word in every class takes a logarithm for each class and each class of its neighbours. To first order the gains
// are a sum of rows of one table, so that proposes a few classes, and only those are tried.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace morphlm {

// Bigram counts as a sparse matrix by rows.
struct Bigrams {
  const int64_t* starts;
  const int32_t* neighbours;
  const int64_t* counts;
};

// What moves is a unit: a word, or a group of `sizes[unit]` words that stay together.
class Exchange {
 public:
  // Starts from the classes in `class_of`, none of them empty, and keeps it up to date. Each token costs the
  // objective `size_penalty` for every word of its class, as that is what it costs to score.
  Exchange(Bigrams following, Bigrams preceding, const int64_t* sizes, size_t units, size_t classes,
           double size_penalty, int32_t* class_of);

  // Brings the table that `propose` reads up to date.
  void tabulate();

  // Finds the likeliest classes of these units. Threads may do so at once for different units.
  void propose(size_t first, size_t last);

  // Moves each of these units to the best of its proposed classes, or with `anywhere` of all.
  void improve(size_t first, size_t last, bool anywhere);

 private:
  using Counts = std::vector<int64_t>;

  // A unit's counts by the class of the neighbour.
  struct Profile {
    Counts counts;
    std::vector<int32_t> classes;
  };

  int64_t read_profile(const Bigrams& bigrams, size_t unit, Profile& profile) const;
  void place(size_t unit, size_t c, int64_t loops, int sign);
  double gain(size_t unit, size_t c, int64_t loops) const;
  double size_cost(size_t unit, size_t c) const;
  double x_ln_x(int64_t x) const;

  const Bigrams following_, preceding_;
  const int64_t* const sizes_;
  const size_t units_, classes_, proposals_ = std::min<size_t>(12, classes_);
  const double size_penalty_;
  int32_t* const class_of_;
  Counts pairs_ = Counts(classes_ * classes_), transposed_ = pairs_;  // N(c, d) and N(d, c)
  Counts unit_tokens_ = Counts(units_), class_tokens_ = Counts(classes_), class_sizes_ = Counts(classes_);
  std::vector<double> small_x_ln_x_ = std::vector<double>(1 << 16);
  // By the class c of a unit: a row of ln N(c, d) for each d, the same of N(d, c), and ln N(c).
  std::vector<float> logs_ = std::vector<float>((2 * classes_ + 1) * classes_);
  std::vector<int32_t> proposed_ = std::vector<int32_t>(units_ * proposals_);
  Profile after_{Counts(classes_), {}}, before_ = after_;
};

}  // namespace morphlm
