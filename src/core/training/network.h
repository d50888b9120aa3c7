// What the workers of one training run share. Python owns the memory. Workers update it without locks (Hogwild):
// an update that is lost or read half-done only adds a little noise.
#pragma once

#include <cstddef>
#include <cstdint>

namespace morphlm {

// Weights, and AdaGrad's sum of squared gradients for each row.
struct Parameter {
  float* values;
  float* squares;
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
  size_t positions, dim, words, classes, factor_count;
  const int32_t* tokens;  // the text, with `end` after each sentence
  size_t token_count;
  int32_t end;  // `</s>`; `<s>` is numbered `words`

  Composition context;  // of each word and `<s>`, and then of each again as it would be composed if unseen
  Composition output;
  const int32_t* class_starts;
  const int32_t* class_of;
  const float* token_weights;  // of the loss, by predicted word
  const float* forget_rates;   // how often each word of a history is taken as unseen
  const float* log_noise;      // ln (noise_samples * unigram probability)

  Parameter factors, transforms, class_vectors, class_biases, output_biases;
  float* output_vectors;  // r̃, as of each class's last update

  size_t batch, noise_samples;  // with noise samples, NCE takes the place of both softmaxes
  float rate, transform_rate, context_dropout, prediction_dropout, self_normalisation;
  float patience;  // a class's words are updated once this many tokens per word have fallen in the class
  Sgemm sgemm;

  // c = a b + beta c, all row-major: c is m by n, and a is m by k and b is k by n once transposed as asked.
  void multiply(const float* a, char transpose_a, const float* b, char transpose_b, int m, int n, int k, float beta,
                float* c) const {
    int a_stride = transpose_a == 'T' ? m : k, b_stride = transpose_b == 'T' ? k : n;
    float one = 1;
    sgemm(&transpose_b, &transpose_a, &n, &m, &k, &one, const_cast<float*>(b), &b_stride, const_cast<float*>(a),
          &a_stride, &beta, c, &n);
  }
};

}  // namespace morphlm
