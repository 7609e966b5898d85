#include "workunits/seti/follow_up/nearby_tracks.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/seti/follow_up/follow_up.h"
#include "workunits/seti/plan/beam.h"
#include "workunits/seti/plan/limits.h"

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

TrackBand::TrackBand(const PreparedUnit& unit, UnitTrack track, uint32_t shortest, uint32_t longest)
    : unit_(unit),
      track_(track),
      run_samples_(std::max(shortest / kMinFftLength, 1U)),
      piece_samples_(std::min(std::max(kTurnedAtOnce, longest), unit.plan.sample_count)),
      pieces_(unit.plan.sample_count / piece_samples_) {}

const TrackBand::Piece& TrackBand::piece(uint32_t index) {
  Piece& made = pieces_[index];
  if (!made.front().empty()) return made;
  const ChirpPhase phase = track_.phase(unit_.plan.band);
  const bool runs_are_short = run_samples_ < kLeastSummedRun;
  std::vector<std::complex<float>> buffer(piece_samples_ / (runs_are_short ? 1 : run_samples_));
  std::span<std::complex<float>> runs = buffer;
  if (runs_are_short) {
    std::vector<std::complex<double>> turned(piece_samples_);
    dechirp(unit_.samples, index * piece_samples_, phase, turned);
    SampleView(turned).read(0, runs);
    while (runs.size() > piece_samples_ / run_samples_) runs = add_neighbours(runs);
  } else {
    dechirped_sums(unit_.samples, index * piece_samples_, phase, run_samples_, runs);
  }
  for (std::vector<std::complex<float>>& sums : made) {
    sums.assign(runs.begin(), runs.end());
    runs = add_neighbours(runs);
  }
  return made;
}

std::vector<double> TrackBand::powers(UnitTrack track, uint32_t fft_length,
                                      std::span<const uint32_t> spectra) {
  size_t level = 0;
  while (level + 1 < Piece().size() && (run_samples_ << level) < fft_length / kRunsInSpectrum)
    ++level;
  const uint32_t run_samples = run_samples_ << level;
  const uint32_t runs = fft_length / run_samples;
  const double spectrum_s = fft_length / unit_.plan.band.sample_rate_hz;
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
    own.fill(bends.data());  // For the places of a last group that has no spectrum for them.
    std::array<std::complex<float>, kSpectraAtOnce> turns{};
    for (size_t i = 0; i < count; ++i) {
      const uint32_t spectrum = spectra[first + i];
      const bool follows = first + i > 0 && spectrum == spectra[first + i - 1] + 1;
      turn = follows ? turn * turn_step
                     : phasor_of_turns(apart.hz_at((spectrum + 0.5) * spectrum_s) * turns_a_hz);
      turns[i] = turn;
      const uint32_t sample = spectrum * fft_length;
      own[i] = &piece(sample / piece_samples_)[level][sample % piece_samples_ / run_samples];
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
