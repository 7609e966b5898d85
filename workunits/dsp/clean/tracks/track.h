// One strong carrier, and its taking out of a band.

#pragma once

#include <random>
#include <vector>

#include "workunits/dsp/clean/tracks/envelope.h"
#include "workunits/dsp/clean/tracks/line_width.h"
#include "workunits/dsp/clean/tracks/modulation.h"

namespace chirpgrid::clean {

struct Track {
  int64_t length = 0;  // Of the spectra in which it was followed.
  std::vector<PathPoint> points;
  Path path;
  double power = 0;          // While it is on.
  SampleRange range;         // Where it may have an envelope.
  std::optional<Beat> beat;  // If it was found as a train of bursts.

  bool keeps_phase = false;  // From its first point to its last, so that it can have no drift.

  int fits = 0;
  double least_fitted_power = 0;
  SampleRanges edges;
  Envelope envelope;         // What has been taken out of the band.
  std::optional<Comb> comb;  // As it was before the first fit.

  [[nodiscard]] double first_seen() const { return points.front().time - length / 2.0; }
  [[nodiscard]] double last_seen() const { return points.back().time + length / 2.0; }
};

Track make_track(const Band& band, int64_t length, const LineWidth& line,
                 std::vector<PathPoint> points);

// One standard deviation. It has a floor, since a real carrier is never quite the fitted curve.
double drift_error_of(const Track& track, double time);

bool is_brief(const Band& band, const Track& track);

// Whether its model jumps then: at an edge, or between pieces that were too slow for the signal.
bool jumps_during(const Track& track, SampleRange range);

// Whether it was seen in short spectra, and only where the carrier jumps.
bool lies_at_edges(const Track& scrap, const Track& carrier);

// Whether its points mostly lie within a bin of its path.
bool keeps_to_its_path(const Track& track);

// The envelope's energy, over that which the points show.
double fitted_share(const Track& track);

bool is_fitted_to_the_noise(const Track& track, const NoiseMap& noise);

// Keeps its work space from one track to the next.
class TrackSubtractor {
 public:
  explicit TrackSubtractor(Band& band) : band_(band) {}

  // Puts the track's envelope back, fits a new one, and takes that out. Terms and edges with less
  // power are left out. The first fit keeps close to the path, since what else is near it may be
  // another signal that is yet to be found.
  void refit(Track& track, const NoiseMap& noise, double least_power);
  // Of the last track that was refitted. It still has its envelope.
  [[nodiscard]] const Baseband& baseband() const { return baseband_; }
  void put_back(const Track& track);
  void replace_lost_noise(const Track& track, const NoiseMap& noise, std::mt19937_64& random);

 private:
  [[nodiscard]] SampleRanges foreign_impulses(const Track& track) const;
  void add(const Track& track, const Envelope& envelope);
  void turn_to_baseband(const Track& track);
  void exchange(const Track& track, const Envelope& added, const Envelope& taken);

  Band& band_;
  std::vector<Sample> phasors_;
  std::vector<Sample> turned_;
  Baseband baseband_;
  NoiseMap between_bursts_;
};

}  // namespace chirpgrid::clean
