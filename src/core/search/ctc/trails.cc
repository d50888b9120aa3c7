#include "core/search/ctc/trails.h"

#include <algorithm>

#include "core/engine/words.h"

namespace morphlm {

std::vector<TimedWord> Trails::words(Trail trail, uint32_t end, const std::vector<std::string>& spellings) const {
  std::vector<TimedWord> words;  // backwards, as is the text of each
  bool is_in_word = false;
  for (; trail != kEmpty; trail = entries_[trail].before) {
    const Entry& entry = entries_[trail];
    const std::string& spelling = spellings[entry.label];
    for (auto byte = spelling.rbegin(); byte != spelling.rend(); ++byte) {
      if (!is_space(*byte)) {
        if (!is_in_word) words.push_back({"", 0, end});
        words.back().text += *byte;
        words.back().start = entry.start;
      }
      is_in_word = !is_space(*byte);
    }
    end = entry.end_before;
  }
  std::reverse(words.begin(), words.end());
  for (TimedWord& word : words) std::reverse(word.text.begin(), word.text.end());
  return words;
}

void Trails::tidy(const std::vector<Trail*>& kept) {
  if (entries_.size() < 2 * size_when_tidied_) return;
  std::vector<bool> is_kept(entries_.size());
  for (const Trail* trail : kept) {
    for (Trail at = *trail; !is_kept[at]; at = entries_[at].before) is_kept[at] = true;
  }
  std::vector<Trail> numbers(entries_.size(), kEmpty);
  Trail count = 1;
  for (Trail old = 1; old < entries_.size(); ++old) {
    if (!is_kept[old]) continue;
    entries_[count] = entries_[old];
    entries_[count].before = numbers[entries_[old].before];
    numbers[old] = count++;
  }
  entries_.resize(count);
  size_when_tidied_ = count;
  for (Trail* trail : kept) *trail = numbers[*trail];
}

}  // namespace morphlm
