#include "core/kernels/bytes/panel_table.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace morphlm {

PanelTable::PanelTable(size_t panels, size_t width, uint8_t zero)
    : panels_(panels), width_(width), zero_(zero), pages_(zeroed_pages(panels * panel_bytes())) {
  for (size_t number = 0; number < panels; ++number) std::fill_n(panel(number)->biases, kPanel, -1e30f);
}

PanelTable::PanelTable(const Matrix& matrix, const float* biases, size_t count, size_t width, uint8_t zero)
    : PanelTable(panels_for(count), width, zero) {
  set(0, matrix, biases, 0, count);
}

void PanelTable::set(size_t place, const Matrix& matrix, const float* biases, size_t first, size_t count) {
  for (size_t row = first; row < first + count; ++row, ++place) {
    Panel* const to = panel(place / kPanel);
    const size_t lane = place % kPanel, width = width_;
    const int8_t* const values = matrix.values + row * matrix.width;
    to->offsets[lane] = -zero_ * std::accumulate(values, values + width, 0);
    to->scales[lane] = matrix.scales[row];
    to->biases[lane] = biases ? biases[row] : 0;
    for (size_t k = 0; k < width; k += 4) std::memcpy(reinterpret_cast<char*>(to + 1) + k * kPanel + 4 * lane, values + k, 4);
  }
}

}  // namespace morphlm
