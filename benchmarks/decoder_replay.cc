// The timed part of decoder_replay.py: `replay MODEL.mlm MODEL.arpa < queries` prints the nanoseconds a query.
// Words are looked up before the clock starts, as a decoder keeps their numbers. morphlm's caches start cold.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "morphlm.h"
#ifdef KENLM_MAX_ORDER
#include "lm/model.hh"
#endif

namespace {

constexpr int kRounds = 3;

// The n-grams of one sentence's search, end to end.
struct Queries {
  std::vector<std::string> words;
  std::vector<size_t> starts{0};
};

template <class Result>
Result checked(Result result) {
  if (result) return result;
  std::cerr << "error: " << morphlm_error() << '\n';
  std::exit(1);
}

// Nanoseconds to call `score(start, length)` for each n-gram.
template <class Score>
double timed(const Queries& queries, Score score) {
  const auto start = std::chrono::steady_clock::now();
  double total = 0;
  for (size_t i = 1; i < queries.starts.size(); ++i) {
    total += score(queries.starts[i - 1], queries.starts[i] - queries.starts[i - 1]);
  }
  [[maybe_unused]] volatile double used = total;
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

double replay(morphlm_model* model, const Queries& queries) {
  morphlm_search* search = checked(morphlm_begin(model));
  std::vector<morphlm_item> items;
  for (const auto& word : queries.words) items.push_back({nullptr, morphlm_lookup(search, word.data(), word.size())});
  const double time = timed(queries, [&](size_t start, size_t length) {
    morphlm_score score;
    checked(morphlm_join(search, &items[start], length, nullptr, &score));
    return score.log10;
  });
  morphlm_end(search);
  return time;
}

#ifdef KENLM_MAX_ORDER
double replay(const lm::ngram::Model* model, const Queries& queries) {
  std::vector<lm::WordIndex> ids;  // KenLM wants the newest word first
  for (auto word = queries.words.rbegin(); word != queries.words.rend(); ++word) {
    ids.push_back(model->GetVocabulary().Index(*word));
  }
  return timed(queries, [&](size_t start, size_t length) {
    const lm::WordIndex* newest = &ids[ids.size() - start - length];
    lm::ngram::State after;
    return model->FullScoreForgotState(newest + 1, newest + length, *newest, after).prob;
  });
}
#endif

}  // namespace

int main(int, char** argv) {
  std::vector<Queries> sentences(1);
  size_t count = 0;
  for (std::string line, word; std::getline(std::cin, line); count += !line.empty()) {
    Queries& queries = sentences.back();
    for (std::istringstream words(line); words >> word;) queries.words.push_back(word);
    line.empty() ? void(sentences.emplace_back()) : queries.starts.push_back(queries.words.size());
  }
  // Prints the best of the rounds.
  const auto report = [&](const char* name, auto open) {
    double best = 1e99;
    for (int round = 0; round < kRounds; ++round) {
      const auto model = open();
      double time = 0;
      for (const Queries& queries : sentences) time += replay(model.get(), queries);
      best = std::min(best, time);
    }
    std::cout << name << ' ' << best / count << '\n';
  };
#ifdef KENLM_MAX_ORDER
  lm::ngram::Config quiet;
  quiet.messages = nullptr;
  report("KenLM", [kenlm = std::make_shared<lm::ngram::Model>(argv[2], quiet)] { return kenlm; });
#endif
  report("morphlm", [&] { return std::shared_ptr<morphlm_model>(checked(morphlm_open(argv[1])), morphlm_close); });
}
