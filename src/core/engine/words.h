// Text as the engine takes it: views of bytes that the caller owns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

constexpr std::string_view kBegin = "<s>", kEnd = "</s>", kUnknownWord = "<unk>";

inline bool is_marker(std::string_view word) { return word == kBegin || word == kEnd || word == kUnknownWord; }

using Words = std::vector<std::string_view>;

// It owns its words and never changes, so its address can stand for it in a cache.
using WordList = std::shared_ptr<const std::vector<std::string>>;

inline WordList word_list(const Words& words) {
  return std::make_shared<std::vector<std::string>>(words.begin(), words.end());
}

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Takes the first word off `text`. It is empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  const char* const end = text.data() + text.size();
  const char* start = text.data();
  while (start != end && is_space(*start)) ++start;
  const char* stop = start;
  while (stop != end && !is_space(*stop)) ++stop;
  text = {stop, static_cast<size_t>(end - stop)};
  return {start, static_cast<size_t>(stop - start)};
}

inline Words lines_of(std::string_view text) {
  Words lines;
  for (size_t start = 0; start <= text.size(); start += lines.back().size() + 1) {
    lines.push_back(text.substr(start, text.find('\n', start) - start));
  }
  return lines;
}

// N-grams or histories, laid end to end.
struct Runs {
  size_t size() const { return ends.size(); }
  const std::string_view* begin(size_t run) const { return words.data() + (run ? ends[run - 1] : 0); }
  const std::string_view* end(size_t run) const { return words.data() + ends[run]; }
  Words operator[](size_t run) const { return {begin(run), end(run)}; }

  void add(const std::string_view* first, const std::string_view* last) {
    words.insert(words.end(), first, last);
    ends.push_back(words.size());
  }

  // The n-gram of a word after a history, with no more than `order` words.
  void add(const std::string_view* first, const std::string_view* last, std::string_view word, size_t order) {
    add(last - std::min<size_t>(last - first, order - 1), last);
    words.push_back(word);
    ++ends.back();
  }

  Words words;
  std::vector<size_t> ends;
};

// Calls `visit(first, last)` with each sentence as far as each of its predicted tokens, and returns TokenScores::ends.
template <class Visit>
std::vector<int64_t> visit_tokens(const Words& sentences, bool bos, bool eos, Visit visit) {
  std::vector<int64_t> ends;
  int64_t count = 0;
  Words tokens;
  for (std::string_view sentence : sentences) {
    tokens.assign(bos, kBegin);
    for (std::string_view word = take_word(sentence); !word.empty(); word = take_word(sentence)) tokens.push_back(word);
    if (eos) tokens.push_back(kEnd);
    for (size_t at = bos; at < tokens.size(); ++at) visit(tokens.data(), tokens.data() + at + 1);
    count += tokens.size() - bos;
    ends.push_back(count);
  }
  return ends;
}

}  // namespace morphlm
