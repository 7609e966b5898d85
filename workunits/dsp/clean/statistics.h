// The estimates that the steps of cleaning share.

#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace chirpgrid::clean {

// The value that this share of the others lies under. It reorders them; they must not be empty.
float quantile_of(std::span<float> values, double share);

// It reorders the values, which must not be empty.
float median_of(std::span<float> values);

// Each value becomes the median of those within `reach` of it, round a circle. That drops narrow
// peaks and keeps slopes, however steep.
std::vector<float> circular_medians(std::span<const float> values, int64_t reach);

// At most so many of the values, evenly spaced.
std::vector<float> thinned_out(std::span<const float> values, size_t most);

// The transform of the samples, padded with zeros to `factor` times the next power of two.
std::vector<std::complex<float>> padded_spectrum(std::span<const std::complex<float>> samples,
                                                 size_t factor);

// What noise exceeds, with the chance of a normal value over `sigmas`, in the mean of this many
// independent powers. Negative sigmas give the lower limit.
double limit_of_mean(double powers, double sigmas);

// The straight line through points, by least squares. At least two must differ in x.
class LineFit {
 public:
  void add(double x, double y);

  [[nodiscard]] double slope() const { return xy_ / xx_; }
  // One standard deviation, from the points' scatter about the line or from `least_scatter`.
  [[nodiscard]] double slope_error(double least_scatter) const;

 private:
  double count_ = 0;
  double mean_x_ = 0;
  double mean_y_ = 0;
  double xx_ = 0;  // These three are sums of products about the means.
  double xy_ = 0;
  double yy_ = 0;
};

}  // namespace chirpgrid::clean
