// A band turned so that one carrier stands still. What is left of the carrier is its envelope: a
// complex amplitude that changes slowly, except where it is keyed.

#pragma once

#include <complex>
#include <vector>

#include "workunits/dsp/clean/spectrogram.h"
#include "workunits/dsp/clean/tracks/path.h"

namespace chirpgrid::clean {

// The density of the noise beside a carrier.
inline double noise_beside(const NoiseMap& noise, const Path& path, double first, double end) {
  return noise.track_floor_at(path.frequency_at((first + end) / 2)) *
         noise.track_level_during(first, end);
}

// The means of blocks of samples, turned so that the path stands still. Impulses count as zero.
std::vector<Sample> still_blocks(const Band& band, const Path& path, SampleRange range,
                                 int64_t block);

struct Baseband {
  SampleRange range;
  // Running sums of the turned samples, from 0 before the first.
  std::vector<std::complex<double>> sums;
  const Path* path = nullptr;
  const NoiseMap* noise = nullptr;

  // Of the samples before this time. One that it falls within counts in part.
  [[nodiscard]] std::complex<double> sum_until(double time) const {
    const double place = time - static_cast<double>(range.first);
    const int64_t whole = std::min(static_cast<int64_t>(place), range.count - 1);
    return sums[whole] + (place - static_cast<double>(whole)) * (sums[whole + 1] - sums[whole]);
  }

  [[nodiscard]] double noise_during(double first, double end) const {
    return noise_beside(*noise, *path, first, end);
  }
};

// A baseband smoothed and thinned out, by a factor that doubles at each step.
struct SmoothedBaseband {
  static constexpr int64_t kFinestSpacing = 4;

  explicit SmoothedBaseband(const Baseband& baseband);
  // From the means of blocks of samples.
  SmoothedBaseband(int64_t first_sample, int64_t block, std::vector<Sample> means)
      : first(first_sample), spacing(block), values(std::move(means)) {}

  // Each halving smooths as a quadratic spline does, which keeps other carriers out.
  void coarsen();

  [[nodiscard]] int64_t time_of(int64_t place) const {
    return first + place * spacing + spacing / 2;
  }
  // What a value has of noise of density 1.
  [[nodiscard]] double noise_share() const {
    return (is_coarsened ? 0.58 : 1) / static_cast<double>(spacing);
  }

  int64_t first;
  int64_t spacing = kFinestSpacing;
  std::vector<Sample> values;
  bool is_coarsened = false;
};

}  // namespace chirpgrid::clean
