#include "core/file/string_index.h"

#include <stdexcept>

namespace morphlm {

std::vector<uint64_t> StringIndex::build(const std::vector<uint64_t>& hashes) {
  if (hashes.size() >= kAbsent) throw std::length_error("too many strings for one index");
  std::vector<uint64_t> slots(slots_for(hashes.size()), kAbsent);
  for (size_t number = 0; number < hashes.size(); ++number) {
    uint64_t& slot = slots[probe(slots.data(), slots.size(), hashes[number])];
    if (slot != kAbsent) throw std::invalid_argument("two strings of an index have the same hash");
    slot = (hashes[number] & ~uint64_t{kAbsent}) | number;
  }
  return slots;
}

StringIndex::StringIndex(const ModelFile& file, const std::string& section, uint32_t count)
    : slots_(file.array<uint64_t>(section, slots_for(count))), size_(slots_for(count)) {
  size_t used = 0, empty = 0;
  for (size_t at = 0; at < size_; ++at) {
    used += (slots_[at] & kAbsent) < count;
    empty += (slots_[at] & kAbsent) == kAbsent;
  }
  if (used != count || used + empty != size_) file.damaged("section '" + section + "' is not an index");
}

}  // namespace morphlm
