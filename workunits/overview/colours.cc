#include "workunits/overview/colours.h"

#include <algorithm>
#include <cmath>

#include "workunits/signals/pictures/png.h"

namespace chirpgrid::overview {
namespace {

constexpr int kScaleSteps = 4;
constexpr int kLevelsAShade = 5;  // More shades would only make the noise take more bytes.
constexpr uint8_t kBlank = 1;
// These three are in the noise's standard deviations. The noise takes the darkest third.
constexpr double kDarkestUnderMedian = 2.5;
constexpr double kKnee = 6;
constexpr double kLeastRange = 14;
constexpr double kRangeOverAnyNoiseDb =
    35;  // That of single spectra reaches 22 dB over the darkest.
constexpr double kHalfPowerDb = 3;
constexpr double kLeastDeviationDb = 1e-4;
constexpr double kLongestStretch = 2.6;

}  // namespace

ColourScale::ColourScale(std::span<const float> pixels_db) {
  std::vector<float> sorted;
  std::ranges::copy_if(pixels_db, std::back_inserter(sorted),
                       [](float db) { return db > kZeroDb; });
  if (sorted.empty()) return;
  const auto quantile = [&](double share) {
    const auto place = sorted.begin() + static_cast<ptrdiff_t>(share * (sorted.size() - 1.0));
    std::nth_element(sorted.begin(), place, sorted.end());
    return double{*place};
  };
  const double median = quantile(0.5);
  // A band's edges widen the lower quartile, and signals the upper. For noise each is 0.67 sigma.
  const double lower = median - quantile(0.25);
  const double upper = quantile(0.75) - median;
  const double quartile = std::min(lower, upper) > 0 ? std::min(lower, upper) : lower + upper;
  const double deviation = std::max(quartile / 0.67, kLeastDeviationDb);
  // Powers of a bit or two may be mostly equal, and so have no spread to go by.
  darkest_db_ = median - (quartile > 0 ? kDarkestUnderMedian * deviation : kHalfPowerDb);
  const double range_db =
      std::max(quantile(1) - darkest_db_, std::min(kLeastRange * deviation, kRangeOverAnyNoiseDb));
  // Where signals are far over the noise, the strongest share the brightest colour.
  knee_db_ = quartile > 0 ? kKnee * deviation : range_db;
  stretch_ = std::min(std::asinh(range_db / knee_db_), kLongestStretch);
}

std::vector<double> ColourScale::steps_db() const {
  std::vector<double> steps;
  for (int step = 0; step <= kScaleSteps; ++step) {
    steps.push_back(darkest_db_ + knee_db_ * std::sinh(stretch_ * step / kScaleSteps));
  }
  return steps;
}

std::string ColourScale::png(std::span<const float> pixels_db, std::span<const int> heights) const {
  std::vector<uint8_t> levels(pixels_db.size());
  std::ranges::transform(pixels_db, levels.begin(), [&](float db) -> uint8_t {
    if (!std::isfinite(db)) return kBlank;
    const double share = std::asinh((db - darkest_db_) / knee_db_) / stretch_;
    return kLevelsAShade * std::lround(std::clamp(share, 0.0, 1.0) * 255 / kLevelsAShade);
  });
  const auto width = static_cast<int>(levels.size() / heights.size());
  std::vector<uint8_t> image;
  auto row = levels.begin();
  for (const int height : heights) {
    for (int i = 0; i < height; ++i) image.insert(image.end(), row, row + width);
    row += width;
  }
  return encode_waterfall(image, width, kBlank);
}

}  // namespace chirpgrid::overview
