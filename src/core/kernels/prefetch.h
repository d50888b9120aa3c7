// Hints to the processor. They change no score.
#pragma once

#include "core/kernels/kernels.h"

namespace morphlm {

inline void prefetch_bytes(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(static_cast<const char*>(start) + at, 0, 2);
}

inline void prefetch_rows(const Matrix& matrix, size_t first, size_t count) {
  prefetch_bytes(matrix.values + first * matrix.width, count * matrix.width);
  __builtin_prefetch(matrix.scales + first);
}

inline void prefetch_start(const Affine& map) {
  const size_t count = map.count < kRowsAhead ? map.count : kRowsAhead;
  prefetch_bytes(map.matrix->values + map.first * map.matrix->width, count * map.matrix->width);
  prefetch_bytes(map.matrix->scales + map.first, count * sizeof(float));
  prefetch_bytes(map.biases + map.first, count * sizeof(float));
}

}  // namespace morphlm
