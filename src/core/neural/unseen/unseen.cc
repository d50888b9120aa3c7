#include "core/neural/unseen/unseen.h"

#include <cmath>
#include <stdexcept>

#include "core/file/tables.h"
#include "core/neural/unseen/speller_tree.h"

namespace morphlm {
namespace {

Speller read_speller(const ModelFile& file, size_t endings) {
  const size_t size = file.count<SpellerNode>("speller"), twigs = file.count<SpellerTwig>("speller_tree");
  const size_t letters = file.count<uint32_t>("alphabet");
  const uint32_t* const alphabet = file.array<uint32_t>("alphabet", letters);
  try {
    if (twigs) return {linked_nodes(file.array<SpellerTwig>("speller_tree", twigs), twigs), alphabet, letters, endings};
    return {file.array<SpellerNode>("speller", size), size, alphabet, letters, endings};
  } catch (const std::invalid_argument& error) {
    file.damaged(error.what());
  }
}

}  // namespace

Unseen::Unseen(const ModelFile& file, size_t width)
    : endings(file.section("ending_biases").size() / sizeof(float)),
      ending_shares(read_numbers(file, "ending_shares", endings)),
      ending_logits(read_matrix(file, "ending_vectors", endings, width), read_numbers(file, "ending_biases", endings), endings),
      speller(read_speller(file, endings)),
      odds_vector(read_matrix(file, "odds_vector", 1, width)),
      odds_terms_(read_numbers(file, "odds_terms", 3)),
      ln_totals_(read_numbers(file, "ending_totals", endings)) {}

std::vector<double> Unseen::ending_probabilities(const Quantised* p) const {
  std::vector<float> logits(ending_shares, ending_shares + endings);
  if (p) kernels().affine(ending_logits.map, p, 1, logits.data());
  const double log_z = kernels().log_sum_exp(logits.data(), endings);
  std::vector<double> probabilities;
  for (const float logit : logits) probabilities.push_back(std::exp(logit - log_z));
  return probabilities;
}

}  // namespace morphlm
