// How an observatory's motion shifts the frequencies that it receives.
//
// With its velocity v about the solar system's barycentre, the direction n of the source, and the
// depth U of the gravitational well that it stands in, a tone arrives higher by the factor
//
//   D = gamma (1 + v.n / c) / (1 - U / c^2)
//
// than it would at rest far from the Sun. This is astropy's "barycentric" correction, after Wright
// and Eastman (2014). Gamma and U together are worth 4.7 m/s.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "workunits/signals/catalogue.h"

namespace chirpgrid {

constexpr std::string_view frame_name(bool is_barycentric) {
  return is_barycentric ? "barycentric" : "topocentric";
}

// J2000.
struct SkyDirection {
  double right_ascension_hours = 0;
  double declination_degrees = 0;
};

// ERFA takes 0.1 ms for one moment, so it is asked only every few minutes of the observation, and
// parabolas run through its answers. For one thread at a time.
class ObservatoryMotion {
 public:
  explicit ObservatoryMotion(Observatory site) : site_(std::move(site)) {}

  // Of a tone that the observatory receives at that moment, with that frequency and drift.
  Barycentric to_barycentre(Time time, SkyDirection source, double frequency_hz,
                            double drift_hz_per_s);

 private:
  struct State {
    std::array<double, 3> velocity{};  // In units of c.
    double time_dilation = 1;          // gamma / (1 - U / c^2)
  };

  const State& state_at(int64_t knot);

  Observatory site_;
  std::map<int64_t, State> states_;
};

}  // namespace chirpgrid
