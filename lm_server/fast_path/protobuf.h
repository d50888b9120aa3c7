// As much of Protocol Buffers' encoding as the scoring calls use. Strings are read in place, with no copy of each word.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/utf8.h"

namespace morphlm::protobuf {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed floats are copied as they are");

// What comes before a field that holds a number, and before one that holds a string or a packed list.
constexpr uint64_t varint_tag(int field) { return field << 3; }
constexpr uint64_t bytes_tag(int field) { return field << 3 | 2; }

// Once it has failed, it reads zeros and empty strings.
class Reader {
 public:
  explicit Reader(std::string_view message) : rest_(message) {}

  bool has_more() const { return !rest_.empty(); }
  bool has_failed() const { return failed_; }

  // Of up to five bytes, which is enough for a tag, a length or a uint32.
  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 35 && has_more(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 127u} << shift;
      if (byte < 128 && value <= UINT32_MAX) return value;
      if (byte < 128) break;
    }
    fail();
    return 0;
  }

  std::string_view bytes() {
    const uint64_t size = varint();
    if (size > rest_.size()) fail();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view text() {
    const std::string_view taken = bytes();
    if (!is_utf8(taken)) fail();
    return taken;
  }

 private:
  void fail() {
    rest_ = {};
    failed_ = true;
  }

  std::string_view rest_;
  bool failed_ = false;
};

inline void put_varint(std::string& out, uint64_t value) {
  for (; value >= 128; value >>= 7) out += static_cast<char>(value | 128);
  out += static_cast<char>(value);
}

inline void put_bytes(std::string& out, int field, std::string_view contents) {
  if (contents.empty()) return;
  put_varint(out, bytes_tag(field));
  put_varint(out, contents.size());
  out += contents;
}

// Floats, doubles, or bools as bytes.
template <class Fixed>
void put_packed(std::string& out, int field, const std::vector<Fixed>& values) {
  put_bytes(out, field, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Fixed)});
}

}  // namespace morphlm::protobuf
