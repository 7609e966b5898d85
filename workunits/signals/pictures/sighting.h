// What the pictures of a signal are drawn from. For their own use.

#pragma once

#include <complex>
#include <vector>

#include "chirpgrid/v1/result.pb.h"
#include "server/store/signals/findings.h"
#include "workunits/seti/exact/prepared_unit.h"
#include "workunits/signals/hit.h"
#include "workunits/signals/pictures/pictures.h"

namespace chirpgrid::server {

// Where a track is at one time, which is counted as the signal's are.
struct Tangent {
  double time_s = 0;
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
};

// A signal, and the unit and detection that give it its type.
struct Sighting {
  Signal signal;
  UnitFrame frame;
  v1::Detection detection;
  v1::Unit unit;  // Without its samples' data.
  Plan plan;
  // With no smoothing, and with all that cleaning took out. Empty if they are gone.
  std::vector<std::complex<double>> samples;
  bool was_cleaned = false;  // The search saw other samples than these.

  // A signal that cleaning measured has no coordinates in the plan, but has these two.
  bool is_strong = false;
  double measured_s = 0;     // The time that its detection draws on.
  double half_width_hz = 0;  // How far its modulation reaches.

  std::vector<Tangent> track;  // At least one, in order of time. It goes on straight past its ends.

  [[nodiscard]] double rate_hz() const { return plan.band.sample_rate_hz; }
  [[nodiscard]] double lowest_hz() const {
    return plan.band.base_frequency_hz - rate_hz() / (2.0 * plan.band.edge_divisor);
  }
  // Of the recorded samples, counted as the signal's times are.
  [[nodiscard]] TimeSpan span() const {
    return {frame.start_s,
            frame.start_s + std::min(frame.duration_s, plan.sample_count / rate_hz())};
  }
  // The part of that in which the track lies in the unit's band.
  [[nodiscard]] TimeSpan span_in_band() const;
  [[nodiscard]] Tangent track_at(double time_s) const;
  [[nodiscard]] double frequency_at(double time_s) const { return track_at(time_s).frequency_hz; }
  // The first sample of the spectrum of that length whose middle is nearest to that time.
  [[nodiscard]] uint32_t spectrum_around(double time_s, uint32_t length) const;
  [[nodiscard]] double middle_s(uint32_t first, uint32_t length) const {
    return frame.start_s + (first + length / 2.0) / rate_hz();
  }
};

// Sets the detection and the track, given the signal, the frame and the plan.
void follow_detection(const store::Findings& findings, uint32_t index, Sighting& sighting);

struct SpectrumRequest {
  uint32_t first = 0;  // Sample.
  uint32_t length = 0;
  double center_hz = 0;  // At its middle. It comes out in bin length / 2.
  double drift_hz_per_s = 0;
  bool tapered = false;  // Where there are strong signals it always is, to keep their skirts low.
};

// Powers from the lowest frequency up.
std::vector<double> spectrum_along(const Sighting& sighting, const SpectrumRequest& request);
// With the track in the middle bin, and its drift taken out.
std::vector<double> spectrum_on_track(const Sighting& sighting, uint32_t first, uint32_t length,
                                      bool tapered = false);

// The mean of those powers that are noise, if each is a sum of this many. Never 0.
double noise_level(std::vector<double> powers, double summed);

// The shortest FFT in which the signal still stands well clear of the noise.
uint32_t shortest_telling_length(const Sighting& sighting);
uint32_t length_for_bursts(const Sighting& sighting);

// Keeps the highest point of each run, so that a few hundred remain and no peak is lost.
std::vector<PlotPoint> thinned(const std::vector<PlotPoint>& points);

Waterfall draw_waterfall(const Sighting& sighting);
SpectrumPair draw_spectra(const Sighting& sighting);
std::optional<Profile> draw_profile(const Sighting& sighting);

}  // namespace chirpgrid::server
