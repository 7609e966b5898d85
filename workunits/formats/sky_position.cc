#include "workunits/formats/sky_position.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid {

bool has_start_date(const v1::Unit& unit) {
  constexpr double kJulianDateOf1900 = 2415020.5;
  return unit.start_julian_date() >= kJulianDateOf1900;
}

v1::Pointing pointing_at(const v1::Unit& unit, double time_s) {
  const double date = unit.start_julian_date() + time_s / 86400;
  v1::Pointing pointing;
  pointing.set_julian_date(date);
  if (unit.pointings().empty()) return pointing;

  const int last = unit.pointings_size() - 1;
  int later = std::min(1, last);
  while (later < last && unit.pointings(later).julian_date() < date) ++later;
  const v1::Pointing& from = unit.pointings(std::max(later - 1, 0));
  const v1::Pointing& to = unit.pointings(later);
  const double span_days = to.julian_date() - from.julian_date();
  const double share = span_days != 0 ? (date - from.julian_date()) / span_days : 0;

  // The short way round the sky.
  const double step_hours =
      std::remainder(to.right_ascension_hours() - from.right_ascension_hours(), 24);
  const double hours = from.right_ascension_hours() + share * step_hours;
  pointing.set_right_ascension_hours(hours - 24 * std::floor(hours / 24));
  pointing.set_declination_degrees(
      std::lerp(from.declination_degrees(), to.declination_degrees(), share));
  return pointing;
}

}  // namespace chirpgrid
