#include "workunits/signals/frames/doppler.h"

#include <erfa.h>
#include <erfam.h>

#include <cmath>

#include "common/assert.h"

namespace chirpgrid {
namespace {

// The Earth turns by 0.013 radians in this time. A parabola is then right to 0.1 mm/s, and its
// slope to 3 parts in 100,000.
constexpr double kKnotS = 180;

// The Earth's GM / (c^2 R), and Jupiter's at its mean distance.
constexpr double kPlanetsPotential = 6.96e-10 + 2e-12;

}  // namespace

const ObservatoryMotion::State& ObservatoryMotion::state_at(int64_t knot) {
  const auto [place, is_new] = states_.try_emplace(knot);
  if (!is_new) return place->second;
  constexpr double kUnixEpochJd = 2440587.5;
  // UT1 is taken as UTC, which costs up to 0.03 m/s. The pole's wander and the air cost less.
  eraASTROM astrometry{};
  double equation_of_origins = 0;
  const int status =
      eraApco13(kUnixEpochJd, static_cast<double>(knot) * kKnotS / ERFA_DAYSEC, 0,
                site_.longitude_degrees * ERFA_DD2R, site_.latitude_degrees * ERFA_DD2R,
                site_.height_m, 0, 0, 0, 0, 0, 0, &astrometry, &equation_of_origins);
  CHIRPGRID_ASSERT(status >= 0);  // 1 only says that the year's leap seconds are not known yet.
  const double potential = ERFA_SRS / 2 / astrometry.em + kPlanetsPotential;
  return place->second = {std::to_array(astrometry.v), 1 / astrometry.bm1 / (1 - potential)};
}

Barycentric ObservatoryMotion::to_barycentre(Time time, SkyDirection source, double frequency_hz,
                                             double drift_hz_per_s) {
  std::array<double, 3> direction{};
  eraS2c(15 * source.right_ascension_hours * ERFA_DD2R, source.declination_degrees * ERFA_DD2R,
         direction.data());
  // The factor less 1, which keeps its digits in a difference.
  const auto shift_at = [&](int64_t knot) {
    State state = state_at(knot);
    return state.time_dilation * eraPdp(state.velocity.data(), direction.data()) +
           (state.time_dilation - 1);
  };
  const double knots = time.time_since_epoch().count() / kKnotS;
  const int64_t nearest = std::llround(knots);
  const double x = knots - static_cast<double>(nearest);
  const double before = shift_at(nearest - 1);
  const double middle = shift_at(nearest);
  const double after = shift_at(nearest + 1);
  const double slope = (after - before) / 2;
  const double bend = after + before - 2 * middle;
  const double factor = 1 + middle + x * (slope + x * bend / 2);
  const double earth_drift_hz_per_s = frequency_hz / factor * (slope + x * bend) / kKnotS;
  return {frequency_hz / factor, (drift_hz_per_s - earth_drift_hz_per_s) / factor,
          earth_drift_hz_per_s};
}

}  // namespace chirpgrid
