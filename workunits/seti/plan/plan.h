// The one description of a unit's work, which engines, checker and credit all read.
//
// A signal that drifts in frequency is smeared over many bins unless the drift is first taken out.
// So the search tries a list of pairs, each a chirp rate and an FFT length. For one pair, it
// de-chirps the samples at that rate and cuts them into spectra of that length:
//
//               bin ->
//   spectrum  . . . . o . .    One row is searched for spikes and autocorrelations.
//      |      . . . . o . .    One column, a bin's series, is searched for Gaussians.
//      v      . . . . o . .    Chunks of a column are searched for triplets and pulses.

#pragma once

#include <cstdint>
#include <vector>

#include "workunits/host_device.h"
#include "workunits/seti/plan/cells.h"
#include "workunits/seti/plan/reporting_rule.h"

namespace chirpgrid {

namespace v1 {
class Unit;
}

// How one bin's series of powers is cut for the triplet and pulse searches.
struct Chunks {
  uint32_t length = 0;  // In spectra.
  uint32_t stride = 0;
  uint32_t count = 0;
  uint32_t last_start = 0;

  [[nodiscard]] CHIRPGRID_HOST_DEVICE uint32_t start(uint32_t chunk) const {
    return chunk + 1 == count ? last_start : chunk * stride;
  }
};

// What all pairs of one FFT length have in common.
struct LengthPlan {
  uint32_t fft_length = 0;
  uint32_t spectra = 0;
  bool spikes = false;
  bool autocorrelations = false;
  bool gaussians = false;
  bool triplets = false;
  bool pulses = false;  // On some pairs: see Pair::pulses.
  Chunks chunks;
  double operations = 0;  // For one pair, without its pulse search.
  double pulse_operations = 0;

  [[nodiscard]] bool searches_series() const { return gaussians || triplets || pulses; }
};

struct Pair {
  int32_t chirp_steps = 0;  // The rate, in units of Plan::chirp_step_hz_per_s.
  uint8_t length_index = 0;
  bool pulses = false;
};

// The pairs first...end - 1.
struct PairRange {
  uint32_t first = 0;
  uint32_t end = 0;

  [[nodiscard]] uint32_t size() const { return end - first; }
};

struct PeakPlan {
  double threshold = 0;
  uint32_t per_spectrum = 0;
};

struct GaussianPlan {
  uint32_t series_length = 0;
  double sigma = 0;
  uint32_t half_width = 0;
  uint32_t first_position = 0;  // At least half_width.
  uint32_t end_position = 0;
  std::vector<double> weights;  // The beam's shape, by distance from its centre.
  double weight_sum = 0;        // Over the distances -half_width...half_width.
  double power_threshold = 0;
  double peak_power_threshold = 0;
  double chi_square_threshold = 0;
  double null_chi_square_threshold = 0;
  double threshold_evidence = 0;  // A fit's score is its gaussian_evidence less this.
};

struct PulsePlan {
  double threshold = 0;
  double best_score_threshold = 0;
  uint32_t max_profile_length = 0;
};

struct BandPlan {
  double sample_rate_hz = 0;
  double base_frequency_hz = 0;
  double center_frequency_hz = 0;
  uint32_t edge_divisor = 0;
};

struct Plan {
  uint32_t sample_count = 0;
  BandPlan band;
  double chirp_step_hz_per_s = 0;
  ReportingRule rule;
  uint32_t max_signals = 0;  // In all; under the strongest rule, in each row of cells.
  CellGrid cells;
  double mean_sample_power = 0;  // What smoothing leaves of any input but silence.

  PeakPlan spikes;
  PeakPlan autocorrelations;
  GaussianPlan gaussians;
  double triplet_threshold = 0;
  PulsePlan pulses;

  std::vector<LengthPlan> lengths;  // Rising.
  std::vector<Pair> pairs;          // In the order of reporting. Never empty.
  // Slices are the grain of progress, pause and checkpoint. The first holds the pairs of chirp
  // rate 0; each later one is about a second's work for a CPU core.
  std::vector<uint32_t> slice_ends;

  [[nodiscard]] uint32_t pair_count() const { return static_cast<uint32_t>(pairs.size()); }
  [[nodiscard]] const LengthPlan& length_of(uint32_t pair) const {
    return lengths[pairs[pair].length_index];
  }
  [[nodiscard]] double chirp_rate_hz_per_s(uint32_t pair) const {
    return pairs[pair].chirp_steps * chirp_step_hz_per_s;
  }
  // A series whose mean is no more than this holds only float64's rounding, and counts as silent.
  [[nodiscard]] double silent_power(uint32_t pair) const {
    return 1e-14 * mean_sample_power * length_of(pair).fft_length;
  }
  // De-chirping turns sample n by this times n^2, in turns.
  [[nodiscard]] double chirp_turns_per_sample_squared(uint32_t pair) const;
  // The same modulo 1, in units of 2^-64.
  [[nodiscard]] uint64_t chirp_fixed_point(uint32_t pair) const;

  [[nodiscard]] bool overflows_with(uint32_t detections) const {
    return !rule.uses_cells && detections == max_signals;
  }
  [[nodiscard]] uint32_t most_detections() const;
  // A nomination whose `low` is over this surely is a detection, under the strongest rule.
  [[nodiscard]] double sure_score(Nomination::Type type) const;
  [[nodiscard]] Spot spot_of(Nomination::Type type, uint32_t pair, uint32_t bin,
                             uint32_t position) const;
  [[nodiscard]] uint32_t cell_of(const Nomination& n) const {
    return cells.cell(n.type, spot_of(n.type, n.pair, n.bin, n.position));
  }

  [[nodiscard]] double operations(uint32_t pair) const {
    return length_of(pair).operations + (pairs[pair].pulses ? length_of(pair).pulse_operations : 0);
  }
  [[nodiscard]] double operations(PairRange range) const;
  [[nodiscard]] double total_operations() const { return operations(PairRange{0, pair_count()}); }
};

// Takes a few milliseconds, and does not need the samples' data. Throws InputError for settings
// that make no sense or are past the limits in limits.h, before it takes memory for them.
Plan make_plan(const v1::Unit& unit);

}  // namespace chirpgrid
