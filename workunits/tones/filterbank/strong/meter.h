// Measures the power in a box of one row, against the noise.

#pragma once

#include "workunits/tones/filterbank/noise/noise.h"

namespace chirpgrid::tones::filterbank {

// Bin i reaches from i - 0.5 to i + 0.5, and a box may hold part of one.
struct RowBox {
  int row = 0;
  double centre = 0;
  double width = 1;

  [[nodiscard]] double low() const { return centre - width / 2; }
  [[nodiscard]] double high() const { return centre + width / 2; }
  // Those that it holds any part of.
  [[nodiscard]] BinRange bins() const {
    constexpr int kFar = 1 << 29;
    // Truncation rounds down only what is positive.
    const auto floor_of = [](double bin) {
      return static_cast<int>(std::clamp<double>(bin, -kFar, kFar) + kFar) - kFar;
    };
    return {floor_of(low() + 0.501), floor_of(high() + 1.499)};
  }
};

struct Excess {
  double sum = 0;   // Of the powers over the noise's level, as shares of that.
  double bins = 0;  // That are not missing.
  double variance = 0;

  [[nodiscard]] double sigmas() const { return variance > 0 ? sum / std::sqrt(variance) : 0; }
  void add(const Excess& other) {
    sum += other.sum;
    bins += other.bins;
    variance += other.variance;
  }
};

class Meter {
 public:
  Meter(const Powers& powers, const Noise& noise) : powers_(powers), noise_(noise) {}

  [[nodiscard]] const Powers& powers() const { return powers_; }
  [[nodiscard]] const Noise& noise() const { return noise_; }
  [[nodiscard]] int nearest_bin(double bin) const {
    return static_cast<int>(std::lround(std::clamp(bin, 0.0, powers_.bins() - 1.0)));
  }

  [[nodiscard]] Excess excess(const RowBox& box) const;
  // Of the bins that it holds any part of, on the file's scale. NaN if all are missing.
  [[nodiscard]] double mean_power(const RowBox& box) const;
  // How far the box stands above both the level and its higher side, as a normal value. The slope
  // of a hump has an excess, but no contrast.
  [[nodiscard]] double contrast(const RowBox& box) const;
  // Of the excess within the box and a bin beyond it.
  [[nodiscard]] double centroid(const RowBox& box) const;
  // The box with the most sigmas, whose ends are within `reach` of this one's.
  [[nodiscard]] RowBox best_box_near(const RowBox& box, int reach) const;

 private:
  [[nodiscard]] float share_over(int row, int bin) const {
    return powers_[row][bin] * noise_.inverse_levels[bin] / noise_.gains[row] - 1;
  }

  const Powers& powers_;
  const Noise& noise_;
};

}  // namespace chirpgrid::tones::filterbank
