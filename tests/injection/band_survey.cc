#include "tests/injection/band_survey.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "workunits/dsp/fft.h"

namespace chirpgrid {
namespace {

using Spectrogram = std::vector<std::vector<double>>;

constexpr double kBusyCellPower = 20;  // Noise passes it in one cell of 500 million.
constexpr double kBusyBinDeviations = 6;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Powers in 1 Hz, from the lowest frequency up.
Spectrogram power_densities(const IqSamples& samples, double rate_hz, size_t length) {
  std::vector<double> window(length);
  double window_energy = 0;
  for (size_t i = 0; i < length; ++i) {
    window[i] = std::pow(
        std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(length)), 6);
    window_energy += window[i] * window[i];
  }
  Spectrogram spectra;
  std::vector<std::complex<double>> in(length);
  std::vector<std::complex<double>> out(length);
  for (size_t first = 0; first + length <= samples.size(); first += length / 2) {
    for (size_t i = 0; i < length; ++i)
      in[i] = window[i] * std::complex<double>(samples[first + i]);
    fourier_transform(in, ExponentSign::kNegative, out);
    std::vector<double>& powers = spectra.emplace_back(length);
    for (size_t i = 0; i < length; ++i) {
      powers[i] = std::norm(out[(i + length / 2) % length]) / (window_energy * rate_hz);
    }
  }
  return spectra;
}

// For each bin, the median of all spectra within `reach` bins of it. The band's ends join.
std::vector<double> running_medians(const Spectrogram& spectra, size_t reach) {
  const size_t length = spectra.front().size();
  reach = std::min(reach, length / 2 - 1);
  std::vector<double> medians(length);
  for (size_t bin = 0; bin < length; ++bin) {
    std::vector<double> near;
    for (const std::vector<double>& powers : spectra) {
      for (size_t i = 0; i <= 2 * reach; ++i)
        near.push_back(powers[(bin + length - reach + i) % length]);
    }
    medians[bin] = median_of(std::move(near));
  }
  return medians;
}

std::vector<std::vector<double>> find_busy_bins(Spectrogram spectra,
                                                const std::vector<double>& floor) {
  const auto count = static_cast<double>(spectra.size());
  std::vector<double> means(floor.size());
  for (std::vector<double>& powers : spectra) {
    for (size_t bin = 0; bin < floor.size(); ++bin) powers[bin] /= floor[bin];
    const double level = std::max(median_of(powers) / std::numbers::ln2, 1.0);
    for (size_t bin = 0; bin < floor.size(); ++bin) {
      powers[bin] /= level;
      // One great cell is interference at its own time, and must not condemn the whole bin.
      means[bin] += std::min(powers[bin], kBusyCellPower) / count;
    }
  }
  std::vector<std::vector<double>> busy;
  for (const std::vector<double>& powers : spectra) {
    std::vector<double>& bins = busy.emplace_back();
    for (size_t bin = 0; bin < floor.size(); ++bin) {
      if (powers[bin] > kBusyCellPower || means[bin] > 1 + kBusyBinDeviations / std::sqrt(count)) {
        bins.push_back(static_cast<double>(bin));
      }
    }
  }
  return busy;
}

}  // namespace

BandSurvey::BandSurvey(const IqSamples& samples, double rate_hz)
    : rate_hz_(rate_hz),
      length_(std::bit_floor(std::min(static_cast<size_t>(rate_hz / 4), samples.size() / 16))) {
  const auto bins_in = [&](double hz, size_t least) {
    return std::max(static_cast<size_t>(hz / bin_hz()), least);
  };
  const Spectrogram spectra = power_densities(samples, rate_hz, length_);
  noise_densities_ = running_medians(spectra, bins_in(40, 4));
  for (double& density : noise_densities_) density /= std::numbers::ln2;
  const std::vector<double> floor = running_medians({noise_densities_}, bins_in(250, 25));
  highest_noise_density_ = std::ranges::max(floor);
  busy_bins_ = find_busy_bins(spectra, floor);
}

double BandSurvey::track_bin(const MadeUpTone& track, size_t spectrum) const {
  const double time_s = static_cast<double>(spectrum + 1) / 2 / bin_hz();
  return (track.frequency_hz(time_s) + rate_hz_ / 2) / bin_hz();
}

double BandSurvey::noise_density(const MadeUpTone& track) const {
  std::vector<double> along;
  for (size_t spectrum = 0; spectrum < busy_bins_.size(); ++spectrum) {
    along.push_back(noise_densities_[std::lround(track_bin(track, spectrum)) % length_]);
  }
  return median_of(along);
}

double BandSurvey::clearance_hz(const MadeUpTone& track) const {
  double least_bins = std::numeric_limits<double>::infinity();
  for (size_t spectrum = 0; spectrum < busy_bins_.size(); ++spectrum) {
    const std::vector<double>& busy = busy_bins_[spectrum];
    const double bin = track_bin(track, spectrum);
    const auto above = std::ranges::lower_bound(busy, bin);
    if (above != busy.end()) least_bins = std::min(least_bins, *above - bin);
    if (above != busy.begin()) least_bins = std::min(least_bins, bin - above[-1]);
  }
  return least_bins * bin_hz();
}

}  // namespace chirpgrid
