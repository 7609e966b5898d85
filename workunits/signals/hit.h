// A detection in physical terms, so that those of different units can be compared.

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "workunits/signals/ids.h"
#include "workunits/signals/signal.h"

namespace chirpgrid {

// What a hit is to its signal. The numbers are stored.
enum class Role : uint8_t {
  kTrack = 0,       // It shows where the signal is.
  kDiffuse = 1,     // One of many that a broad or modulated signal gives side by side.
  kSideEffect = 2,  // A skirt, or what the signal made another search report.
};

struct TimeSpan {
  double first_s = 0;
  double last_s = 0;

  [[nodiscard]] double length_s() const { return last_s - first_s; }  // Negative for a gap.
  [[nodiscard]] double middle_s() const { return (first_s + last_s) / 2; }
  [[nodiscard]] TimeSpan shared_with(TimeSpan other) const {
    return {std::max(first_s, other.first_s), std::min(last_s, other.last_s)};
  }
};

// Where a unit lies in its recording. The defaults suit a unit that has none.
struct UnitFrame {
  UnitId unit{};
  double start_s = 0;
  double duration_s = std::numeric_limits<double>::infinity();  // Without padding.
  double low_hz = -std::numeric_limits<double>::infinity();     // Where detections count.
  double high_hz = std::numeric_limits<double>::infinity();
  double searched_units = 1;
};

struct Hit {
  UnitId unit{};
  uint32_t index = 0;  // Among the unit's detections.
  v1::Detection::Type type = v1::Detection::SPIKE;
  Role role = Role::kTrack;
  double time_s = 0;
  double frequency_hz = 0;  // At time_s.
  double drift_hz_per_s = 0;
  double drift_error_hz_per_s = 0;  // One standard deviation.
  uint32_t fft_length = 0;
  double spectrum_s = 0;
  double span_s = 0;    // The time that it draws on, around time_s.
  double period_s = 0;  // For an autocorrelation, the delay.
  double power = 0;     // As reported.
  // These three are powers in one bin of one spectrum, over the band's mean power. The strength of
  // a pulse or a Gaussian is its height above the background.
  double strength = 0;
  double threshold = 0;
  double background = 1;
  double summed = 1;              // How many spectra have that strength.
  double noise_chance = 1;        // As in Signal.
  double cn0_hz = 0;              // Its power while it is on, over the noise in 1 Hz.
  double frequency_error_hz = 0;  // One standard deviation.
  double half_width_hz = 0;       // How far a strong signal's modulation reaches either way.
  bool broadband = false;         // These two are as in Signal.
  bool dc = false;
  std::optional<int> polarisation{};  // Where it is strongest, if its unit has several.

  [[nodiscard]] double bin_hz() const { return 1 / spectrum_s; }
  [[nodiscard]] TimeSpan span() const { return {time_s - span_s / 2, time_s + span_s / 2}; }
  [[nodiscard]] double frequency_at(double when_s) const {
    return frequency_hz + drift_hz_per_s * (when_s - time_s);
  }
  // What it tells is of the part of its span that was recorded, which ends then.
  void leave_out_after(double end_s) {
    const double over_s = span().last_s - end_s;
    if (over_s <= 0 || over_s >= span_s) return;
    frequency_hz = frequency_at(time_s - over_s / 2);
    time_s -= over_s / 2;
    span_s -= over_s;
  }
  // Cleaning measured it and took it out, so it has no skirts in the search.
  [[nodiscard]] bool is_strong() const { return half_width_hz > 0; }
  [[nodiscard]] bool is_spike() const { return type == v1::Detection::SPIKE; }
  // The tone search summed it along a path. Its power is then that of the whole sum.
  [[nodiscard]] bool is_path_sum() const { return is_spike() && summed > 1 && !is_strong(); }

  // About minus the logarithm of the chance that noise gives this in one trial. It ranks hits of
  // different types.
  [[nodiscard]] double evidence() const {
    return is_spike() ? power : summed * (strength - std::log1p(strength));
  }
};

// Hits of one signal. Those that one unit has of it are called a piece of the signal.
using Hits = std::vector<Hit>;

struct Summary {
  Signal signal;
  Hit defining_hit;  // It gives the signal its type.
};

// A total order, so that nothing depends on the order in which hits arrive.
inline bool more_evident(const Hit& a, const Hit& b) {
  if (a.evidence() != b.evidence()) return a.evidence() > b.evidence();
  return a.unit != b.unit ? a.unit < b.unit : a.index < b.index;
}

}  // namespace chirpgrid
