#include "workunits/dsp/clean/humps.h"

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kLineBins = 3;  // A median of so many bins either way passes over a line.
constexpr int64_t kSurroundingPoints = 128;

// And without the shape of the band's filter.
std::vector<float> without_lines(const Band& band, const Spectrogram& spectrogram,
                                 std::vector<float> powers) {
  for (int64_t bin = 0; bin < spectrogram.length(); ++bin) {
    const double frequency = spectrogram.frequency_of(bin);
    const double within = band.within_filter(frequency);
    powers[bin] =
        frequency == within ? powers[bin] / static_cast<float>(band.response_at(within)) : 0;
  }
  // Beyond the filter's edges there is no noise to measure, so the usual level stands in.
  std::vector<float> sorted = powers;
  std::ranges::replace(powers, 0.0F, median_of(sorted));
  return circular_medians(powers, kLineBins);
}

}  // namespace

std::vector<float> hump_heights(const Band& band, const Spectrogram& spectrogram,
                                HumpSearch search) {
  const auto [parts, sigmas, least_height] = search;
  const int64_t bins = spectrogram.length();
  const int64_t frames = spectrogram.frames();
  std::vector<float> powers(bins);
  for (int64_t part = 0; part < parts; ++part) {
    const std::vector<float> own =
        spectrogram.mean_powers(part * frames / parts, (part + 1) * frames / parts);
    std::ranges::transform(powers, without_lines(band, spectrogram, own), powers.begin(),
                           std::plus());
  }

  // Whitening measures a short unit's noise coarsely, so wider humps are then left to this.
  const double reach = std::clamp(6144 / static_cast<double>(band.size()), 1.0 / 16, 0.25);
  const std::vector<float> thinned = thinned_out(powers, kSurroundingPoints);
  const int64_t step = bins / std::ssize(thinned);
  const std::vector<float> around =
      circular_medians(thinned, std::llround(reach * std::ssize(thinned)));

  const double powers_a_median = 2 * std::max(spectrogram.recorded_frames(), 1.0);
  const double sure = std::max(limit_of_mean(powers_a_median, sigmas), least_height);
  const double likely = std::max(limit_of_mean(powers_a_median, 2), 1.05);
  std::vector<float> heights(bins, 1);
  const auto height_at = [&](int64_t bin) {
    const float higher =
        std::max(around[bin / step], around[(bin / step + 1) % std::ssize(around)]);
    return powers[bin] / std::max(higher, static_cast<float>(band.least_noise));
  };
  for (int64_t bin = 0; bin < bins; ++bin) {
    if (heights[bin] > 1 || height_at(bin) < sure || !band.is_usable(spectrogram.frequency_of(bin)))
      continue;
    for (const int64_t side : {-1, 1}) {
      for (int64_t i = 0, place = bin; i < bins / 2 && height_at(place) > likely; ++i) {
        heights[place] = height_at(place);
        place = (place + side) & (bins - 1);
      }
    }
  }
  return heights;
}

std::vector<float> narrow_hump_heights(const Band& band, const Spectrogram& spectrogram) {
  constexpr int64_t kMostNarrowBins = 32;
  constexpr int64_t kBinsBeside = 8;
  // Over the hump's height. A line that is twice as wide as a bin has 6, and a tone 16 or more.
  constexpr float kMostPeak = 8;
  std::vector<float> heights = hump_heights(
      band, spectrogram, {kLikelyHumps.parts, kSureHumps.sigmas, kSureHumps.least_height});
  const std::vector<float> powers = spectrogram.mean_powers();
  const int64_t bins = spectrogram.length();
  for (int64_t first = 0, end = 0; first < bins; first = end + 1) {
    for (end = first; end < bins && heights[end] > 1;) ++end;
    if (end == first) continue;
    std::vector<float> beside;
    for (int64_t away = 1; away <= kBinsBeside; ++away)
      beside.insert(beside.end(),
                    {powers[(first - away) & (bins - 1)], powers[(end - 1 + away) & (bins - 1)]});
    const float noise = median_of(beside);
    const float peak = *std::max_element(&powers[first], &powers[first] + (end - first)) / noise;
    const float height = *std::max_element(&heights[first], &heights[first] + (end - first));
    const bool is_hump = end - first <= kMostNarrowBins && peak - 1 < kMostPeak * (height - 1);
    for (int64_t bin = first; bin < end; ++bin)
      heights[bin] = is_hump ? std::max(heights[bin], powers[bin] / noise) : 1;
  }
  return heights;
}

}  // namespace chirpgrid::clean
