// The size of a benchmark's recordings, and what follows from it for the tones that are planted.

#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/injection/campaign.h"
#include "tests/injection/draws.h"
#include "workunits/split/layout.h"

namespace chirpgrid {

// Tones of this many times the threshold are to be found.
inline constexpr double kPromisedStrength = 2;
// Among interference, that holds for this share of those that keep this far from it.
inline constexpr double kPromisedShareAmongInterference = 0.97;
inline constexpr double kClearanceHz = 50;

struct Trial {
  Trial(const Stream& stream, double max_drift_hz_per_s,
        double false_alarms = SearchSettings().false_alarms);

  [[nodiscard]] double rate_hz() const { return layout.stream.sample_rate_hz; }
  [[nodiscard]] double duration_s() const { return layout.stream.duration_s(); }
  [[nodiscard]] uint32_t longest_fft() const {
    return std::bit_floor(layout.unit.narrowband().fft_lengths());
  }
  [[nodiscard]] double bin_hz() const { return layout.band_rate_hz() / longest_fft(); }
  [[nodiscard]] double threshold(v1::Detection::Type type) const {
    return thresholds_in_use(layout.unit.narrowband()).at(type);
  }
  // A tone of this power over the noise in 1 Hz just reaches the threshold in the middle of a bin.
  [[nodiscard]] double threshold_cn0_hz() const {
    return threshold(v1::Detection::SPIKE) * bin_hz();
  }
  // A slower tone may rightly be flagged as steady: it sweeps under three bins in the longest FFT,
  // or is within what oscillators wander.
  [[nodiscard]] double least_drift_hz_per_s() const {
    return std::max(3 * bin_hz() * bin_hz(), 0.05);
  }
  // How far a row may lie from a track: two bins, and 12 steps of the search's drifts.
  [[nodiscard]] double tolerance_hz() const { return 2 * bin_hz(); }
  [[nodiscard]] double tolerance_hz_per_s() const { return 12 * drift_step_hz_per_s; }
  [[nodiscard]] bool is_row_of(const MadeUpTone& tone, const ExportedSignal& row) const;

  SearchSettings settings;
  StreamLayout layout;
  double drift_step_hz_per_s = 0;
};

struct Tally {
  int found = 0;
  int all = 0;

  void count(bool is_found) {
    found += is_found ? 1 : 0;
    ++all;
  }
  [[nodiscard]] bool reaches(double share) const { return all > 0 && found >= share * all; }
};

// Whether the two come within 10 Hz of each other.
bool tracks_meet(const MadeUpTone& a, const MadeUpTone& b, double duration_s);

// Up to `count` drifting tracks, without their power, that keep kClearanceHz from interference and
// do not meet. A third pass within twice that distance, if there is such a place. `clearance_hz`
// gives how near a track comes to interference.
std::vector<MadeUpTone> draw_clear_tracks(
    const Trial& trial, int count, const std::function<double(const MadeUpTone&)>& clearance_hz,
    Draws& draws);

// Takes the tone's unflagged row out of `rows`. Returns whether there was one.
bool take_unflagged_row(const Trial& trial, const MadeUpTone& tone, ExportedSignals& rows);

std::string describe_tone(const MadeUpTone& tone);
void print_rows_near(const MadeUpTone& tone, const ExportedSignals& rows, double within_hz);

}  // namespace chirpgrid
