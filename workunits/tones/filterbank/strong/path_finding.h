// Two ways from a seed through the other rows.

#pragma once

#include <optional>

#include "workunits/tones/filterbank/strong/course.h"
#include "workunits/tones/filterbank/strong/meter.h"

namespace chirpgrid::tones::filterbank {

// A drifting tone is at least as wide as its slope.
inline RowBox box_on(const Course& course, int row, double width) {
  return {row, course.at(row), std::max(width, std::abs(course.slope))};
}

// The straight path with the highest sum, however steep. No row counts for more than the seed's, so
// another signal cannot draw it away. Nothing if the seed is faint and has no company.
std::optional<Course> best_straight_path(const Meter& meter, const RowBox& seed);

// Goes from row to row wherever the signal leads. It gives the rows in which that shows, in order.
std::vector<Sighting> follow_signal(const Meter& meter, const RowBox& seed, double slope);

Sighting sighting_in(const Meter& meter, const RowBox& box);

}  // namespace chirpgrid::tones::filterbank
