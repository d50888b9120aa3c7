// Rows of a model's matrices, laid out for the byte kernels when the model is loaded.
#pragma once

#include "core/file/pages.h"
#include "core/kernels/bytes/byte_kernels.h"

namespace morphlm {

class PanelTable {
 public:
  static size_t panels_for(size_t rows) { return (rows + kPanel - 1) / kPanel; }

  // The rows will meet `width` activations with this `zero`. A row that is not set has no chance in a softmax.
  PanelTable(size_t panels, size_t width, uint8_t zero);

  // With `count` rows of a matrix, as far as `width`. Without biases, they are 0.
  PanelTable(const Matrix& matrix, const float* biases, size_t count, size_t width, uint8_t zero);

  // The rows from `place` on become `count` rows of the matrix from `first` on.
  void set(size_t place, const Matrix& matrix, const float* biases, size_t first, size_t count);

  PanelRange range(size_t first, uint32_t count) const { return {panel(first), count, width_}; }
  PanelRange all() const { return range(0, panels_); }
  size_t panel_bytes() const { return sizeof(Panel) + kPanel * width_; }

 private:
  Panel* panel(size_t number) const { return reinterpret_cast<Panel*>(pages_.get() + number * panel_bytes()); }

  const uint32_t panels_, width_;
  const uint8_t zero_;
  const Pages pages_;
};

}  // namespace morphlm
