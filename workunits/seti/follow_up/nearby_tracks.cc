#include "workunits/seti/follow_up/nearby_tracks.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/seti/follow_up/follow_up.h"
#include "workunits/seti/plan/beam.h"

namespace chirpgrid {
namespace {

constexpr uint32_t kRunsInSpectrum = 16;
constexpr uint32_t kTurnedAtOnce = 2048;  // They stay in the first cache.
// In fine steps. Noise can give the lead to a pair that is not the nearest.
constexpr int kDriftReach = 5;

std::complex<float> phasor_of_turns(double turns) {
  return std::polar(1.0F, static_cast<float>(2 * std::numbers::pi * (turns - std::round(turns))));
}

template <class Real>
void append_run_sums(const std::vector<std::complex<Real>>& values, uint32_t run,
                     std::vector<std::complex<float>>& sums) {
  for (auto first = values.begin(); first != values.end(); first += run)
    sums.emplace_back(std::reduce(first, first + run));
}

}  // namespace

UnitTrack track_of(const BandPlan& band, const v1::SetiRecord& record) {
  return {record.start_frequency_hz() - band.base_frequency_hz, record.chirp_rate_hz_per_s()};
}

std::vector<UnitTrack> tracks_near(const PreparedUnit& unit, uint32_t fft_length, UnitTrack track,
                                   double time_s) {
  const v1::FollowUp& settings = unit.settings.narrowband().follow_up();
  const double step_hz_per_s =
      Beam(unit.settings).chirp_step_hz_per_s(fft_length) / settings.drifts_a_step();
  const double step_hz = unit.plan.band.sample_rate_hz / fft_length / kTracksInBin;
  std::vector<UnitTrack> tracks;
  const double most_steps = std::floor(settings.max_drift_hz_per_s() / step_hz_per_s);
  const auto nearest_steps = static_cast<int64_t>(
      std::clamp(std::round(track.drift_hz_per_s / step_hz_per_s), -most_steps, most_steps));
  for (int64_t steps = nearest_steps - kDriftReach; steps <= nearest_steps + kDriftReach; ++steps) {
    if (std::abs(static_cast<double>(steps)) > most_steps) continue;
    const double drift_hz_per_s = static_cast<double>(steps) * step_hz_per_s;
    const double nearest = std::round((track.hz_at(time_s) - drift_hz_per_s * time_s) / step_hz);
    for (const int beside : {-1, 0, 1})
      tracks.push_back({(nearest + beside) * step_hz, drift_hz_per_s});
  }
  return tracks;
}

TrackBand::TrackBand(const PreparedUnit& unit, UnitTrack track, uint32_t first_sample,
                     uint32_t samples, uint32_t run_samples)
    : rate_hz_(unit.plan.band.sample_rate_hz),
      track_(track),
      first_sample_(first_sample),
      run_samples_(run_samples) {
  sums_.reserve(samples / run_samples);
  std::vector<std::complex<double>> turned(std::clamp(kTurnedAtOnce, run_samples, samples));
  for (uint32_t done = 0; done < samples; done += turned.size()) {
    dechirp(unit.samples, first_sample + done, track.phase(unit.plan.band), turned);
    append_run_sums(turned, run_samples, sums_);
  }
}

TrackBand TrackBand::for_length(uint32_t fft_length) const {
  TrackBand band;
  band.rate_hz_ = rate_hz_;
  band.track_ = track_;
  band.first_sample_ = first_sample_;
  band.run_samples_ = std::max(fft_length / kRunsInSpectrum, run_samples_);
  band.sums_.reserve(sums_.size() * run_samples_ / band.run_samples_);
  append_run_sums(sums_, band.run_samples_ / run_samples_, band.sums_);
  return band;
}

std::vector<double> TrackBand::powers(UnitTrack track, uint32_t fft_length,
                                      std::span<const uint32_t> spectra) const {
  const uint32_t runs = fft_length / run_samples_;
  const double spectrum_s = fft_length / rate_hz_;
  const UnitTrack apart{track.start_hz - track_.start_hz,
                        track.drift_hz_per_s - track_.drift_hz_per_s};
  std::vector<std::complex<float>> bends(runs);
  for (uint32_t run = 0; run < runs; ++run) {
    const double from_middle_s = ((run + 0.5) / runs - 0.5) * spectrum_s;
    bends[run] = phasor_of_turns(apart.drift_hz_per_s * from_middle_s * from_middle_s / 2);
  }
  std::vector<double> powers;
  powers.reserve(spectra.size());
  for (const uint32_t spectrum : spectra) {
    const std::complex<float> turn =
        phasor_of_turns(apart.hz_at((spectrum + 0.5) * spectrum_s) * spectrum_s / runs);
    const auto own =
        std::span(sums_).subspan((spectrum * fft_length - first_sample_) / run_samples_);
    std::complex<float> sum;
    for (uint32_t run = runs; run-- > 0;) sum = sum * turn + own[run] * bends[run];
    powers.push_back(std::norm(sum));
  }
  return powers;
}

}  // namespace chirpgrid
