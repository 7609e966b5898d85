// The sums along single paths, in float64. They define the search: an engine only nominates.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

using Path = v1::ToneResult::Path;

Path path_of(const Nomination& nomination);

// Whether its indices are within the plan. No other path may be measured.
bool is_in_plan(const Plan& plan, const Path& path);

// A path as a straight line. Bins count from the unit's first, and rows from its start.
struct PathLine {
  PathLine(const Plan& plan, const Path& path);

  double middle_row = 0;
  double middle_bin = 0;
  double bins_a_row = 0;

  [[nodiscard]] double bin_at(double row) const {
    return middle_bin + bins_a_row * (row - middle_row);
  }
};

// For one thread at a time. It is quickest with the paths of one fan after each other.
class PathMeter {
 public:
  // Both must outlive it.
  PathMeter(const Plan& plan, std::string_view samples) : plan_(plan), samples_(samples) {}

  // A value of the plane is made of a run of a row's bins, each times its tap: for voltages the
  // power of their sum, and for a filterbank that sum itself.
  struct Taps {
    int32_t first_bin = 0;
    std::span<const std::complex<double>> taps;  // They hold until the next call.
  };
  Taps taps_of(const Path& path, int32_t row);
  std::complex<double> weighted_sum(const Taps& taps, int32_t row, int32_t polarisation) const;

  // What each row adds to the sum, in all polarisations or in one.
  std::vector<double> row_values(const Path& path);
  std::vector<double> row_values(const Path& path, int32_t polarisation);
  double sum(const Path& path);

 private:
  void make_taps(uint32_t fan);

  const Plan& plan_;
  std::string_view samples_;
  uint32_t fan_ = std::numeric_limits<uint32_t>::max();
  std::array<std::vector<std::complex<double>>, 2> taps_;  // For even and odd points.
};

}  // namespace chirpgrid::tones
