// The hashes of the model file and the caches. Stored files depend on every constant here.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace morphlm {

// Folds `value` into `state`. For a fixed state it is one-to-one in the value, and the other way round.
inline uint64_t mix(uint64_t state, uint64_t value) {
  uint64_t x = (state ^ value) * 0x9E3779B97F4A7C15ULL;
  x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL;
  return x ^ (x >> 29);
}

// The value that `mix` folded into `state` to give `mixed`. The multipliers are the inverses of its own.
inline uint64_t unmix(uint64_t state, uint64_t mixed) {
  const uint64_t x = (mixed ^ (mixed >> 29) ^ (mixed >> 58)) * 0xCFEE444D8B59A89BULL;
  return ((x ^ (x >> 32)) * 0xF1DE83E19937733DULL) ^ state;
}

inline uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0) {
  uint64_t state = mix(seed + 1, bytes.size() << 8);
  size_t at = 0;
  for (; at + 8 <= bytes.size(); at += 8) {
    uint64_t chunk;
    std::memcpy(&chunk, bytes.data() + at, 8);
    state = mix(state, chunk);
  }
  uint64_t tail = 0;
  for (; at < bytes.size(); ++at) tail = tail << 8 | static_cast<unsigned char>(bytes[at]);
  return mix(state, tail);
}

// A hash for large sections: eight independent lanes keep the multiplier busy.
inline uint64_t checksum(std::string_view bytes) {
  uint64_t lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8}, chunks[8];
  size_t at = 0;
  for (; at + sizeof chunks <= bytes.size(); at += sizeof chunks) {
    std::memcpy(chunks, bytes.data() + at, sizeof chunks);
    for (int i = 0; i < 8; ++i) lanes[i] = mix(lanes[i], chunks[i]);
  }
  uint64_t state = hash_bytes(bytes.substr(at), bytes.size());
  for (uint64_t lane : lanes) state = mix(state, lane);
  return state;
}

}  // namespace morphlm
