#include "core/neural/unseen/unseen.h"

#include <cmath>
#include <stdexcept>

#include "core/file/tables.h"

namespace morphlm {
namespace {

Speller read_speller(const ModelFile& file, size_t endings) {
  const size_t size = file.section("speller").size() / sizeof(SpellerNode);
  const size_t letters = file.section("alphabet").size() / sizeof(uint32_t);
  try {
    return {file.array<SpellerNode>("speller", size), size, file.array<uint32_t>("alphabet", letters), letters, endings};
  } catch (const std::invalid_argument& error) {
    file.damaged(error.what());
  }
}

}  // namespace

std::unique_ptr<const Unseen> Unseen::read(const ModelFile& file, size_t width) {
  return file.has("speller") ? std::make_unique<Unseen>(file, width) : nullptr;
}

Unseen::Unseen(const ModelFile& file, size_t width)
    : endings(file.section("ending_biases").size() / sizeof(float)),
      ending_vectors(read_matrix(file, "ending_vectors", endings, width)),
      ending_biases(read_numbers(file, "ending_biases", endings)),
      ending_shares(read_numbers(file, "ending_shares", endings)),
      ending_logits(ending_vectors, ending_biases, endings),
      speller(read_speller(file, endings)),
      odds_vector_(read_matrix(file, "odds_vector", 1, width)),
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
