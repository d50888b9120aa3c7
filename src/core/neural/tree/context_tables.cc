#include "core/neural/tree/context_tables.h"

#include "core/neural/factors.h"

namespace morphlm {
namespace {

int16_t nearest_short(float x) { return std::lrint(std::clamp<float>(x, -INT16_MAX, INT16_MAX)); }

// Of a ScaledRow that adds to z.
int16_t multiplier_for(float scale) { return nearest_short(scale * (128 / kSumUnit)); }

// Returns the multiplier. 127 stands for the largest magnitude, or a little more.
int16_t round_row(const int16_t* x, size_t length, int8_t* __restrict values) {
  int16_t lowest = -127, highest = 127;
  for (size_t k = 0; k < length; ++k) {
    lowest = std::min(lowest, x[k]);
    highest = std::max(highest, x[k]);
  }
  const int32_t multiplier = std::min((std::max<int32_t>(highest, -lowest) * 128 + 126) / 127, INT16_MAX);
  const int16_t inverse = std::min((128 << 15) / multiplier, INT16_MAX);
  for (size_t k = 0; k < length; ++k) values[k] = std::clamp<int16_t>((x[k] * inverse + (1 << 14)) >> 15, -127, 127);
  return multiplier;
}

}  // namespace

// The multipliers use all 16 bits, however small the rows are.
float round_sum_of_rows(const Matrix& matrix, const uint32_t* rows, size_t count, float weight, uint8_t* values) {
  float total = 1e-20f;
  for (size_t i = 0; i < count; ++i) total += std::fabs(matrix.scales[rows[i]]);
  const float fineness = INT16_MAX / total;
  ScaledRow scaled[Factors::kMostInAWord];
  for (size_t i = 0; i < count; ++i) {
    scaled[i] = {matrix.values + rows[i] * matrix.width, static_cast<int16_t>(matrix.scales[rows[i]] * fineness)};
  }
  alignas(64) static constexpr int16_t kZeros[kMaxWidth] = {};
  alignas(64) int16_t sum[kMaxWidth];
  byte_kernels().sum_rows(kZeros, scaled, count, matrix.width, sum);
  const float scale = byte_kernels().round_signed(sum, matrix.width, values) * (128 / kSumUnit) / fineness * weight;
  return std::equal(sum, sum + matrix.width, kZeros) ? 0 : scale;
}

ContextTables::ContextTables(const ModelFile& file, const Shape& shape)
    : positions(shape.order - 1),
      width(shape.width),
      units(HiddenShape::read(file, shape).units),
      span(width + units),
      narrow_vectors(read_matrix(file, "context_vectors", shape.words + 1, kNarrowWidth)),
      narrow_factors(read_matrix(file, "context_factors", shape.factors, kNarrowWidth)),
      start(span),
      transforms_(read_matrix(file, "transforms", positions * span, width)),
      narrow_transforms_(transforms_, nullptr, positions * span, kNarrowWidth, kSignedZero),
      wide_numbers_(shape.words + 2, kNarrow),
      projected_(zeroed_pages((shape.projected_words + 1) * positions * span)),
      multipliers_(positions) {
  project_wide_words(file, shape);
  if (units) read_hidden_layer(file, HiddenShape::read(file, shape).pairs);
}

void ContextTables::project_wide_words(const ModelFile& file, const Shape& shape) {
  const WordId* const words = file.array<WordId>("wide_words", shape.projected_words);
  const Matrix q = read_matrix(file, "wide_vectors", shape.projected_words, width);
  const PanelTable w(transforms_, nullptr, positions * span, width, kSignedZero);
  std::vector<int16_t> z(positions * span);
  int8_t* out = reinterpret_cast<int8_t*>(projected_.get()) + z.size();
  for (uint32_t number = 0; number < shape.projected_words; ++number) {
    file.check_references(words[number] <= shape.words);
    wide_numbers_[words[number]] = number;
    alignas(64) uint8_t values[kMaxWidth];
    const Bytes vector{values, round_sum_of_rows(q, &number, 1, 1, values)};
    std::fill(z.begin(), z.end(), 0);
    byte_kernels().add_products(w.all(), vector, z.data());
    for (size_t j = 0; j < positions; ++j, out += span) multipliers_.push_back(round_row(&z[j * span], span, out));
  }
}

// The file has a row of U for each unit, with its own scale. The kernels want one for each number of p.
void ContextTables::read_hidden_layer(const ModelFile& file, size_t pair_count) {
  const float* const a = read_numbers(file, "hidden_biases", units);
  for (size_t unit = 0; unit < units; ++unit) start[width + unit] = nearest_short(a[unit] / kSumUnit);

  const Matrix u = read_matrix(file, "hidden_outputs", units, width);
  std::vector<int8_t> columns(width * units);
  std::vector<float> scales(width, 1e-20f);
  for (size_t k = 0; k < width; ++k) {
    const auto weight = [&](size_t unit) { return u.values[unit * width + k] * u.scales[unit]; };
    for (size_t unit = 0; unit < units; ++unit) scales[k] = std::max(scales[k], std::fabs(weight(unit)) / 127);
    for (size_t unit = 0; unit < units; ++unit) columns[k * units + unit] = std::lrint(weight(unit) / scales[k]);
  }
  hidden_outputs.emplace(Matrix{columns.data(), scales.data(), units}, nullptr, width, units, 0);

  pairs.emplace(file, "pair_index", pair_count);
  e_ = read_matrix(file, "pair_vectors", pair_count, width);
  for (size_t row = 0; row < pair_count; ++row) pair_multipliers_.push_back(multiplier_for(e_.scales[row]));
}

}  // namespace morphlm
