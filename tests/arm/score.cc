// The core without Python: `score MODEL < sentences` prints a line of token scores for each sentence.
#include <fstream>
#include <iostream>
#include <sstream>

#include "core/backoff/arpa_reader.h"
#include "core/neural/language_model.h"

using namespace morphlm;

static void score_arpa(const std::string& path, const std::vector<std::string>& lines) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  ArpaReader reader(path);
  reader.feed(text.str());
  const auto model = reader.finish();
  for (const std::string& line : lines) {
    std::vector<BackoffScore> tokens;
    model->score_sentence(line, true, true, &tokens);
    for (const BackoffScore& token : tokens) std::cout << token.log10 << ' ';
    std::cout << '\n';
  }
}

static void score_mlm(const std::string& path, const std::vector<std::string>& lines) {
  const NeuralLanguageModel model(std::make_shared<Model>(path), {}, std::make_shared<FloatCache>(1 << 20), true);
  const TokenScores scores = model.score_sentences({lines.begin(), lines.end()}, true, true);
  int64_t token = 0;
  for (const int64_t end : scores.ends) {
    for (; token < end; ++token) std::cout << scores.log10[token] << ' ';
    std::cout << '\n';
  }
}

int main(int, char** arguments) {
  const std::string path = arguments[1];
  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(line);
  std::cout.precision(9);
  const auto score = path.substr(path.rfind('.')) == ".arpa" ? score_arpa : score_mlm;
  score(path, lines);
}
