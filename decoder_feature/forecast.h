// Guesses a decoder's next joins, so that one call of a server can answer them too. Guesses change no score.
//
// A join is a rule (its words, with gaps) and the spans that fill the gaps. Decoders go through sorted lists of both:
// they try one rule after another on the same spans, and then one span after another in a gap. The same lists come up
// again and again in a sentence, so what followed a rule or a span before is likely to follow it now.
#pragma once

#include <array>
#include <functional>
#include <unordered_map>
#include <vector>

#include "morphlm.h"

namespace morphlm {

class Forecast {
 public:
  using Visit = std::function<void(const morphlm_item* items, size_t count)>;

  explicit Forecast(size_t state_size);

  void observe(const morphlm_item* items, size_t count);

  // Visits the likely successors of the joins observed since the last time, and most of all of the latest.
  void foresee(const Visit& visit);

 private:
  struct Link {
    uint32_t part = 0;
    bool reversed = false;  // of a rule: it takes the same spans in the opposite order
  };

  // A rule, as its words with 0 for a gap, or a span, as its state.
  struct Part {
    std::vector<morphlm_word> words;
    std::array<Link, 4> followers{};  // the latest first
    uint64_t last_walk = 0;
  };

  struct Join {
    uint32_t rule = 0;
    std::vector<uint32_t> spans;
  };

  uint32_t number(const void* words, size_t bytes, uint64_t kind);
  void link(uint32_t from, Link to);
  const std::vector<Link>& walk(uint32_t start, size_t limit);
  void vary_spans(Join& join, size_t limit, const Visit& visit);
  bool is_fresh(const Join& join);
  void offer(const Join& join, const Visit& visit);

  size_t state_size_;
  std::vector<Part> parts_{1};                        // part 0 is none
  std::unordered_map<uint64_t, uint32_t> numbers_;    // of parts, by their hash
  std::unordered_map<uint64_t, uint32_t> last_span_;  // in a gap, by the hash of the rest of the join
  std::vector<uint32_t> recent_joins_;                // hashes of those observed or offered; newer ones overwrite
  std::vector<Join> unvaried_;
  Join latest_;
  bool same_spans_ = false, same_rule_ = false;  // what the latest join shares with an earlier one

  uint64_t walks_ = 0;
  std::vector<Link> walked_;
  std::vector<morphlm_word> rule_;
  std::vector<morphlm_item> items_;
};

}  // namespace morphlm
