// Compiled once per instruction set, into the namespace MORPHLM_ISA, and with no fused multiply-add.
#include "core/kernels/bytes/byte_kernels.h"

#if defined(__AVX512BW__)
#include "core/kernels/bytes/avx512.h"
#elif defined(__AVX2__)
#include "core/kernels/bytes/avx2.h"
#elif defined(__aarch64__) && !defined(MORPHLM_SCALAR)
#include "core/kernels/bytes/neon.h"
#else
#include "core/kernels/bytes/portable.h"
#endif

namespace morphlm::MORPHLM_ISA {
namespace {

constexpr size_t kShorts = 2 * kLanes;       // in a vector
constexpr size_t kVectors = kPanel / kLanes;  // of a panel's products
constexpr float kHighestExponent = 80;

inline Shorts load(const int16_t* at) { return *reinterpret_cast<const Shorts*>(at); }
inline void store(int16_t* at, Shorts x) { *reinterpret_cast<Shorts*>(at) = x; }
inline Shorts larger(Shorts a, Shorts b) { return a > b ? a : b; }
using ::larger;
using ::load;
using ::store;

inline const Panel* after(const Panel* panel, size_t panels, size_t width) {
  return reinterpret_cast<const Panel*>(reinterpret_cast<const char*>(panel) + panels * (sizeof(Panel) + kPanel * width));
}

void sum_rows(const int16_t* start, const ScaledRow* rows, size_t count, size_t length, int16_t* sum) {
  constexpr size_t kSums = kWidthStep / kShorts;
  for (size_t k = 0; k < length; k += kWidthStep) {
    Shorts sums[kSums];
    for (size_t v = 0; v < kSums; ++v) sums[v] = load(start + k + v * kShorts);
    for (size_t i = 0; i < count; ++i) {
      const Shorts multiplier = Shorts{} + rows[i].multiplier;
      for (size_t v = 0; v < kSums; ++v) {
        sums[v] = saturating_sum(sums[v], high_product(as_high_bytes(rows[i].values + k + v * kShorts), multiplier));
      }
    }
    for (size_t v = 0; v < kSums; ++v) store(sum + k + v * kShorts, sums[v]);
  }
}

// Vector v of a panel's products.
inline Floats scaled(Ints sums, Bytes x, const Panel* panel, size_t v) {
  return __builtin_convertvector(sums, Floats) * x.scale * load(panel->scales + v * kLanes);
}

// The rows of kCount panels times x, with both scales. Line by line, it may prefetch as many panels at `next`: all at
// once, they would hold the processor up.
template <size_t kCount, bool kPrefetches = false>
[[gnu::always_inline]] inline void multiply(const Panel* first, size_t width, Bytes x, Floats* out, const Panel* next = nullptr) {
  constexpr size_t kSums = kCount * kVectors, kChains = (kSumsAtOnce + kSums - 1) / kSums;
  const Panel* panels[kCount];
  for (size_t n = 0; n < kCount; ++n) panels[n] = after(first, n, width);
  const char* line = reinterpret_cast<const char*>(next);
  const auto prefetch = [&](size_t bytes) {
#pragma GCC unroll 8
    for (size_t at = 0; kPrefetches && at < bytes; at += 64) __builtin_prefetch(line + at, 0, 2);
    line += kPrefetches ? bytes : 0;
  };
  prefetch(kCount * sizeof(Panel));
  Ints sums[kChains][kSums] = {};
#pragma GCC unroll 32
  for (size_t v = 0; v < kSums; ++v) sums[0][v] = reinterpret_cast<const Ints*>(panels[v / kVectors]->offsets)[v % kVectors];
  for (size_t start = 0; start < width; start += kWidthStep) {
#pragma GCC unroll 8
    for (size_t k = 0; k < kWidthStep; k += 4) {
      const Quad quad = quad_at(x.values + start + k);
      prefetch(kCount * 4 * kPanel);
#pragma GCC unroll 32
      for (size_t v = 0; v < kSums; ++v) {
        const int8_t* const weights = reinterpret_cast<const int8_t*>(panels[v / kVectors] + 1) + start * kPanel;
        Ints& sum = sums[k / 4 % kChains][v];
        sum = add_quads(sum, weights + k * kPanel + v % kVectors * 4 * kLanes, quad);
      }
    }
  }
#pragma GCC unroll 32
  for (size_t v = 0; v < kSums; ++v) {
#pragma GCC unroll 8
    for (size_t chain = 1; chain < kChains; ++chain) sums[0][v] += sums[chain][v];
    out[v] = scaled(sums[0][v], x, panels[v / kVectors], v % kVectors);
  }
}

void add_products(PanelRange panels, Bytes x, int16_t* sum) {
  x.scale /= kSumUnit;
  const Panel* panel = panels.first;
  for (size_t done = 0; done < panels.count; done += 2) {
    Floats products[2 * kVectors];
    multiply<2>(panel, panels.width, x, products);
#pragma GCC unroll 16
    for (size_t v = 0; v < kVectors; ++v) {
      store(sum, saturating_sum(load(sum), nearest_shorts(products[2 * v], products[2 * v + 1])));
      sum += kShorts;
    }
    panel = after(panel, 2, panels.width);
  }
}

// kCount panels at once, by the quads of x that are listed.
template <size_t kCount>
[[gnu::always_inline]] inline void add_listed(const Panel* first, size_t width, Bytes x, const uint16_t* list, size_t listed, int16_t* sum) {
  constexpr size_t kSums = kCount * kVectors;
  const int8_t* weights[kCount];
  for (size_t n = 0; n < kCount; ++n) weights[n] = reinterpret_cast<const int8_t*>(after(first, n, width) + 1);
  Ints sums[kSums] = {};
  for (size_t i = 0; i < listed; ++i) {
    const size_t k = list[i];
    const Quad quad = quad_at(x.values + k);
#pragma GCC unroll 96
    for (size_t v = 0; v < kSums; ++v) sums[v] = add_quads(sums[v], weights[v / kVectors] + k * kPanel + v % kVectors * 4 * kLanes, quad);
  }
#pragma GCC unroll 48
  for (size_t v = 0; v < kSums; v += 2) {
    const auto product = [&](size_t at) { return scaled(sums[at], x, after(first, at / kVectors, width), at % kVectors); };
    store(sum + v * kLanes, saturating_sum(load(sum + v * kLanes), nearest_shorts(product(v), product(v + 1))));
  }
}

// The list grows by writing past its end and then counting that or not, with no branch.
void add_sparse_products(PanelRange panels, Bytes x, int16_t* sum) {
  constexpr size_t kMost = kLanes >= 8 ? 6 : 4;  // panels whose sums fit the registers
  x.scale /= kSumUnit;
  uint16_t list[kMaxWidth / 4];
  size_t listed = 0, done = 0;
  for (size_t k = 0; k < panels.width; k += 4) {
    uint32_t quad;
    __builtin_memcpy(&quad, x.values + k, sizeof quad);
    list[listed] = k;
    listed += quad != 0;
  }
  for (; done + kMost <= panels.count; done += kMost) {
    add_listed<kMost>(after(panels.first, done, panels.width), panels.width, x, list, listed, sum + done * kPanel);
  }
  for (; done < panels.count; done += 2) add_listed<2>(after(panels.first, done, panels.width), panels.width, x, list, listed, sum + done * kPanel);
}

template <bool kSigned>
float round_to_bytes(const int16_t* x, size_t length, uint8_t* values) {
  constexpr int16_t kLargest = kSigned ? 63 : 127, kZero = kSigned ? kSignedZero : 0;
  Shorts peaks = Shorts{} + int16_t{kLargest + 1};
  for (size_t k = 0; k < length; k += kShorts) {
    peaks = larger(peaks, load(x + k));
    if (kSigned) peaks = larger(peaks, ~load(x + k));  // which is 1 short of the magnitude, and cannot overflow
  }
  const int16_t multiplier = (uint32_t{kLargest} << 15) / (largest(peaks) + 1u);
  for (size_t k = 0; k < length; k += kShorts) {
    const Shorts kept = kSigned ? load(x + k) : larger(load(x + k), Shorts{});
    store_bytes(values + k, high_product(kept, Shorts{} + multiplier) + kZero);
  }
  return kSumUnit * 32768 / multiplier;
}

int32_t dot(const int8_t* row, const uint8_t* values, size_t length) {
  int32_t sum = 0;
  for (size_t k = 0; k < (length & ~(kWidthStep - 1)); ++k) sum += row[k] * values[k];
  return sum;
}

template <size_t kCount, bool kPrefetches = false>
[[gnu::always_inline]] inline void logits_of(const Panel* first, size_t width, Bytes x, float* out, const Panel* next = nullptr) {
  Floats products[kCount * kVectors];
  multiply<kCount, kPrefetches>(first, width, x, products, next);
#pragma GCC unroll 32
  for (size_t v = 0; v < kCount * kVectors; ++v) {
    store(out + v * kLanes, products[v] + load(after(first, v / kVectors, width)->biases + v % kVectors * kLanes));
  }
}

void logits(PanelRange panels, Bytes x, float* out) {
  size_t done = 0;
  for (; done + 2 <= panels.count; done += 2) logits_of<2>(after(panels.first, done, panels.width), panels.width, x, out + done * kPanel);
  if (done < panels.count) logits_of<1>(after(panels.first, done, panels.width), panels.width, x, out + done * kPanel);
}

// The products and the exponentials are long chains of instructions. In loops of their own, those of several choices overlap.
template <size_t kCount>
void divide_by_chances_in(const Choice* choices, size_t count, size_t width) {
  constexpr size_t kAtOnce = 16;
  alignas(64) float all[kAtOnce][kCount * kPanel];
  for (const Choice* const end = choices + count; choices < end; choices += count) {
    count = end - choices < ptrdiff_t{kAtOnce} ? end - choices : kAtOnce;
    for (size_t i = 0; i < count; ++i) logits_of<kCount, true>(choices[i].panels, width, choices[i].x, all[i], choices[i + kChoicesAhead].panels);
    for (size_t i = 0; i < count; ++i) {
      Floats sums = {};
      for (size_t k = 0; k < kCount * kPanel; k += kLanes) {
        sums += exponential(-larger(all[i][choices[i].chosen] - load(all[i] + k), broadcast(-kHighestExponent)));
      }
      *choices[i].product *= lane_sum(sums);
    }
  }
}

void divide_by_chances(const Choice* choices, size_t count, size_t panels, size_t width) {
  (panels == 1 ? divide_by_chances_in<1> : divide_by_chances_in<2>)(choices, count, width);
}

}  // namespace

const ByteKernels byte_kernels = {sum_rows, add_products, add_sparse_products, round_to_bytes<true>, round_to_bytes<false>,
                                  dot,      logits,       divide_by_chances};

}  // namespace morphlm::MORPHLM_ISA
