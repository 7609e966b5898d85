#include "workunits/split/noise_survey.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/fft.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/dsp/filters/transforms.h"

namespace chirpgrid {
namespace {

constexpr int kSurveyLobeBins = 4;  // The main lobe of the window reaches so far either way.
constexpr int64_t kStretchSamples = 8192;
// More would make the floor no flatter than it need be.
constexpr int64_t kMostSpectra = 1024;
// A spectrum with less shows mostly the edges of its masks.
constexpr float kLeastUnmaskedShare = 0.1F;
constexpr float kLeastSpectra = 0.75F;  // In a stretch. With fewer, median_of_mean does not hold.

// The median of a mean of so many powers of noise, over their expectation.
double median_of_mean(double powers) { return 1 - 1 / (3 * powers); }

// Blackman and Harris's: its side lobes are 92 dB down. Its squares sum to 1.
std::vector<float> survey_window(int bins) {
  std::vector<float> window(bins);
  for (int i = 0; i < bins; ++i) {
    const double angle = 2 * std::numbers::pi * i / bins;
    window[i] = static_cast<float>(0.35875 - 0.48829 * std::cos(angle) +
                                   0.14128 * std::cos(2 * angle) - 0.01168 * std::cos(3 * angle));
  }
  const float norm =
      std::sqrt(std::inner_product(window.begin(), window.end(), window.begin(), 0.0F));
  for (float& value : window) value /= norm;
  return window;
}

// The filter's power response, blurred as the window blurs it.
std::vector<float> blurred_filter_response(const std::vector<float>& window,
                                           std::span<const float> gains) {
  const auto points = static_cast<int>(gains.size());
  const int finer = points / static_cast<int>(window.size());
  std::vector<std::complex<float>> padded(points);
  std::vector<std::complex<float>> lobe(points);
  std::ranges::copy(window, padded.begin());
  fourier_transform(padded, ExponentSign::kNegative, lobe);
  std::vector<float> response(window.size());
  for (int bin = 0; bin < std::ssize(window); ++bin) {
    for (int offset = -kSurveyLobeBins * finer; offset <= kSurveyLobeBins * finer; ++offset) {
      const float gain = gains[(bin * finer + offset + points) % points];
      response[bin] += gain * gain * std::norm(lobe[std::abs(offset)]) / static_cast<float>(points);
    }
  }
  return response;
}

// Of the noise's power in the spectrum that starts at `first`.
float unmasked_share(std::span<const float> masked_shares, int64_t first,
                     const std::vector<float>& window) {
  if (masked_shares.empty()) return 1;
  return 1 - std::transform_reduce(
                 window.begin(), window.end(), masked_shares.begin() + first, 0.0F, std::plus(),
                 [](float weight, float share) { return weight * weight * share; });
}

// The window blurs a sharp step in the noise, so the last of its high side would be taken for
// lower than it is, and be raised to a ridge. The high level is held until the step is surely past.
std::vector<float> with_steps_held(const std::vector<float>& floor) {
  constexpr int kBlurBins = 3;
  constexpr float kLeastStep = 0.25F;  // Of the high level.
  // Of the step, within a bin of its middle. A sheer one has 0.7 or more there.
  constexpr float kSheerShare = 0.62F;
  std::vector<float> held = floor;
  for (int bin = kBlurBins; bin + kBlurBins < std::ssize(floor); ++bin) {
    const int down = floor[bin - kBlurBins] > floor[bin + kBlurBins] ? 1 : -1;
    const float high = floor[bin - kBlurBins * down];
    const float step = high - floor[bin + kBlurBins * down];
    if (step < kLeastStep * high || floor[bin - down] - floor[bin + down] < kSheerShare * step)
      continue;
    for (int away = 1 - kBlurBins; away <= 1; ++away)
      held[bin + away * down] = std::max(held[bin + away * down], high);
  }
  return held;
}

}  // namespace

NoiseSurveyor::NoiseSurveyor(int64_t samples, std::span<const float> filter_gains)
    : bins_(std::clamp<int>(std::bit_floor(static_cast<uint32_t>(samples / 512)), 32, 512)),
      first_bin_(!filter_gains.empty()
                     ? static_cast<int>(std::ceil((0.5 - kUsableHalfWidth) * bins_))
                     : 0),
      end_bin_(std::min(bins_ + 1 - first_bin_, bins_)),
      fft_(bins_),
      window_(survey_window(bins_)),
      white_(!filter_gains.empty() ? blurred_filter_response(window_, filter_gains)
                                   : std::vector<float>(bins_, 1)) {}

double NoiseSurveyor::average_spectra(const BandSamples& samples,
                                      std::vector<std::vector<float>>& means) const {
  // The window sees only its middle half well, so spectra overlap where samples are few.
  const int64_t step = std::max(std::clamp<int64_t>(samples.size() / 512, bins_ / 2, bins_),
                                samples.size() / kMostSpectra);
  const int64_t stretches = std::ssize(means);
  std::vector<float> sums(stretches * bins_);
  std::vector<float> counts(stretches);
  std::vector<split::PowerSpectra::Spectrum> spectra;
  for (int64_t i = 0; i < stretches; ++i) {
    const int64_t end = (i + 1) * samples.size() / stretches;
    for (int64_t wanted = i * samples.size() / stretches; wanted < end; wanted += step) {
      const int64_t first = wanted + (-(wanted + samples.lead()) & (split::kGroupLanes - 1));
      if (first + bins_ > samples.size() || samples.touches_gap({first, bins_})) continue;
      const float kept = unmasked_share(samples.masked_shares(), first, window_);
      if (kept < kLeastUnmaskedShare) continue;
      spectra.push_back({static_cast<size_t>(first + samples.lead()), &sums[i * bins_]});
      counts[i] += kept;
    }
  }
  std::vector<split::ComplexX8> work(size_t{split::kMostGroupsAtOnce} * bins_);
  split::add_power_spectra({.fft = fft_,
                            .window = window_.data(),
                            .packets = samples.packets(),
                            .gain = static_cast<float>(samples.gain()),
                            .spectra = spectra,
                            .work = work.data()});
  double total = 0;
  for (int64_t i = 0; i < stretches; ++i) {
    if (counts[i] < kLeastSpectra) continue;
    total += counts[i];
    means[i].resize(bins_);
    for (int bin = 0; bin < bins_; ++bin) {
      means[i][bin] = sums[i * bins_ + fft_.places()[bin ^ bins_ / 2]] /
                      (std::max(white_[bin], 0.01F) * counts[i]);
    }
  }
  return total;
}

// A running median drops lines and keeps slopes, however steep. It would drop narrow dips too.
std::vector<float> NoiseSurveyor::without_lines(const std::vector<float>& steady,
                                                double spectra) const {
  const double dip = 1 - 6 / std::sqrt(spectra);
  const int reach = 3 * kSurveyLobeBins;
  std::vector<float> floor(bins_);
  std::vector<float> near;
  for (int bin = 0; bin < bins_; ++bin) {
    const int measured = std::clamp(bin, first_bin_, end_bin_ - 1);
    near.assign(steady.begin() + std::max(measured - reach, first_bin_),
                steady.begin() + std::min(measured + reach + 1, end_bin_));
    const float median = clean::median_of(near);
    floor[bin] = steady[measured] < dip * median ? steady[measured] : median;
  }
  return floor;
}

// The median over stretches of time leaves out bursts and sweeps.
NoiseSurvey NoiseSurveyor::survey(const BandSamples& samples) const {
  NoiseSurvey survey;
  std::vector<std::vector<float>> stretches(
      std::max(samples.size() / kStretchSamples, std::clamp<int64_t>(samples.size() / 256, 1, 7)));
  const double spectra = average_spectra(samples, stretches);
  if (spectra == 0) {  // Nothing but gaps and scraps. The largest part is 1, so this is ample.
    survey.floor.assign(bins_, 1);
    return survey;
  }
  std::erase(stretches, std::vector<float>());
  for (const std::vector<float>& stretch : stretches) {
    survey.mean_power += std::reduce(stretch.begin(), stretch.end(), 0.0) / bins_;
  }
  survey.mean_power /= std::ssize(stretches);

  const auto bias = static_cast<float>(median_of_mean(spectra / std::ssize(stretches)));
  std::vector<float> steady(bins_);
  std::vector<float> over_time(stretches.size());
  for (int bin = 0; bin < bins_; ++bin) {
    for (size_t i = 0; i < stretches.size(); ++i) over_time[i] = stretches[i][bin];
    steady[bin] = clean::median_of(over_time) / bias;
  }
  survey.floor = with_steps_held(without_lines(steady, spectra));
  return survey;
}

}  // namespace chirpgrid
