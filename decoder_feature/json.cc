#include "json.h"

#include <locale.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace morphlm {
namespace {

class JsonParser {
 public:
  explicit JsonParser(std::string_view text) : text_(text) {}

  Json whole() {
    Json found = value(0);
    skip_space();
    if (at_ < text_.size()) fail("text follows the value");
    return found;
  }

 private:
  static constexpr int kMaxDepth = 64;

  Json value(int depth) {
    if (depth > kMaxDepth) fail("it is nested too deeply");
    Json found;
    if (token("{")) {
      found.kind = Json::Kind::kObject;
      while (more(found, "}")) {
        if (!token("\"")) fail("expected a name in double quotes");
        std::string name = string();
        if (!token(":")) fail("expected ':'");
        found.items.emplace_back(value(depth + 1)).name = std::move(name);
      }
    } else if (token("[")) {
      found.kind = Json::Kind::kArray;
      while (more(found, "]")) found.items.push_back(value(depth + 1));
    } else if (token("\"")) {
      found.kind = Json::Kind::kString;
      found.string = string();
    } else if (!token("null")) {
      found.kind = Json::Kind::kNumber;
      found.number = number();
    }
    return found;
  }

  bool more(const Json& so_far, std::string_view closing) {
    if (token(closing)) return false;
    if (!so_far.items.empty() && !token(",")) fail("expected ',' or a closing bracket");
    return true;
  }

  double number() {
    if (take("true")) return 1;
    if (take("false")) return 0;
    if (take("NaN")) return NAN;
    const size_t start = at_;
    const bool minus = take("-");
    if (take("Infinity")) return minus ? -INFINITY : INFINITY;
    if (!take("0")) digits();
    if (take(".")) digits();
    if (take("e") || take("E")) {
      if (!take("+")) take("-");
      digits();
    }
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);  // a decoder may have set another
    return strtod_l(std::string(text_.substr(start, at_ - start)).c_str(), nullptr, plain);
  }

  void digits() {
    const size_t stop = std::min(text_.find_first_not_of("0123456789", at_), text_.size());
    if (std::exchange(at_, stop) == stop) fail("expected a value");
  }

  // After its opening quote.
  std::string string() {
    constexpr std::string_view kEscapes = "\"\\/bfnrt", kEscaped = "\"\\/\b\f\n\r\t";
    std::string found;
    while (!take("\"")) {
      if (take("\\u")) {
        append(code_point(), found);
      } else if (take("\\")) {
        const size_t escape = at_ < text_.size() ? kEscapes.find(text_[at_++]) : kEscapes.npos;
        if (escape == kEscapes.npos) fail("a backslash in a string must be doubled");
        found += kEscaped[escape];
      } else {
        if (at_ == text_.size() || static_cast<unsigned char>(text_[at_]) < ' ') fail("a string is not closed");
        found += text_[at_++];
      }
    }
    return found;
  }

  uint32_t code_point() {
    const uint32_t high = code_unit();
    if (const size_t after = at_; high >> 10 == 0xD800 >> 10 && take("\\u")) {
      if (const uint32_t low = code_unit(); low >> 10 == 0xDC00 >> 10) return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
      at_ = after;
    }
    return high;
  }

  uint32_t code_unit() {
    const std::string_view hex = text_.substr(at_, 4);
    uint32_t unit = 0;
    if (std::from_chars(hex.data(), hex.data() + hex.size(), unit, 16).ptr - hex.data() != 4) fail("\\u needs four digits");
    at_ += 4;
    return unit;
  }

  static void append(uint32_t point, std::string& text) {
    if (point < 0x80 || (point >= 0xDC80 && point <= 0xDCFF)) return text.push_back(point & 0xFF);
    int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text.push_back((0xFF80 >> following & 0xFF) | point >> 6 * following);
    while (following--) text.push_back(0x80 | (point >> 6 * following & 0x3F));
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }
  bool token(std::string_view expected) { return skip_space(), take(expected); }

  bool take(std::string_view expected) {
    if (text_.substr(at_, expected.size()) != expected) return false;
    at_ += expected.size();
    return true;
  }

  [[noreturn]] void fail(const char* reason) const {
    throw Json::Fault{1 + static_cast<size_t>(std::count(text_.begin(), text_.begin() + at_, '\n')), reason};
  }

  const std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Json Json::parse(std::string_view text) { return JsonParser(text).whole(); }

const Json& Json::operator[](std::string_view name) const {
  static const Json null;
  for (size_t i = items.size(); i--;) {
    if (items[i].name == name) return items[i];
  }
  return null;
}

}  // namespace morphlm
