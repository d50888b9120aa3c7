// As much of Protocol Buffers' encoding as the scoring calls use. Strings are read in place, with no copy of each word.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace morphlm::wire {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed floats are copied as they are");

// The keys of a field that holds a number, and of one that holds a string or a packed list.
constexpr uint64_t number(int field) { return field << 3; }
constexpr uint64_t bytes(int field) { return field << 3 | 2; }

// Without overlong forms, surrogates or anything above U+10FFFF, as a field of type string must be.
inline bool is_utf8(std::string_view text) {
  constexpr uint32_t kLeast[] = {0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    if (lead < 0x80) continue;
    const size_t more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    if (lead < 0xC0 || lead > 0xF4 || more > text.size() - at) return false;
    uint32_t point = lead & (0x3F >> more);
    for (const size_t end = at + more; at < end; ++at) {
      if ((text[at] & 0xC0) != 0x80) return false;
      point = point << 6 | (text[at] & 0x3F);
    }
    if (point < kLeast[more] || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000)) return false;
  }
  return true;
}

// Past a fault it reads zeros and empty strings, and is no longer sound.
class Reader {
 public:
  explicit Reader(std::string_view message) : rest_(message) {}

  bool has_more() const { return !rest_.empty(); }
  bool is_sound() const { return sound_; }

  // Of up to five bytes, which is enough for a key, a length or a uint32.
  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 35 && has_more(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 127u} << shift;
      if (byte < 128 && value <= UINT32_MAX) return value;
      if (byte < 128) break;
    }
    give_up();
    return 0;
  }

  std::string_view bytes() {
    const uint64_t size = number();
    if (size > rest_.size()) give_up();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view text() {
    const std::string_view taken = bytes();
    if (!is_utf8(taken)) give_up();
    return taken;
  }

 private:
  void give_up() {
    rest_ = {};
    sound_ = false;
  }

  std::string_view rest_;
  bool sound_ = true;
};

inline void put_number(std::string& out, uint64_t value) {
  for (; value >= 128; value >>= 7) out += static_cast<char>(value | 128);
  out += static_cast<char>(value);
}

inline void put_bytes(std::string& out, int field, std::string_view contents) {
  if (contents.empty()) return;
  put_number(out, bytes(field));
  put_number(out, contents.size());
  out += contents;
}

// Floats, doubles, or bools as bytes.
template <class Fixed>
void put_list(std::string& out, int field, const std::vector<Fixed>& values) {
  put_bytes(out, field, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Fixed)});
}

}  // namespace morphlm::wire
