#include "core/engine/sentencepiece.h"

namespace morphlm {
namespace {

constexpr size_t kMaxBytes = 16 << 20;

std::string from_base64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0, count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    bits = bits << 6 | (kDigits.find(digit) & 63);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// Takes field 1 off the front of a message of Protocol Buffers. It is empty if another field comes first.
std::string_view take_first_field(std::string_view& message) {
  if (message.empty() || message[0] != '\x0A') return {};
  size_t size = 0, at = 1;
  for (bool more = true; more && at < std::min<size_t>(message.size(), 5); ++at) {
    size |= size_t{message[at] & 127u} << 7 * (at - 1);
    more = message[at] & 128;
  }
  const std::string_view field = message.substr(at, size);
  message.remove_prefix(at + field.size());
  return field;
}

}  // namespace

std::string sentencepiece_of(const TextSettings& settings, Host& host) {
  return settings.pieces.empty() ? "" : host.inflate(from_base64(settings.pieces), kMaxBytes);
}

// In sentencepiece_model.proto, field 1 of the model is its pieces, and field 1 of a piece is its text.
Words pieces_in(std::string_view sentencepiece) {
  Words pieces;
  for (std::string_view piece = take_first_field(sentencepiece); !piece.empty(); piece = take_first_field(sentencepiece)) {
    pieces.push_back(take_first_field(piece));
  }
  return pieces;
}

}  // namespace morphlm
