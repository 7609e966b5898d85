// Rectangles of sky frequency and time: what a search was asked for, what its units hold, and what
// interference blinded.

#pragma once

#include <algorithm>
#include <vector>

namespace chirpgrid {

struct Patch {
  double low_hz = 0;
  double high_hz = 0;
  double first_s = 0;  // From the recording's first sample.
  double last_s = 0;

  [[nodiscard]] double area_hz_s() const {
    return std::max(high_hz - low_hz, 0.0) * std::max(last_s - first_s, 0.0);
  }
  friend auto operator<=>(const Patch&, const Patch&) = default;
};

// Its area is 0 if they do not meet.
Patch overlap_of(const Patch& a, const Patch& b);

struct WeightedPatch {
  Patch patch;
  double weight = 1;  // The share of it that counts.
};

// The area of the union of `asked` that is covered. Where covers overlap, the heaviest counts. The
// cost goes with their number, times how often other covers' ends cut one in time.
double covered_area_hz_s(const std::vector<Patch>& asked, const std::vector<WeightedPatch>& covers);

// Joins patches that touch and together nearly fill a rectangle, such as one carrier's in
// successive units. A burst that crosses a carrier stays apart from it. They come by frequency.
std::vector<Patch> join_patches(const std::vector<Patch>& patches);

}  // namespace chirpgrid
