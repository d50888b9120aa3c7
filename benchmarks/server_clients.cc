// The timed part of server_requests.py: `clients ADDRESS CLIENTS SECONDS` prints the seconds of each request, one a line.
// Each client is a thread with a connection of its own, and asks for one new n-gram after another by the C interface.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "morphlm.h"

namespace {

using Clock = std::chrono::steady_clock;

template <class Result>
Result checked(Result result) {
  if (result) return result;
  std::cerr << "error: " << morphlm_error() << '\n';
  std::_Exit(1);
}

// A join of `order` words, with no span, scores one n-gram and makes the library guess no others.
void ask(morphlm_search* search, size_t order, const std::vector<morphlm_word>& words, size_t seed, Clock::time_point end,
         std::vector<double>& seconds) {
  std::mt19937 random(seed);
  std::vector<morphlm_item> items(order);
  for (auto start = Clock::now(); start < end; start = Clock::now()) {
    for (morphlm_item& item : items) item = {nullptr, words[random() % words.size()]};
    morphlm_score score;
    checked(morphlm_join(search, items.data(), order, nullptr, &score));
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
}

}  // namespace

// Standard input has distinct words of the model's vocabulary.
int main(int, char** arguments) {
  std::vector<std::string> spellings;
  for (std::string word; std::cin >> word;) spellings.push_back(word);
  const size_t clients = std::stoul(arguments[2]);
  std::vector<morphlm_search*> searches;
  std::vector<std::vector<morphlm_word>> words(clients);
  size_t order = 0;
  for (auto& numbers : words) {
    morphlm_model* const model = checked(morphlm_open(arguments[1]));
    order = morphlm_state_size(model) / (2 * sizeof(morphlm_word)) + 1;
    searches.push_back(checked(morphlm_begin(model)));
    for (const std::string& word : spellings) numbers.push_back(checked(morphlm_lookup(searches.back(), word.data(), word.size())));
    morphlm_close(model);
  }

  std::vector<std::vector<double>> seconds(clients);
  std::vector<std::thread> threads;
  const auto end = Clock::now() + std::chrono::seconds(std::stoul(arguments[3]));
  for (size_t i = 0; i < clients; ++i) threads.emplace_back([&, i] { ask(searches[i], order, words[i], i, end, seconds[i]); });
  for (size_t i = 0; i < clients; ++i) {
    threads[i].join();
    morphlm_end(searches[i]);
    for (const double each : seconds[i]) std::printf("%g\n", each);
  }
}
