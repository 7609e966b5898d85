// A strong line, straight or curved, in every row that it passes.

#pragma once

#include <optional>

#include "workunits/tones/filterbank/strong/course.h"
#include "workunits/tones/filterbank/strong/meter.h"

namespace chirpgrid::tones::filterbank {

struct Spot {
  RowBox box;
  bool is_on = false;
  double sigmas = 0;    // In the box.
  double contrast = 0;  // As Meter gives it.
};

// A stretch of a signal that is straight enough to be reported as one point.
struct Stretch {
  Course course;
  int first_row = 0;
  int end_row = 0;
  double power = 0;  // In a row in which it is on, on the scale of Noise::levels.
  // A line is measured before the noise is well known. These say against what.
  double bins = 0;
  double level = 0;
  double scatter = 0;
};

// What is reported of anything strong.
struct Finding {
  std::vector<Stretch> stretches;
  double width = 0;  // In bins, without what its drift adds.
  Excess excess;     // Of all the rows in which it is on.
  bool is_dc = false;
  bool is_broadband = false;
};

struct Track {
  std::vector<Spot> spots;  // One for each row, from the first that has any of it to the last.
  Finding finding;
};

// Minus the natural logarithm of the chance that noise gives as much.
double power_of(const Excess& excess, const Noise& noise);

// Nothing if the seed belongs to noise, to a tone that can be left to the search, or to a hump. A
// track must have `least_power`.
std::optional<Track> grow_track(const Meter& meter, const RowBox& rough_seed, double least_power);

}  // namespace chirpgrid::tones::filterbank
