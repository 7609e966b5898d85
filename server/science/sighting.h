// What the pictures of a signal are drawn from. For their own use.

#pragma once

#include <complex>
#include <vector>

#include "chirpgrid/v1/result.pb.h"
#include "server/hit.h"
#include "server/science/pictures.h"
#include "workunits/search/prepared_unit.h"

namespace chirpgrid::server {

// A signal, and the unit and detection that give it its type.
struct Sighting {
  Signal signal;
  UnitFrame frame;
  v1::Detection detection;
  v1::Unit unit;  // Its samples' data is empty if they are gone.
  Plan plan;
  std::vector<std::complex<double>> samples;  // As stored, with no smoothing.

  [[nodiscard]] double rate_hz() const { return plan.band.sample_rate_hz; }
  // Of the recorded samples, counted as the signal's times are.
  [[nodiscard]] TimeSpan span() const {
    return {frame.start_s,
            frame.start_s + std::min(frame.duration_s, plan.sample_count / rate_hz())};
  }
  [[nodiscard]] double frequency_at(double time_s) const {
    return signal.frequency_hz + signal.drift_hz_per_s * (time_s - signal.time_s);
  }
};

struct SpectrumRequest {
  uint32_t first = 0;  // Sample.
  uint32_t length = 0;
  double center_hz = 0;  // At its middle. It comes out in bin length / 2.
  double drift_hz_per_s = 0;
  bool tapered = false;
};

// Powers from the lowest frequency up.
std::vector<double> spectrum_along(const Sighting& sighting, const SpectrumRequest& request);

// The mean of those powers that are noise, if each is a sum of this many. Never 0.
double noise_level(std::vector<double> powers, double summed);

Waterfall draw_waterfall(const Sighting& sighting);
SpectrumPair draw_spectra(const Sighting& sighting);
std::optional<Profile> draw_profile(const Sighting& sighting);

// The shortest FFT in which the signal still stands well clear of the noise.
uint32_t shortest_telling_length(const Sighting& sighting);

}  // namespace chirpgrid::server
