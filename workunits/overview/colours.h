// From decibels to colours. The scale is linear near the noise and logarithmic far above it, so
// that a line just out of the noise shows beside one that is 60 dB stronger.

#pragma once

#include <span>
#include <string>
#include <vector>

namespace chirpgrid::overview {

// What stands for a power of zero. It has the darkest colour, and no say in the scale.
inline constexpr float kZeroDb = -150;

// A pixel that is not finite holds nothing.
class ColourScale {
 public:
  explicit ColourScale(std::span<const float> pixels_db);

  // The decibels of five colours, evenly spaced from the darkest to the brightest.
  [[nodiscard]] std::vector<double> steps_db() const;
  // Each row of pixels is drawn as many times as its height.
  [[nodiscard]] std::string png(std::span<const float> pixels_db,
                                std::span<const int> heights) const;

 private:
  double darkest_db_ = 0;
  double knee_db_ = 1;  // Over the darkest, where the scale turns logarithmic.
  double stretch_ = 1;  // Of the whole scale, in the measure asinh(decibels / knee).
};

}  // namespace chirpgrid::overview
