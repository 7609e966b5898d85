// The search of one unit: which planes are made of its rows, and which paths are summed in each.
//
// For voltages, a plane holds the power of each row de-chirped at one rate, at every half bin, with
// the polarisations added. The rates are so far apart that paths of many sweeps share a plane:
//
//   chirp   ... |    -2    |     0    |     2    | ...      one fan each, 32 fans to a trial
//   sweep   ... |||||||||||||||||||||||||||||||||| ...      a bin apart over the whole unit
//
// For a filterbank, a plane holds each row weighted to match one smear (smear.h), and serves the
// rising and the falling paths that smear about so much. Wider smears take coarser steps in
// frequency and in drift, so fast drifts cost little.
//
// A stripe is a run of points. Any stripe of any trial can be searched alone.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chirpgrid/v1/tones.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/tones/plan/noise_sum.h"
#include "workunits/tones/plan/paths.h"
#include "workunits/tones/plan/smear.h"

namespace chirpgrid::tones {

inline constexpr const char* kAnalysisName = "tones";
inline constexpr uint32_t kMostSampleBytes = 32U << 20;
inline constexpr uint32_t kMostVoltageRows = 64;
inline constexpr uint32_t kMostVoltageBins = 1U << 20;
inline constexpr uint32_t kMostPowerRows = 1024;
inline constexpr uint32_t kMostPowerBins = 1U << 22;
inline constexpr double kLeastThreshold = 10;
inline constexpr size_t kMostPaths = 1U << 15;  // In a result, which keeps the strongest.

struct Trial {
  int32_t first_fan = 0;
  int32_t fans = 0;
  int32_t first_stripe = 0;  // Among those of all trials.
  int32_t stripes = 0;
  int32_t points = 0;
  Shear shear{};
  int32_t chirp_bins = 0;  // Of voltages: the middle of its fans'.
  int32_t filter = 0;      // Of a filterbank: an index into Plan::filters.
  double point_bins = 0.5;
  double first_point_bin = 0;
  NoiseSum noise{};
  // Wide paths are few, and so get as many false alarms at a threshold that is lower by this.
  double relief = 0;
  double threshold = 0;  // These two are sums.
  float least_nominated = 0;
  double operations = 0;
};

struct TrialRange {
  uint32_t first = 0;
  uint32_t end = 0;
};

class Plan {
 public:
  // It needs no samples' data. Throws InputError for settings past the limits.
  explicit Plan(const v1::Unit& unit);

  [[nodiscard]] const v1::ToneSearch& search() const { return search_; }
  [[nodiscard]] double lowest_hz() const { return lowest_hz_; }  // The centre of bin 0.
  [[nodiscard]] bool of_voltages() const { return search_.has_voltages(); }
  [[nodiscard]] int32_t rows() const { return static_cast<int32_t>(search_.rows()); }
  [[nodiscard]] int32_t bins() const { return static_cast<int32_t>(search_.bins()); }
  [[nodiscard]] int32_t polarisations() const {
    return of_voltages() ? static_cast<int32_t>(search_.voltages().polarisations()) : 1;
  }
  [[nodiscard]] size_t sample_bytes() const {
    return size_t{search_.rows()} * bins() * polarisations() * (of_voltages() ? 2 : 1);
  }

  // How much of a row was recorded, in one polarisation.
  [[nodiscard]] double recorded_share(int32_t row, int32_t polarisation) const;
  [[nodiscard]] double recorded_rows(int32_t polarisation) const;
  // The rows that hold noise in some polarisation.
  [[nodiscard]] std::vector<int32_t> live_rows() const;

  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  [[nodiscard]] const std::vector<Fan>& fans() const { return fans_; }
  [[nodiscard]] const std::vector<SmearFilter>& filters() const { return filters_; }
  [[nodiscard]] const Trial& trial_of(uint32_t fan) const { return trials_[fans_[fan].trial]; }
  [[nodiscard]] std::span<const Fan> fans_of(const Trial& trial) const {
    return std::span(fans_).subspan(trial.first_fan, trial.fans);
  }
  [[nodiscard]] int32_t stripe_points() const { return of_voltages() ? 8 * kTilePoints : 2048; }
  // Of the trials before this one, which may be the end.
  [[nodiscard]] int32_t stripes_before(uint32_t trial) const;

  // An engine's sums are within this share of the exact ones. Tiles cause nearly all of it.
  [[nodiscard]] double margin() const { return of_voltages() ? 0.015 : 0.001; }
  [[nodiscard]] double operations(TrialRange range) const;
  [[nodiscard]] double operations() const {
    return operations({0, static_cast<uint32_t>(trials_.size())});
  }
  // Noise passes as often as on this many independent paths of the narrowest kind.
  [[nodiscard]] double independent_paths() const;
  // It is under the settings' if a path that fast would sweep more than all the bins.
  [[nodiscard]] double max_drift_hz_per_s() const;

 private:
  void add_voltage_trials();
  void add_power_trials();
  void add_power_trial(std::span<const Fan> fans);
  void add_trial(Trial trial, std::span<const Fan> fans);
  [[nodiscard]] double most_sweep_bins() const;

  v1::ToneSearch search_;
  double lowest_hz_;
  std::vector<Trial> trials_;
  std::vector<Fan> fans_;
  std::vector<SmearFilter> filters_;
};

}  // namespace chirpgrid::tones
