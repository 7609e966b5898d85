// A straight line through a signal's places in some rows.

#pragma once

#include <span>
#include <vector>

namespace chirpgrid::tones::filterbank {

// Rows and bins count from the middle of the window's first.
struct Course {
  double row = 0;
  double bin = 0;    // At that row.
  double slope = 0;  // Bins a row.
  double bin_error = 0;
  double slope_error = 0;

  [[nodiscard]] double at(double other_row) const { return bin + slope * (other_row - row); }
};

struct Sighting {
  int row = 0;
  double bin = 0;
  double error = 1;
};

// By weighted least squares, at the sightings' weighted mean row. The errors grow if they scatter
// more than they should. One sighting gives no slope, and no error for it.
Course fit_course(std::span<const Sighting> sightings);

// The same, without the few that another signal has pulled aside.
Course fit_course_robustly(std::vector<Sighting> sightings);

}  // namespace chirpgrid::tones::filterbank
