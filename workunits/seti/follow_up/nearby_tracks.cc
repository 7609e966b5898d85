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
constexpr uint32_t kTurnedAtOnce = 8192;  // They stay in the second cache.
constexpr uint32_t kLeastSummedRun = 8;
// Each step of a spectrum's sum waits for the last, so several take turns.
constexpr size_t kSpectraAtOnce = 4;
// In fine steps. Noise can give the lead to a pair that is not the nearest.
constexpr int kDriftReach = 5;

std::complex<double> phasor_of_turns(double turns) {
  return std::polar(1.0, 2 * std::numbers::pi * (turns - std::round(turns)));
}

// Leaves the sum of each two neighbours in the first half, and returns that.
std::span<std::complex<float>> add_neighbours(std::span<std::complex<float>> values) {
  auto* parts = reinterpret_cast<float*>(values.data());
  for (size_t i = 0; i + 4 <= values.size(); i += 4) {
    std::array<float, 8> in;  // All are read before any is written, so they make vectors.
    std::copy_n(parts + 2 * i, in.size(), in.begin());
    std::ranges::copy(std::array{in[0] + in[2], in[1] + in[3], in[4] + in[6], in[5] + in[7]},
                      parts + i);
  }
  return values.first(values.size() / 2);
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
  const ChirpPhase phase = track.phase(unit.plan.band);
  const uint32_t piece =
      std::min(std::max(kTurnedAtOnce, run_samples << (sums_.size() + 1)), samples);
  const bool runs_are_short = run_samples < kLeastSummedRun;
  std::vector<std::complex<double>> turned(runs_are_short ? piece : 0);
  std::vector<std::complex<float>> buffer(runs_are_short ? piece : piece / run_samples);
  for (size_t level = 0; level < sums_.size(); ++level)
    sums_[level].reserve(samples / run_samples >> level);
  for (uint32_t done = 0; done < samples; done += piece) {
    std::span<std::complex<float>> runs = buffer;
    if (runs_are_short) {
      dechirp(unit.samples, first_sample + done, phase, turned);
      SampleView(turned).read(0, runs);
      while (runs.size() > piece / run_samples) runs = add_neighbours(runs);
    } else {
      dechirped_sums(unit.samples, first_sample + done, phase, run_samples, runs);
    }
    for (std::vector<std::complex<float>>& sums : sums_) {
      sums.insert(sums.end(), runs.begin(), runs.end());
      runs = add_neighbours(runs);
    }
  }
}

std::vector<double> TrackBand::powers(UnitTrack track, uint32_t fft_length,
                                      std::span<const uint32_t> spectra) const {
  size_t level = 0;
  while (level + 1 < sums_.size() && (run_samples_ << level) < fft_length / kRunsInSpectrum)
    ++level;
  const uint32_t run_samples = run_samples_ << level;
  const uint32_t runs = fft_length / run_samples;
  const double spectrum_s = fft_length / rate_hz_;
  const UnitTrack apart{track.start_hz - track_.start_hz,
                        track.drift_hz_per_s - track_.drift_hz_per_s};
  std::vector<std::complex<float>> bends(runs);
  for (uint32_t run = 0; run < runs; ++run) {
    const double from_middle_s = ((run + 0.5) / runs - 0.5) * spectrum_s;
    bends[run] = phasor_of_turns(apart.drift_hz_per_s * from_middle_s * from_middle_s / 2);
  }
  const double turns_a_hz = spectrum_s / runs;
  const std::complex<double> turn_step =
      phasor_of_turns(apart.drift_hz_per_s * spectrum_s * turns_a_hz);
  std::complex<double> turn;
  std::vector<double> powers(spectra.size());
  for (size_t first = 0; first < spectra.size(); first += kSpectraAtOnce) {
    const size_t count = std::min(kSpectraAtOnce, spectra.size() - first);
    std::array<const std::complex<float>*, kSpectraAtOnce> own{};
    own.fill(sums_[level].data());
    std::array<std::complex<float>, kSpectraAtOnce> turns{};
    for (size_t i = 0; i < count; ++i) {
      const uint32_t spectrum = spectra[first + i];
      const bool follows = first + i > 0 && spectrum == spectra[first + i - 1] + 1;
      turn = follows ? turn * turn_step
                     : phasor_of_turns(apart.hz_at((spectrum + 0.5) * spectrum_s) * turns_a_hz);
      turns[i] = turn;
      own[i] += size_t{spectrum - first_sample_ / fft_length} * runs;
    }
    std::array<std::complex<float>, kSpectraAtOnce> sums{};
    for (uint32_t run = runs; run-- > 0;) {
      for (size_t i = 0; i < kSpectraAtOnce; ++i)
        sums[i] = sums[i] * turns[i] + own[i][run] * bends[run];
    }
    for (size_t i = 0; i < count; ++i) powers[first + i] = std::norm(sums[i]);
  }
  return powers;
}

}  // namespace chirpgrid
