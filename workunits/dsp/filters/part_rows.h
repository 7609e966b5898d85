#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace chirpgrid {

// Complex values in rows: a row's real parts, and then its imaginary parts. Each starts on a cache
// line, so that no vector lies across two.
class PartRows {
 public:
  static constexpr ptrdiff_t kLineParts = 16;

  // An odd number of lines, so that the values of one column do not evict each other.
  static ptrdiff_t stride_for(ptrdiff_t columns) {
    return ((columns + kLineParts - 1) / kLineParts | 1) * kLineParts;
  }

  // Values are kept as long as the columns stay the same. Those past the last column are zero.
  void resize(ptrdiff_t rows, ptrdiff_t columns) {
    stride_ = stride_for(columns);
    lines_.resize(2 * rows * stride_ / kLineParts);
  }

  // From a row's real parts to its imaginary ones, and from those to the next row.
  [[nodiscard]] ptrdiff_t stride() const { return stride_; }
  [[nodiscard]] ptrdiff_t rows() const { return std::ssize(lines_) * kLineParts / (2 * stride_); }
  [[nodiscard]] float* row(ptrdiff_t index) {
    return reinterpret_cast<float*>(lines_.data()) + 2 * index * stride_;
  }

 private:
  struct alignas(64) Line {
    std::array<float, kLineParts> parts;
  };

  ptrdiff_t stride_ = kLineParts;
  std::vector<Line> lines_;
};

}  // namespace chirpgrid
