// Guesses a decoder's next joins, so that one call of a server can answer them too. Guesses change no score.
//
// A join is a rule (its words, with gaps) and the spans that fill the gaps. Decoders go through sorted lists of both:
// they try one rule after another on the same spans, and then one span after another in a gap. The same lists come up
// again and again in a sentence, so what followed a rule or a span before is likely to follow it now.
//
// It sees every join, so its tables are flat, and a newer entry simply overwrites an older.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "core/search/score_source.h"

namespace morphlm {

class Forecast {
 public:
  using Visit = std::function<void(const SpanItem* items, size_t count)>;

  explicit Forecast(size_t state_size);

  void observe(const SpanItem* items, size_t count);

  // Visits the likely successors of the latest join.
  void foresee_next(const Visit& visit);

  // Visits those of the joins observed since the last time, which the decoder will come back to.
  void foresee_later(const Visit& visit);

 private:
  static constexpr size_t kMostGaps = 4;  // a rule with more is not followed

  struct Link {
    uint32_t part = 0;
    bool reversed = false;  // of a rule: it takes the same spans in the opposite order
  };

  // A rule, as its words with 0 for a gap, or a span, as its state.
  struct Part {
    uint64_t hash = 0;
    uint32_t start = 0, size = 0;     // in `words_`
    uint32_t edges[2] = {};           // of a span: the hashes of its state's halves
    std::array<Link, 4> followers{};  // the latest first
    uint32_t last_walk = 0;
  };

  struct Join {
    uint32_t rule = 0, gaps = 0;
    std::array<uint32_t, kMostGaps> spans{};

    Join reversed() const;
  };

  // Which span was last in a gap of a join.
  struct Filling {
    uint32_t rest = 0, span = 0;  // `rest` is a hash of the join without it
  };

  uint32_t number(const void* words, size_t size, bool is_rule);
  void link(uint32_t from, Link to);
  const std::vector<Link>& walk(uint32_t start, size_t limit);
  void vary_spans(Join join, size_t limit, const Visit& visit);
  bool note_join(const Join& join);
  void offer(const Join& join, const Visit& visit);

  size_t state_words_;
  std::vector<Part> parts_{1};  // part 0 is none
  std::vector<WordNumber> words_;
  std::vector<uint32_t> numbers_;       // of parts, by their hash
  std::vector<Filling> fillings_;       // by `rest`
  std::vector<uint32_t> recent_joins_;  // hashes of those observed or offered
  std::vector<Join> unvaried_;
  Join latest_;
  bool same_spans_ = false, same_rule_ = false;  // what the latest join shares with an earlier one

  uint32_t walks_ = 0;
  std::vector<Link> walked_;
  std::vector<WordNumber> rule_;
  std::vector<SpanItem> items_;
};

}  // namespace morphlm
