// What the workers of one training run share. Python owns the memory. Workers update it without locks (Hogwild):
// an update that is lost or read half-done only adds a little noise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <string>

namespace morphlm {

constexpr float kSurprisesANat = 8;

using Random = std::mt19937_64;

inline float uniform(Random& random) { return (random() >> 40) * 0x1p-24f; }

// A table of weights, as morphlm/training/network/weights.py declares it, with its optimiser's state.
struct Parameter {
  float* values;    // null if the table is in 16 bits
  int16_t* halves;  // or else null; in steps of kHalfStep
  float* squares;   // AdaGrad's sum of squared gradients for each row, or Adam's mean for each number
  float* momentum;  // Adam's; null under AdaGrad
  size_t rows, columns;
  double rate;
};

// A sparse matrix by rows: word w is the sum of weights[i] * factor rows[i], for i from starts[w] to starts[w + 1].
struct Composition {
  const int32_t* starts;
  const int32_t* rows;
  const float* weights;
};

// BLAS's sgemm, which is column-major.
using Sgemm = void (*)(char*, char*, int*, int*, int*, float*, float*, int*, float*, int*, float*, float*, int*);

struct Network {
  size_t positions, dim, words, classes;
  const int32_t* tokens;  // the text, with `end` after each sentence
  size_t token_count;
  int32_t end;  // `</s>`; `<s>` is numbered `words`
  const int32_t* pair_at;  // for each token, the row of E of the two words before it, or -1; null if there is no E

  Composition context;  // of each word and `<s>`, and then of each again as it would be composed if unseen
  Composition output;
  const int32_t* class_starts;
  const int32_t* class_of;
  const float* token_weights;  // of the loss, by predicted word
  const float* forget_rates;   // how often each word of a history is taken as unseen
  const float* rival_chances;  // of being in a sample of its class; they fall within a class
  const float* log_noise;      // ln (noise_samples * unigram probability)

  std::map<std::string, Parameter> weights;
  float* output_vectors;         // r̃ of the classes that are not sampled, as of each one's last update
  const int32_t* output_starts;  // each class's first row there
  uint8_t* surprises;            // for each token, its -ln P when last met, times kSurprisesANat; may be null

  size_t batch, noise_samples;  // with noise samples, NCE takes the place of both softmaxes
  size_t class_draws;           // or 0 for the exact gradient
  const int32_t* widths;        // for each position, how many of the first numbers of q̃ it reads
  float context_dropout, hidden_dropout, pair_dropout, prediction_dropout, self_normalisation;
  float patience;  // a class's words are updated once this many tokens per rival have fallen in the class
  float pace;      // the share of their full size that steps have now
  Sgemm sgemm;

  float rate_of(const Parameter& parameter) const { return pace * parameter.rate; }

  // One step of every row of `parameter`, by its own optimiser.
  void step(const Parameter& parameter, const float* gradient) const;

  // c = a b + beta c, all row-major: c is m by n, and a is m by k and b is k by n once transposed as asked.
  void multiply(const float* a, char transpose_a, const float* b, char transpose_b, int m, int n, int k, float beta,
                float* c) const;
};

}  // namespace morphlm
