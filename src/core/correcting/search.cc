#include "core/correcting/search.h"

#include <cmath>
#include <list>

namespace morphlm {
namespace {

constexpr size_t kSentencesTogether = 32, kMostStates = 5;
constexpr double kBeam = 6;  // nats

double ln_sum(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::fabs(a - b))); }

// Paths that end in the same two readings share a state, which goes on with the history of the best.
class Search {
 public:
  Search(Sentence& arcs, size_t order)
      : arcs_(arcs), order_(order), states_{{0, 0, nullptr, 0}}, states_at_(arcs.back().from + 2) {
    states_at_[0] = {0};
  }

  // Adds the n-grams of the next token that has a choice. False at the sentence's end.
  bool ask(Runs& ngrams) {
    heard_ = edges_.size();
    while (next_ < arcs_.size()) {
      const size_t first = next_, place = arcs_[first].from;
      while (next_ < arcs_.size() && arcs_[next_].from == place) ++next_;
      std::vector<uint32_t>& live = states_at_[place];
      prune(live);
      if (live.size() == 1 && next_ == first + 1 && states_at_[place + 1].empty()) {
        edges_.push_back({live[0], &arcs_[first]});
        follow(edges_.back(), 0);
        ++heard_;
        continue;
      }
      for (const uint32_t state : live) {
        write_history(state);
        for (size_t arc = first; arc < next_; ++arc) {
          edges_.push_back({state, &arcs_[arc]});
          const Reading& reading = *arcs_[arc].reading;
          ngrams.add(history_.data(), history_.data() + history_.size(), reading.word, order_);
          if (reading.second.empty()) continue;
          history_.push_back(reading.word);
          ngrams.add(history_.data(), history_.data() + history_.size(), reading.second, order_);
          history_.pop_back();
        }
      }
      return true;
    }
    return false;
  }

  // Takes the scores of what it last asked, and returns the rest.
  const float* hear(const float* log10) {
    for (; heard_ < edges_.size(); ++heard_) {
      const Arc& arc = *edges_[heard_].arc;
      const size_t words = arc.reading->second.empty() ? 1 : 2;
      const double ln = M_LN10 * std::max(words == 1 ? log10[0] : log10[0] + log10[1], -1000.0f);
      follow(edges_[heard_], ln - arc.cost);
      log10 += words;
    }
    return log10;
  }

  // Hands the probability of the last states back along the edges.
  void finish() {
    std::vector<double> chances(states_.size());
    double total = -INFINITY;
    for (const uint32_t state : states_at_.back()) total = ln_sum(total, states_[state].ln);
    for (const uint32_t state : states_at_.back()) chances[state] = std::exp(states_[state].ln - total);
    for (auto edge = edges_.rbegin(); edge != edges_.rend(); ++edge) {
      if (!chances[edge->to]) continue;
      const double chance = chances[edge->to] * std::exp(edge->ln - states_[edge->to].ln);
      chances[edge->from] += chance;
      edge->arc->chance += chance;
    }
  }

 private:
  struct State {
    double ln, best;         // of all paths to it, and of those by its best edge
    const Reading* reading;  // of that edge; null at the start
    uint32_t before;
  };

  struct Edge {
    uint32_t from;
    Arc* arc;
    uint32_t to = 0;
    double ln = 0;  // of all paths that end with it
  };

  void follow(Edge& edge, double score) {
    edge.ln = states_[edge.from].ln + score;
    std::vector<uint32_t>& there = states_at_[edge.arc->to];
    for (const uint32_t number : there) {
      State& state = states_[number];
      if (state.reading != edge.arc->reading || states_[state.before].reading != states_[edge.from].reading) continue;
      edge.to = number;
      state.ln = ln_sum(state.ln, edge.ln);
      if (edge.ln > state.best) state = {state.ln, edge.ln, state.reading, edge.from};
      return;
    }
    edge.to = states_.size();
    there.push_back(edge.to);
    states_.push_back({edge.ln, edge.ln, edge.arc->reading, edge.from});
  }

  void prune(std::vector<uint32_t>& live) const {
    std::sort(live.begin(), live.end(), [&](uint32_t a, uint32_t b) { return states_[a].ln > states_[b].ln; });
    while (live.size() > kMostStates || states_[live.back()].ln < states_[live[0]].ln - kBeam) live.pop_back();
  }

  void write_history(uint32_t state) {
    history_.clear();
    for (; state && history_.size() + 1 < order_; state = states_[state].before) {
      const Reading& reading = *states_[state].reading;
      if (!reading.second.empty()) history_.push_back(reading.second);
      history_.push_back(reading.word);
    }
    if (!state) history_.push_back(kBegin);
    std::reverse(history_.begin(), history_.end());
  }

  Sentence& arcs_;
  const size_t order_;
  std::vector<State> states_;
  std::vector<std::vector<uint32_t>> states_at_;  // by the number of tokens read
  std::vector<Edge> edges_;
  size_t next_ = 0, heard_ = 0;  // the first arc that was not asked about, and the first edge that has no score
  Words history_;
};

}  // namespace

void weigh_arcs(const LanguageModel& model, std::vector<Sentence>& sentences) {
  const size_t order = model.order();
  std::list<Search> searches;
  Runs ngrams;
  for (auto next = sentences.begin(); next != sentences.end() || !searches.empty();) {
    for (; next != sentences.end() && searches.size() < kSentencesTogether; ++next) searches.emplace_back(*next, order);
    ngrams.words.clear();
    ngrams.ends.clear();
    searches.remove_if([&](Search& search) {
      if (search.ask(ngrams)) return false;
      search.finish();
      return true;
    });
    if (searches.empty()) continue;
    const TokenScores scores = model.score_ngrams(ngrams);
    const float* log10 = scores.log10.data();
    for (Search& search : searches) log10 = search.hear(log10);
  }
}

}  // namespace morphlm
