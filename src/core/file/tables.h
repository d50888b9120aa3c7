// A model file's sections as weights, checked so that no file can make a score infinite. Both throw FileError.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "core/kernels/kernels.h"
#include "core/file/model_file.h"

namespace morphlm {

// Far above any trained weight, and low enough that no product of the scorer overflows.
inline bool sane(float x) { return std::fabs(x) < 1e4f; }

inline const float* read_numbers(const ModelFile& file, const std::string& name, size_t count) {
  const float* values = file.array<float>(name, count);
  if (!std::all_of(values, values + count, sane)) file.damaged("section '" + name + "' holds an impossible number");
  return values;
}

inline Matrix read_matrix(const ModelFile& file, const std::string& name, size_t rows, size_t width) {
  return {file.array<int8_t>(name, rows * width), read_numbers(file, name + ".scales", rows), width};
}

}  // namespace morphlm
