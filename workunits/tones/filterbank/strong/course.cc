#include "workunits/tones/filterbank/strong/course.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid::tones::filterbank {

Course fit_course(std::span<const Sighting> sightings) {
  Course course;
  double weight = 0;
  for (const Sighting& one : sightings) {
    const double own = 1 / (one.error * one.error);
    weight += own;
    course.row += (one.row - course.row) * own / weight;
    course.bin += (one.bin - course.bin) * own / weight;
  }
  course.bin_error = 1 / std::sqrt(weight);
  if (sightings.size() == 1) return course;
  double spread = 0;
  double cross = 0;
  double squares = 0;
  for (const Sighting& one : sightings) {
    const double x = (one.row - course.row) / one.error;
    const double y = (one.bin - course.bin) / one.error;
    spread += x * x;
    cross += x * y;
    squares += y * y;
  }
  course.slope = cross / spread;
  const double freedom = std::max(static_cast<double>(sightings.size()) - 2, 1.0);
  const double scatter = std::sqrt(std::max((squares - course.slope * cross) / freedom, 1.0));
  course.bin_error *= scatter;
  course.slope_error = scatter / std::sqrt(spread);
  return course;
}

Course fit_course_robustly(std::vector<Sighting> sightings) {
  constexpr double kWorstSigmas = 3.5;
  constexpr int kMostRounds = 4;
  Course course = fit_course(sightings);
  const size_t least = std::max<size_t>(sightings.size() * 3 / 4, 3);
  for (int round = 0; round < kMostRounds && sightings.size() > least; ++round) {
    const auto miss = [&](const Sighting& one) {
      return std::abs(one.bin - course.at(one.row)) / one.error;
    };
    std::ranges::sort(sightings, {}, miss);
    const double most = std::max(kWorstSigmas, 0.7 * miss(sightings.back()));
    while (sightings.size() > least && miss(sightings.back()) > most) sightings.pop_back();
    course = fit_course(sightings);
  }
  return course;
}

}  // namespace chirpgrid::tones::filterbank
