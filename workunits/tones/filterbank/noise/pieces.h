// Fits a curve with parabolas that are as long as the data allow. So it averages thousands of
// channels where a band is smooth, and still follows its edges, kinks and steps.

#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace chirpgrid::tones::filterbank {

// At a bandpass's finest, this many cells hold the level to 0.05% with Green Bank's 16 spectra.
inline constexpr int kLongestPiece = 512;

struct Piece {
  int first = 0;  // Points.
  int end = 0;
  std::array<double, 3> terms{};  // Of the powers of the distance from its middle.

  [[nodiscard]] double at(double point) const {
    const double x = point - (first + end - 1) / 2.0;
    return terms[0] + x * (terms[1] + x * terms[2]);
  }
  [[nodiscard]] bool is_zero() const { return terms == std::array<double, 3>{}; }
};

// A weight is one over a value's variance. A value with none must still be finite.
struct WeightedCurve {
  std::vector<float> values;
  std::vector<float> weights;

  void resize(size_t count) {
    values.resize(count);
    weights.resize(count);
  }
  [[nodiscard]] int size() const { return static_cast<int>(values.size()); }
};

// Of every `step`th value. Its reach shrinks at the ends, so that it follows any steady rise or
// fall.
float median_around(const std::vector<float>& values, int middle, int reach, int step);

// Takes the weight from peaks and notches of up to three points, and from the points at a step.
void ignore_narrow_features(WeightedCurve& curve);

// Whether zero is as good as any fit to these points. Larger `leniency`, in standard deviations,
// makes that likelier.
bool is_noise_about_zero(const WeightedCurve& curve, int first, int end, double leniency);

// In order, and without gaps. With `prefers_zero`, stretches that zero fits are left at that.
std::vector<Piece> fit_pieces(const WeightedCurve& curve, bool prefers_zero);

}  // namespace chirpgrid::tones::filterbank
