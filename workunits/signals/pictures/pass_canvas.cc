#include "workunits/signals/pictures/pass_canvas.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "workunits/formats/unit_samples.h"
#include "workunits/split/recorded_samples.h"

namespace chirpgrid {
namespace {

constexpr size_t kCanvasPixels = size_t{kWaterfallWidth} * kWaterfallHeight;

double pixel_quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace

PassCanvas::PassCanvas(Cutout course, const WaterfallView& view)
    : course_(std::move(course)), view_(view), powers_(kCanvasPixels), margins_hz_(kCanvasPixels) {}

LineRange PassCanvas::lines_in(TimeSpan span) const {
  const auto line_at = [&](double time_s) {
    const double line = std::round((time_s - view_.span.first_s) / line_s());
    return static_cast<int>(std::clamp<double>(line, 0, kWaterfallHeight));
  };
  return {line_at(span.first_s), line_at(span.last_s)};
}

void PassCanvas::paint(const UnitSamples& source) {
  const UnitFrame& frame = source.unit.frame;
  const LineRange lines = lines_in({frame.start_s, frame.start_s + frame.duration_s});
  double summed = 1;
  const std::vector<double> pixels = holds_spectra(source.unit.settings)
                                         ? filterbank_pixels(source, lines, summed)
                                         : voltage_pixels(source, lines, summed);
  const auto margin_hz = [&](size_t pixel) {
    const double hz =
        view_.left_hz + (static_cast<double>(pixel % kWaterfallWidth) + 0.5) * pixel_hz();
    return static_cast<float>(std::min(hz - frame.low_hz, frame.high_hz - hz));
  };
  std::vector<double> held;
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (margin_hz(i) > 0) held.push_back(pixels[i]);
  }
  const double noise = noise_level(std::move(held), summed);
  for (size_t i = 0, at = size_t{kWaterfallWidth} * lines.first; i < pixels.size(); ++i, ++at) {
    if (margin_hz(i) <= margins_hz_[at]) continue;
    margins_hz_[at] = margin_hz(i);
    powers_[at] = pixels[i] / noise;
  }
}

std::vector<double> PassCanvas::voltage_pixels(const UnitSamples& source, LineRange lines,
                                               double& summed) const {
  const v1::Unit& unit = source.unit.settings;
  Cutout cutout = course_;
  cutout.frame = source.unit.frame;
  cutout.band = unit.band();
  cutout.was_cleaned = !source.recorded.empty();
  cutout.samples = cutout.was_cleaned ? decode_recorded_samples(source.recorded)
                                      : decode_samples(unit.samples());
  cutout.sample_count = static_cast<uint32_t>(cutout.samples.size());

  // A bin is no wider than a pixel, and so narrow that a faint signal stands out in it.
  const Signal& signal = course_.signal;
  const double bin_hz =
      std::max(std::min(pixel_hz(), signal.cn0_hz / kTellingPower), signal.resolution_hz);
  const uint32_t length = std::min(std::bit_ceil(static_cast<uint32_t>(cutout.rate_hz() / bin_hz)),
                                   std::bit_floor(cutout.sample_count));
  const double spectrum_s = length / cutout.rate_hz();
  summed = std::max(line_s() / spectrum_s, 1.0) * std::max(pixel_hz() * spectrum_s, 1.0);
  return waterfall_pixels(cutout, view_, length, lines);
}

std::vector<double> PassCanvas::filterbank_pixels(const UnitSamples& source, LineRange lines,
                                                  double& summed) const {
  const std::vector<UnitRow> rows = source.reader->power_rows(source.unit, source.recorded);
  if (rows.empty()) return {};
  summed = std::max(rows[0].degrees_of_freedom / 2, 1.0);
  const auto row_at = [&](double time_s) {
    const auto next = std::ranges::upper_bound(rows, time_s, {}, &UnitRow::start_s);
    return std::max(next, rows.begin() + 1) - 1;
  };
  std::vector<double> pixels;
  for (int line = lines.first; line < lines.end; ++line) {
    const auto first = row_at(time_of(line) - line_s() / 2);
    const auto end = std::max(row_at(time_of(line) + line_s() / 2), first + 1);
    if (line > lines.first && end == first + 1 && row_at(time_of(line) - 1.5 * line_s()) == first) {
      const std::vector<double> same(pixels.end() - kWaterfallWidth, pixels.end());
      pixels.insert(pixels.end(), same.begin(), same.end());
      continue;
    }
    std::vector<double> mean(kWaterfallWidth);
    for (auto row = first; row != end; ++row) {
      std::ranges::transform(line_of_row(*row), mean, mean.begin(), [&](double power, double sum) {
        return sum + power / static_cast<double>(end - first);
      });
    }
    pixels.insert(pixels.end(), mean.begin(), mean.end());
  }
  return pixels;
}

// A drift cannot be taken out of powers, so a pixel takes its strongest mean over the track's
// smear.
std::vector<double> PassCanvas::line_of_row(const UnitRow& row) const {
  const double drift_hz_per_s = course_.track_at(row.middle_s()).drift_hz_per_s;
  const int smear = static_cast<int>(
      std::clamp<double>(std::abs(drift_hz_per_s) * row.length_s / row.bin_hz, 1, row.bins()));
  const auto start_at = [&](double hz) {
    const double start = std::round(row.bin_at(hz) - (smear - 1) / 2.0);
    return static_cast<int>(std::clamp<double>(start, 0, row.bins() - smear));
  };
  const int lowest = start_at(view_.left_hz);
  std::vector<double> sums(start_at(view_.right_hz) + smear - lowest + 1);
  for (size_t i = 1; i < sums.size(); ++i) sums[i] = sums[i - 1] + row.values[lowest + i - 1];
  const double scatter = std::sqrt(2 / row.degrees_of_freedom);
  std::vector<double> line(kWaterfallWidth);
  for (int x = 0; x < kWaterfallWidth; ++x) {
    const int first = start_at(view_.left_hz + x * pixel_hz()) - lowest;
    const int end = std::max(start_at(view_.left_hz + (x + 1) * pixel_hz()) - lowest, first + 1);
    for (int bin = first; bin < end; ++bin) {
      line[x] = std::max(line[x], 1 + scatter * (sums[bin + smear] - sums[bin]) / smear);
    }
  }
  return line;
}

double PassCanvas::usual_power_on_track() const {
  constexpr int kReachPixels = 2;
  std::vector<double> peaks;
  for (int line = 0; line < kWaterfallHeight; ++line) {
    const double x = (course_.frequency_at(time_of(line)) - view_.left_hz) / pixel_hz();
    const auto middle =
        powers_.begin() + ptrdiff_t{kWaterfallWidth} * line +
        std::lround(std::clamp<double>(x, kReachPixels, kWaterfallWidth - kReachPixels - 1));
    peaks.push_back(*std::max_element(middle - kReachPixels, middle + kReachPixels + 1));
  }
  return pixel_quantile(peaks, 0.75);
}

SignalPictures PassCanvas::finish() const {
  std::vector<double> painted = powers_;
  std::erase(painted, 0.0);
  if (painted.empty()) return {};
  // These lie one standard deviation either side of the noise's middle. The scale is the signal's
  // own, so that a far stronger neighbour does not leave it dark.
  const double low = std::max(pixel_quantile(painted, 0.16), 0.5);
  const double high = std::max(pixel_quantile(painted, 0.84), 1.001 * low);
  const double brightest = std::max(usual_power_on_track(), high + 2 * (high - low));
  return paint_waterfall(course_, view_, powers_, 10 * std::log10(low), 10 * std::log10(brightest));
}

}  // namespace chirpgrid
