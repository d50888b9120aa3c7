// The forward pass, from a history h to the score of a word w, in the symbols of Botha & Blunsom (2014):
//
//     q̃(w) = Σ q_f over the factors f of w
//     p = network(Σ_j q̃(w_j) W_j)                            the paper's network does nothing, and its W_j is C_j
//     ln P_network(w | h) = Σ (logit - log Z)                over the softmaxes on the output layer's path to w
//                         = (p·s_c + t_c - log Z(h)) + (p·r̃(w) + b_w - log Z(h, c))           in the paper's layer
//
// The counts and the open vocabulary come on top of that. With u(h) the P_closed of `<unk>`,
//
//     P_closed(w | h) = counted + rest · P_network(w | h)
//     P(w | h) = P_closed(w | h) / (1 + odds(h))             for a word of the vocabulary
//     ν(h) = (u(h) + odds(h)) / (1 + odds(h))                for all others together, which unseen/unseen.h divides up
//
// In a closed model the odds are 0, and an unseen word gets a fixed share of u(h).
//
// classes/forward_pass.cc follows these equations for wide softmaxes, and tree/scorer.cc for a tree.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/neural/counts.h"

namespace morphlm {

constexpr float kLog10OfE = 0.4342944819f;

// ln (e^a + e^b)
inline float log_add(float a, float b) { return std::max(a, b) + std::log(1 + std::exp(-std::fabs(a - b))); }

inline float ln_closed(float network, const Blend& blend) {
  const auto [counted, rest] = blend;
  if (counted == 0) return rest == 1 ? network : network + std::log(rest);
  return std::log(counted + rest * std::exp(std::min(network, 80.0f)));
}

// These take ln of the odds.
inline float ln_known(float closed, float odds) { return closed - log_add(0, odds); }
inline float ln_novelty(float closed_unknown, float odds) { return log_add(closed_unknown, odds) - log_add(0, odds); }

}  // namespace morphlm
