// A signal's spectra and its profile.

#include <bit>
#include <numeric>

#include "server/science/sighting.h"
#include "workunits/search/peaks.h"
#include "workunits/search/pulses.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kMostPoints = 400;

// Keeps the highest point of each run, so that no peak is lost.
std::vector<PlotPoint> thinned(const std::vector<PlotPoint>& points) {
  const size_t run = (points.size() + kMostPoints - 1) / kMostPoints;
  std::vector<PlotPoint> kept;
  for (size_t i = 0; i < points.size(); ++i) {
    if (i % run == 0) kept.push_back(points[i]);
    if (points[i].y > kept.back().y) kept.back() = points[i];
  }
  return kept;
}

// The spectra that the detection was made from.
std::vector<uint32_t> spectra_of_detection(const Sighting& sighting) {
  const v1::Detection& d = sighting.detection;
  const LengthPlan& length = sighting.plan.length_of(d.pair());
  uint32_t first = d.position();
  uint32_t count = 1;
  if (d.type() == v1::Detection::TRIPLET) {
    first = length.chunks.start(d.position());
    return {first + d.triplet().first(), first + d.triplet().middle(), first + d.triplet().last()};
  }
  if (d.type() == v1::Detection::PULSE) {
    first = length.chunks.start(d.position());
    count = length.chunks.length;
  } else if (d.type() == v1::Detection::GAUSSIAN) {
    const GaussianPlan& shape = sighting.plan.gaussians;
    const uint32_t run = length.spectra / shape.series_length;
    first = (d.position() - shape.half_width) * run;
    count = std::min((2 * shape.half_width + 1) * run, length.spectra - first);
  }
  std::vector<uint32_t> spectra(count);
  std::iota(spectra.begin(), spectra.end(), first);
  return spectra;
}

std::vector<double> summed_spectra(const Sighting& sighting, const std::vector<uint32_t>& spectra,
                                   double drift_hz_per_s) {
  const v1::Detection& d = sighting.detection;
  std::vector<double> sum(d.fft_length());
  for (const uint32_t spectrum : spectra) {
    const double after_s = spectrum_time_s(sighting.plan, d.pair(), spectrum) - d.time_s();
    const std::vector<double> powers = spectrum_along(
        sighting, {spectrum * d.fft_length(), d.fft_length(),
                   d.detection_frequency_hz() + drift_hz_per_s * after_s, drift_hz_per_s});
    for (size_t bin = 0; bin < sum.size(); ++bin) sum[bin] += powers[bin];
  }
  return sum;
}

// Along the signal's line, in spectra of this length.
Profile power_over_time(const Sighting& sighting, uint32_t length, TimeSpan span) {
  const double spectrum_s = length / sighting.rate_hz();
  Profile profile{"Power along the drift line", "Time, s", "Power over the noise"};
  // A strong track may bend off the line, and can afford the noise of more bins.
  const uint32_t reach = sighting.signal.power > 300 ? 3 : 0;
  const double start_s = sighting.frame.start_s;
  const auto first = static_cast<uint32_t>((span.first_s - start_s) / spectrum_s);
  const auto end =
      std::max(static_cast<uint32_t>((span.last_s - start_s) / spectrum_s + 1e-6), first + 1);
  for (uint32_t spectrum = first; spectrum < end; ++spectrum) {
    const double time_s = start_s + (spectrum + 0.5) * spectrum_s;
    const std::vector<double> powers = spectrum_along(
        sighting,
        {spectrum * length, length, sighting.frequency_at(time_s), sighting.signal.drift_hz_per_s});
    const double power =
        std::ranges::max(std::span(powers).subspan(length / 2 - reach, 2 * reach + 1));
    profile.measured.push_back({time_s, power / noise_level(powers, 1)});
  }
  profile.measured = thinned(profile.measured);
  return profile;
}

Profile gaussian_curve(const Sighting& sighting) {
  const v1::Detection& d = sighting.detection;
  const auto points = static_cast<int>(d.profile().size());
  const double point_s = sighting.plan.sample_count / sighting.rate_hz() / points;
  const auto time_at = [&](double point) {
    return sighting.frame.start_s + (point + 0.5) * point_s;
  };
  Profile profile{"Power as the beam passes, and the fitted curve", "Time, s",
                  "Power over the noise"};
  for (int i = 0; i < points; ++i) {
    const double power = static_cast<uint8_t>(d.profile()[i]) / 255.0 * d.max_power();
    profile.measured.push_back({time_at(i), power / d.mean_power()});
  }
  for (int quarter = 0; quarter <= 4 * (points - 1); ++quarter) {
    const double share = std::exp2(-std::pow((quarter / 4.0 - d.position()) / d.sigma(), 2));
    profile.fitted.push_back({time_at(quarter / 4.0), 1 + d.peak_power() / d.mean_power() * share});
  }
  return profile;
}

// A result leaves long profiles out.
std::string refolded(const Sighting& sighting) {
  const v1::Detection& d = sighting.detection;
  PreparedUnit unit = prepare_unit(sighting.unit);
  unit.plan.pulses.max_profile_length = d.profile_length() + 1;
  PairPowers powers(unit, d.pair());
  const Chunk chunk(powers, d.bin(), d.position());
  PulseFolder folder;
  const Period period{d.fold().base_folds(), d.fold().period_steps()};
  return folder.detection(chunk, folder.fold(chunk, period).at(d.fold().level())).profile();
}

std::optional<Profile> folded_profile(const Sighting& sighting) {
  std::string levels = sighting.detection.profile();
  if (levels.empty() && sighting.samples.empty()) return std::nullopt;
  if (levels.empty()) levels = refolded(sighting);
  // With the peak in the middle.
  const size_t count = levels.size();
  const size_t peak =
      std::ranges::max_element(levels, {}, [](uint8_t level) { return level; }) - levels.begin();
  Profile profile{"Folded profile", "Time within the period, s", "Power, from least to most"};
  for (size_t i = 0; i < count; ++i) {
    const auto level = static_cast<uint8_t>(levels[(i + peak + count - count / 2) % count]);
    const double phase = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    profile.measured.push_back({phase * sighting.signal.period_s, level / 255.0});
  }
  profile.measured = thinned(profile.measured);
  return profile;
}

Profile power_by_delay(const Sighting& sighting) {
  const v1::Detection& d = sighting.detection;
  const PreparedUnit unit = prepare_unit(sighting.unit);
  PairPowers powers(unit, d.pair());
  const SpectrumPeaks lags(powers, v1::Detection::AUTOCORRELATION, d.position());
  Profile profile{"Autocorrelation", "Delay, s", "Power over the mean"};
  for (uint32_t lag = 1; lag < d.fft_length() / 2; ++lag) {
    profile.measured.push_back({lag / sighting.rate_hz(), lags.power(lag)});
  }
  profile.measured = thinned(profile.measured);
  return profile;
}

}  // namespace

SpectrumPair draw_spectra(const Sighting& sighting) {
  const v1::Detection& d = sighting.detection;
  const std::vector<uint32_t> spectra = spectra_of_detection(sighting);
  const double spectrum_s = d.fft_length() / sighting.rate_hz();
  SpectrumPair pair{.centre_hz = d.detection_frequency_hz(),
                    .first_s = sighting.frame.start_s + spectra.front() * spectrum_s,
                    .last_s = sighting.frame.start_s + (spectra.back() + 1) * spectrum_s};
  const std::vector<double> before = summed_spectra(sighting, spectra, 0);
  const std::vector<double> after = summed_spectra(sighting, spectra, d.chirp_rate_hz_per_s());
  const double noise = noise_level(after, static_cast<double>(spectra.size()));

  const double sweep_bins =
      std::abs(d.chirp_rate_hz_per_s()) * (pair.last_s - pair.first_s) * spectrum_s;
  const auto middle = static_cast<int>(d.fft_length() / 2);
  const double wanted =
      d.type() == v1::Detection::AUTOCORRELATION ? middle : std::max(sweep_bins, 100.0);
  const int reach = static_cast<int>(std::min<double>(wanted, middle - 1));
  for (int bin = -reach; bin <= reach; ++bin) {
    pair.before.push_back({bin / spectrum_s, before[middle + bin] / noise});
    pair.after.push_back({bin / spectrum_s, after[middle + bin] / noise});
  }
  pair.before = thinned(pair.before);
  pair.after = thinned(pair.after);
  return pair;
}

std::optional<Profile> draw_profile(const Sighting& sighting) {
  const Signal& signal = sighting.signal;
  if (signal.type == SignalType::kGaussian) return gaussian_curve(sighting);
  if (signal.type == SignalType::kPulse) return folded_profile(sighting);
  if (sighting.samples.empty()) return std::nullopt;
  if (signal.type == SignalType::kAutocorrelation) return power_by_delay(sighting);
  const double spectrum_s = 1 / signal.resolution_hz;
  if (signal.type == SignalType::kTriplet) {
    const double half_s = 2.5 * signal.period_s + 8 * spectrum_s;
    return power_over_time(
        sighting, signal.fft_length,
        sighting.span().shared_with({signal.time_s - half_s, signal.time_s + half_s}));
  }
  const double half_s = 100 * spectrum_s;
  const TimeSpan span =
      sighting.span().shared_with({signal.time_s - half_s, signal.time_s + half_s});
  const uint32_t steady =
      std::bit_floor(static_cast<uint32_t>(span.length_s() * sighting.rate_hz() / 64));
  return power_over_time(
      sighting, std::clamp(steady, shortest_telling_length(sighting), signal.fft_length), span);
}

}  // namespace chirpgrid::server
