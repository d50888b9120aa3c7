// usage: time_scorer MODEL TEXT. Prints the least time, in seconds, that scoring the text with empty caches takes.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

#include "core/neural/language_model.h"

int main(int argc, char** argv) {
  using namespace morphlm;
  if (argc != 3) return 2;
  const auto model = std::make_shared<const Model>(argv[1]);
  std::ifstream text(argv[2]);
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  auto best = std::chrono::duration<double>::max();
  for (int round = 0; round < 3; ++round) {
    const NeuralLanguageModel cold(model, {}, std::make_shared<FloatCache>(), true);
    const auto start = std::chrono::steady_clock::now();
    cold.score_sentences({lines.begin(), lines.end()}, true, true);
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  std::cout << best.count() << "\n";
}
