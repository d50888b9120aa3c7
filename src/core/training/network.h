// What the workers of one training run share. Python owns the memory. Workers update it without locks (Hogwild):
// an update that is lost or read half-done only adds a little noise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <string>

namespace morphlm {

constexpr float kLossStepsANat = 8;  // a token's loss is recorded in one byte

using Random = std::mt19937_64;

inline float uniform(Random& random) { return (random() >> 40) * 0x1p-24f; }

// A table of weights, as morphlm/training/network/weights.py declares it, with its optimiser's state.
struct Parameter {
  float* values;    // null if the table is in 16 bits
  int16_t* int16s;  // or else null; in steps of kInt16Step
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

struct TrainableNetwork {
  size_t positions, dim, words, token_count, batch;
  size_t worker, workers;  // which of how many has this copy
  int32_t end;          // `</s>`; `<s>` is numbered `words`
  Composition context;  // of each word and `<s>`, and then of each again as it would be composed if unseen
  Composition output;
  std::map<std::string, Parameter> weights;
  std::map<std::string, int32_t*> ints;  // these three have the arrays of `Network.worker_arrays`. An empty one is null.
  std::map<std::string, float*> floats;
  std::map<std::string, uint8_t*> bytes;
  std::map<std::string, double> recipe;  // the numbers of morphlm/training/recipe.py
  float rate_scale;                      // the share of their full size that steps have now
  Sgemm sgemm;

  float rate_of(const Parameter& parameter) const { return rate_scale * parameter.rate; }

  // One step of every row of `parameter`, by its own optimiser.
  void step(const Parameter& parameter, const float* gradient) const;

  // c = a b + beta c, all row-major: c is m by n, and a is m by k and b is k by n once transposed as asked.
  void multiply(const float* a, char transpose_a, const float* b, char transpose_b, int m, int n, int k, float beta,
                float* c) const;
};

}  // namespace morphlm
