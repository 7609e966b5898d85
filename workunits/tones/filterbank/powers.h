// The powers of one unit's window, while they are being cleaned. A NaN is a power that is missing,
// or was taken out.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace chirpgrid::tones::filterbank {

// A cell is this many bins of one row. Levels are measured on cells' means.
inline constexpr int kCellBins = 16;

struct BinRange {
  int first = 0;
  int end = 0;

  [[nodiscard]] int count() const { return end - first; }
  [[nodiscard]] double middle() const { return (first + end - 1) / 2.0; }
  [[nodiscard]] BinRange within(BinRange other) const {
    const int low = std::clamp(first, other.first, other.end);
    return {low, std::clamp(end, low, other.end)};
  }
};

// Its storage is kept from one unit to the next. A vector may be read past the end of any row.
template <class Value>
class Grid {
 public:
  void resize(int rows, int columns) {
    rows_ = rows;
    columns_ = columns;
    const size_t size = static_cast<size_t>(rows) * columns + kCellBins;
    if (size > values_.size()) {
      // Units differ a little in width, and none should have to move it.
      values_.reserve(values_.empty() ? size + size / 16 : 0);
      values_.resize(size);
    }
  }
  void fill(Value value) { std::ranges::fill(all(), value); }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  std::span<Value> all() { return std::span(values_).first(static_cast<size_t>(rows_) * columns_); }
  Value* operator[](int row) { return values_.data() + static_cast<size_t>(row) * columns_; }
  const Value* operator[](int row) const {
    return values_.data() + static_cast<size_t>(row) * columns_;
  }

 private:
  int rows_ = 0;
  int columns_ = 0;
  std::vector<Value> values_;
};

struct OriginalCell {
  int row = 0;
  int cell = 0;
  std::array<float, kCellBins> powers{};
};

class Powers {
 public:
  // Rows are padded to whole cells.
  void resize(int rows, int bins);

  [[nodiscard]] int rows() const { return values_.rows(); }
  [[nodiscard]] int bins() const { return bins_; }
  [[nodiscard]] int cells() const { return values_.columns() / kCellBins; }
  [[nodiscard]] BinRange all_bins() const { return {0, bins_}; }
  float* operator[](int row) { return values_[row]; }
  const float* operator[](int row) const { return values_[row]; }

  // Call it before taking a signal out of these bins, so that pictures can still show it.
  void keep_originals(int row, BinRange bins);
  void blank(int row, BinRange bins);
  [[nodiscard]] const std::vector<OriginalCell>& originals() const { return originals_; }

 private:
  int bins_ = 0;
  Grid<float> values_;
  Grid<uint8_t> is_kept_;
  std::vector<OriginalCell> originals_;
};

}  // namespace chirpgrid::tones::filterbank
