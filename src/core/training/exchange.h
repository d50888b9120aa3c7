// Word classes by the exchange algorithm (Kneser & Ney 1993) on Brown's objective: the likelihood of a class
// bigram model, Σ N(c, d) ln N(c, d) - 2 Σ N(c) ln N(c).
#pragma once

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

  // Moves each of these units to its best class.
  void improve(size_t first, size_t last);

 private:
  // A unit's counts by the class of the neighbour.
  struct Profile {
    std::vector<int64_t> counts;
    std::vector<int32_t> classes;
  };

  int64_t read_profile(const Bigrams& bigrams, size_t unit, Profile& profile) const;
  void place(size_t unit, size_t c, int64_t loops, int sign);
  void add_gains(const Profile& profile, const std::vector<int64_t>& table);
  double x_ln_x(int64_t x) const;

  const Bigrams following_, preceding_;
  const int64_t* const sizes_;
  const size_t classes_;
  const double size_penalty_;
  int32_t* const class_of_;
  std::vector<int64_t> pairs_, transposed_, unit_tokens_, class_tokens_, class_sizes_;
  std::vector<double> gains_, small_x_ln_x_;
  Profile after_, before_;
};

}  // namespace morphlm
