#include "workunits/split/noise_survey.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "workunits/search/fft.h"
#include "workunits/split/band_filter.h"
#include "workunits/split/octet_kernels.h"

namespace chirpgrid {
namespace {

constexpr int64_t kStretchSamples = 8192;
// More would make the floor no flatter than it need be.
constexpr int64_t kMostSpectra = 1024;
// A spectrum with less shows mostly the edges of its masks.
constexpr float kLeastUnmaskedShare = 0.1F;
constexpr float kLeastSpectra = 0.75F;  // In a stretch. With fewer, median_of_mean does not hold.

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
std::vector<float> blurred_filter_response(const std::vector<float>& window) {
  constexpr int kFiner = 8;
  const auto points = static_cast<int>(window.size()) * kFiner;
  std::vector<std::complex<float>> padded(points);
  std::vector<std::complex<float>> lobe(points);
  std::ranges::copy(window, padded.begin());
  fourier_transform(padded, ExponentSign::kNegative, lobe);
  const std::vector<float> gains = band_filter_gains(points);
  std::vector<float> response(window.size());
  for (int bin = 0; bin < std::ssize(window); ++bin) {
    for (int offset = -kSurveyLobeBins * kFiner; offset <= kSurveyLobeBins * kFiner; ++offset) {
      const float gain = gains[(bin * kFiner + offset + points) % points];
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

// Moves the values that pass to the front, and counts them. Noise would defeat a branch.
template <class Test>
size_t move_to_front(std::span<float> values, Test passes) {
  size_t count = 0;
  for (float& place : values) {
    const float value = place;
    place = values[count];
    values[count] = value;
    count += static_cast<size_t>(passes(value));
  }
  return count;
}

// As std::nth_element, which spends most of its time on mispredicted branches.
void select_rank(std::span<float> values, size_t rank) {
  while (values.size() > 1) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    const float pivot = std::max(low, std::min(values[values.size() / 2], high));
    size_t before = move_to_front(values, [pivot](float value) { return value < pivot; });
    if (rank < before) {
      values = values.first(before);
      continue;
    }
    if (before == 0) {
      before = move_to_front(values, [pivot](float value) { return !(value > pivot); });
      if (rank < before) return;
    }
    values = values.subspan(before);
    rank -= before;
  }
}

}  // namespace

float median_of(std::vector<float>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  select_rank(values, values.size() / 2);
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

NoiseSurveyor::NoiseSurveyor(int64_t samples, bool filtered)
    : bins_(std::clamp<int>(std::bit_floor(static_cast<uint32_t>(samples / 512)), 32, 512)),
      first_bin_(filtered ? static_cast<int>(std::ceil((0.5 - kUsableHalfWidth) * bins_)) : 0),
      end_bin_(std::min(bins_ + 1 - first_bin_, bins_)),
      fft_(bins_),
      window_(survey_window(bins_)),
      white_(filtered ? blurred_filter_response(window_) : std::vector<float>(bins_, 1)) {}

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
      const int64_t first = wanted + (-(wanted + samples.lead()) & (split::kOctetLanes - 1));
      if (first + bins_ > samples.size() || samples.touches_gap({first, bins_})) continue;
      const float kept = unmasked_share(samples.masked_shares(), first, window_);
      if (kept < kLeastUnmaskedShare) continue;
      spectra.push_back({static_cast<size_t>(first + samples.lead()), &sums[i * bins_]});
      counts[i] += kept;
    }
  }
  std::vector<split::Octet> work(size_t{split::kMostOctetsAtOnce} * bins_);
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
    const float median = median_of(near);
    floor[bin] = steady[measured] < dip * median ? steady[measured] : median;
  }
  return floor;
}

NoiseSurvey NoiseSurveyor::survey(const BandSamples& samples) const {
  NoiseSurvey survey;
  survey.first_bin = first_bin_;
  survey.end_bin = end_bin_;
  const int64_t stretches =
      std::max(samples.size() / kStretchSamples, std::clamp<int64_t>(samples.size() / 256, 1, 7));
  survey.stretches.resize(stretches);
  const double spectra = average_spectra(samples, survey.stretches);
  double measured = 0;
  for (const std::vector<float>& stretch : survey.stretches) {
    if (!stretch.empty()) ++measured;
    survey.mean_power += std::reduce(stretch.begin(), stretch.end(), 0.0) / bins_;
  }
  if (spectra == 0) {  // Nothing but gaps and scraps. The largest part is 1, so this is ample.
    survey.steady = survey.floor = std::vector<float>(bins_, 1);
    return survey;
  }
  survey.mean_power /= measured;
  survey.spectra_a_stretch = spectra / measured;

  const auto bias = static_cast<float>(median_of_mean(survey.spectra_a_stretch));
  std::vector<float> over_time;
  for (int bin = 0; bin < bins_; ++bin) {
    over_time.clear();
    for (const std::vector<float>& stretch : survey.stretches) {
      if (!stretch.empty()) over_time.push_back(stretch[bin]);
    }
    survey.steady.push_back(median_of(over_time) / bias);
  }
  survey.floor = without_lines(survey.steady, spectra);
  return survey;
}

}  // namespace chirpgrid
