#include "tests/gpu/odd_units.h"

#include <random>

#include "workunits/seti/plan/limits.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

class OddUnitMaker {
 public:
  explicit OddUnitMaker(uint64_t seed) : seed_(seed), random_(seed) {}

  PreparedUnit make(bool strongest_rule) {
    v1::Unit unit = make_up_unit({.seed = seed_, .sample_count = one_of({4096U, 8192U, 16384U})});
    v1::NarrowbandSearch& search = *unit.mutable_narrowband();
    choose_pairs(unit.samples().count(), search);
    choose_thresholds(search);
    if (strongest_rule) {
      search.set_version(kStrongestSearchVersion);
      search.mutable_strongest()->set_cells_across_band(one_of({2U, 64U, 4096U}));
      search.set_max_signals(one_of({2U, 30U, 300U}));
    }
    PreparedUnit prepared = prepare_unit(unit);
    spoil(prepared);
    return prepared;
  }

 private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  void choose_pairs(uint32_t samples, v1::NarrowbandSearch& search) {
    const uint32_t autocorrelated = 8U << (random_() % 10);
    search.set_autocorrelation_fft_length(autocorrelated);
    search.set_fft_lengths(((random_() | random_()) % (2 * samples) & ~7U) | autocorrelated);
    search.set_angle_range_degrees(one_of({0.0, 0.06, 0.11, 0.23, 0.438, 1.3}));
    search.set_min_slew_degrees_per_s(one_of({0.0021, 0.0001}));
    search.set_max_slew_degrees_per_s(one_of({0.0105, 1.0}));
    search.set_chunk_overlap_beams(one_of({0.0, 0.5, 0.8}));
    search.mutable_pulses()->set_min_chunk_length(one_of({9U, 16U}));
    search.mutable_pulses()->set_max_fft_length(samples);
    search.mutable_gaussians()->set_series_length(8U << (random_() % 6));
    search.mutable_gaussians()->set_edge_sigmas(one_of({1.0, 1.7}));

    search.set_chirp_resolution_bins(one_of({3.0, 10.0}));
    search.clear_chirp_ranges();
    v1::ChirpRange& range = *search.add_chirp_ranges();
    range.set_limit_hz_per_s(0.0005 * search.chirp_resolution_bins());
    range.set_fft_lengths(search.fft_lengths());
  }

  void choose_thresholds(v1::NarrowbandSearch& search) {
    search.set_max_signals(one_of({5U, 3000U, 3000U, 3000U}));
    search.mutable_spikes()->set_threshold(one_of({6.5, 9.0, 24.0}));
    search.mutable_spikes()->set_per_spectrum(one_of({1U, 3U}));
    search.mutable_autocorrelations()->set_threshold(one_of({2.5, 5.0, 17.8}));
    search.mutable_autocorrelations()->set_per_spectrum(one_of({1U, 2U}));
    search.mutable_triplets()->set_threshold(one_of({4.0, 5.0, 9.5}));
    search.mutable_pulses()->set_threshold(one_of({6.0, 9.0, 20.5, 70.0}));
    search.mutable_pulses()->set_best_score_threshold(one_of({0.0, 0.5, 1.1}));
    v1::GaussianSettings& gaussians = *search.mutable_gaussians();
    gaussians.set_power_threshold(one_of({0.0, 3.0}));
    gaussians.set_peak_power_threshold(one_of({0.3, 1.0, 3.2}));
    gaussians.set_chi_square_threshold(one_of({1.0, 1.42, 50.0}));
    gaussians.set_null_chi_square_threshold(one_of({0.0, 1.2, 2.25}));
  }

  // Adds a carrier or bursts, or takes a stretch away. Smoothing would blunt these.
  void spoil(PreparedUnit& unit) {
    const double strength = one_of({0.3, 3.0, 1000.0}) * std::sqrt(unit.plan.mean_sample_power);
    const double radians_a_sample = one_of({0.0, M_PI / 4, 1.234});
    const size_t count = unit.samples.size();
    for (size_t n = 0; n < count; ++n) {
      const auto tone = std::polar(strength, radians_a_sample * static_cast<double>(n));
      if (seed_ % 5 == 1 || (seed_ % 5 == 2 && n % 296 < 16)) unit.samples[n] += tone;
      if (seed_ % 5 == 3 && n >= count / 4 && n < count / 4 * 3) unit.samples[n] = 0;
    }
  }

  uint64_t seed_;
  std::mt19937_64 random_;
};

}  // namespace

PreparedUnit make_odd_unit(uint64_t seed, bool strongest_rule) {
  return OddUnitMaker(seed).make(strongest_rule);
}

}  // namespace chirpgrid
