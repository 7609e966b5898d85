#include <bit>
#include <span>

#include "workunits/signals/pictures/cutout.h"
#include "workunits/signals/pictures/png.h"

namespace chirpgrid {
namespace {

constexpr double kFewestBins = 96;
constexpr double kDarkestDb = -3;
constexpr int kTrackSteps = 64;

struct View : WaterfallView {
  uint32_t length = 0;  // Of each FFT.
};

// Enough of the unit to show where the signal begins and ends, or some of its periods.
TimeSpan choose_span(const Cutout& cutout) {
  const Signal& signal = cutout.signal;
  const double spectrum_s = 1 / signal.resolution_hz;
  const double seen_s = std::max(signal.time_s - signal.first_s, signal.last_s - signal.time_s);
  double half_s = std::max(2.5 * seen_s, 16 * spectrum_s);
  if (signal.period_s > 0) {
    half_s =
        std::max((signal.type == v1::Detection::PULSE ? 6 : 2) * signal.period_s, 16 * spectrum_s);
  }
  return cutout.span_in_band().shared_with({signal.time_s - half_s, signal.time_s + half_s});
}

uint32_t choose_length(const Cutout& cutout, TimeSpan span) {
  const Signal& signal = cutout.signal;
  if (signal.type == v1::Detection::AUTOCORRELATION) return std::min(signal.fft_length, 512U);
  if (signal.period_s > 0) return length_for_bursts(cutout);
  if (signal.type != v1::Detection::SPIKE && !cutout.is_strong) return signal.fft_length;
  // As long as leaves some tens of rows, a drift of about a bin in each, and room for modulation.
  const double row_s =
      std::min({span.length_s() / 48, std::sqrt(2 / std::abs(signal.drift_hz_per_s)),
                kFewestBins / 8 / cutout.half_width_hz});
  const auto natural = static_cast<uint32_t>(row_s * cutout.rate_hz());
  return std::clamp(std::bit_floor(natural), shortest_telling_length(cutout), signal.fft_length);
}

View choose_view(const Cutout& cutout) {
  const Signal& signal = cutout.signal;
  View view{{.span = choose_span(cutout)}};
  view.length = choose_length(cutout, view.span);
  const double rate_hz = cutout.rate_hz();
  const double lowest_hz = cutout.lowest_hz();
  const auto [low, high] =
      std::ranges::minmax(track_through(cutout, view.span), {}, &Tangent::frequency_hz);
  const double sweep_hz = high.frequency_hz - low.frequency_hz + 2 * cutout.half_width_hz;
  const double bins = signal.type == v1::Detection::SPIKE ? kFewestBins : kFewestBins / 2;
  // A box shows how wide a signal from the search is. That of a strong one is its whole track.
  const double box_hz = cutout.is_strong ? 0 : signal.high_hz - signal.low_hz;
  double width_hz = std::max({1.4 * sweep_hz, 1.4 * box_hz, bins * rate_hz / view.length});
  if (signal.type == v1::Detection::AUTOCORRELATION) width_hz = 2 * rate_hz;
  const double middle_hz =
      std::clamp((low.frequency_hz + high.frequency_hz) / 2, lowest_hz, lowest_hz + rate_hz);
  view.left_hz = std::max(middle_hz - width_hz / 2, lowest_hz);
  view.right_hz = std::min(middle_hz + width_hz / 2, lowest_hz + rate_hz);
  return view;
}

// The spectra of a view, each de-chirped along the signal's line, so that a weak one still shows.
class SpectrumRows {
 public:
  SpectrumRows(const Cutout& cutout, const View& view)
      : cutout_(cutout), view_(view), hop_(std::max(view.length / 4, 8U)) {}

  // Adds the spectrum nearest to that time to a row of pixels. A pixel takes its strongest bin.
  void add(double time_s, std::span<double> row) {
    const double rate_hz = cutout_.rate_hz();
    const double wanted = (time_s - cutout_.frame.start_s) * rate_hz - view_.length / 2.0;
    const double latest = 1.0 * cutout_.sample_count - view_.length;
    const auto first =
        static_cast<uint32_t>(std::clamp(std::round(wanted / hop_) * hop_, 0.0, latest));
    if (powers_.empty() || first != first_) {
      first_ = first;
      powers_ = spectrum_on_track(cutout_, first, view_.length, true);
    }
    const double bin_hz = rate_hz / view_.length;
    const double pixel_bins = (view_.right_hz - view_.left_hz) / kWaterfallWidth / bin_hz;
    const double left = (view_.left_hz - cutout_.frequency_at(time_s)) / bin_hz + 0.5;
    for (int x = 0; x < kWaterfallWidth; ++x) {
      const int64_t low = std::llround(std::floor(left + x * pixel_bins));
      const int64_t end = std::llround(std::floor(left + (x + 1) * pixel_bins));
      double most = 0;
      for (int64_t bin = low; bin < std::max(end, low + 1); ++bin) {
        most = std::max(most, powers_[(bin + view_.length / 2) & (view_.length - 1)]);
      }
      row[x] += most;
    }
  }

 private:
  const Cutout& cutout_;
  const View& view_;
  uint32_t hop_;
  uint32_t first_ = 0;
  std::vector<double> powers_;
};

// The part of the signal's track that lies in the view. A straight one needs only its ends.
std::vector<PlotPoint> drift_line(const Cutout& cutout, const WaterfallView& view) {
  if (cutout.signal.type == v1::Detection::AUTOCORRELATION) return {};
  std::vector<PlotPoint> line;
  for (const Tangent& tangent : track_through(cutout, view.span)) {
    const double x = (tangent.frequency_hz - view.left_hz) / (view.right_hz - view.left_hz);
    if (x < 0 || x > 1) continue;
    line.push_back({x, (tangent.time_s - view.span.first_s) / view.span.length_s()});
  }
  if (line.size() <= 2) return line;
  const PlotPoint first = line.front();
  const PlotPoint last = line.back();
  const bool is_straight = std::ranges::all_of(line, [&](const PlotPoint& point) {
    const double along = (point.y - first.y) / (last.y - first.y);
    return std::abs(point.x - std::lerp(first.x, last.x, along)) * kWaterfallWidth < 1;
  });
  return is_straight ? std::vector{first, last} : line;
}

// The scale is the signal's own, so that a far stronger neighbour does not leave it dark.
double brightest_db_for(const Cutout& cutout, const View& view, double peak_over_noise) {
  constexpr double kHeadroomDb = 10;
  const double own = cutout.signal.cn0_hz * view.length / cutout.rate_hz();
  const double wanted_db = std::min(10 * std::log10(std::max(peak_over_noise, 1.0)),
                                    10 * std::log10(1 + own) + kHeadroomDb);
  return std::max(std::ceil(wanted_db), 6.0);
}

}  // namespace

std::vector<Tangent> track_through(const Cutout& cutout, TimeSpan span) {
  std::vector<Tangent> track;
  for (int step = 0; step <= kTrackSteps; ++step) {
    track.push_back(
        cutout.track_at(std::lerp(span.first_s, span.last_s, 1.0 * step / kTrackSteps)));
  }
  return track;
}

std::vector<double> waterfall_pixels(const Cutout& cutout, const WaterfallView& view,
                                     uint32_t length, LineRange lines) {
  const double row_s = view.span.length_s() / kWaterfallHeight;
  const int spectra_a_row =
      static_cast<int>(std::min(std::ceil(2 * row_s * cutout.rate_hz() / length), 32.0));
  std::vector<double> pixels(size_t{kWaterfallWidth} * (lines.end - lines.first));
  const View with_length{view, length};
  SpectrumRows rows(cutout, with_length);
  for (int y = lines.first; y < lines.end; ++y) {
    for (int i = 0; i < spectra_a_row; ++i) {
      rows.add(
          view.span.first_s + (y + (i + 0.5) / spectra_a_row) * row_s,
          std::span(pixels).subspan(size_t{kWaterfallWidth} * (y - lines.first), kWaterfallWidth));
    }
  }
  return pixels;
}

SignalPictures paint_waterfall(const Cutout& cutout, const WaterfallView& view,
                               const std::vector<double>& pixels, double darkest_db,
                               double brightest_db) {
  std::vector<uint8_t> levels;
  levels.reserve(pixels.size());
  for (const double power : pixels) {
    const double share = (10 * std::log10(power) - darkest_db) / (brightest_db - darkest_db);
    levels.push_back(static_cast<uint8_t>(255 * std::clamp(share, 0.0, 1.0)));
  }
  SignalPictures pictures{{}, encode_waterfall(levels, kWaterfallWidth)};
  v1::SignalPlots::Waterfall& axes = *pictures.plots.mutable_waterfall();
  axes.set_left_hz(view.left_hz);
  axes.set_right_hz(view.right_hz);
  axes.set_top_s(view.span.first_s);
  axes.set_bottom_s(view.span.last_s);
  axes.set_darkest_db(darkest_db);
  axes.set_brightest_db(brightest_db);
  *axes.mutable_track() = curve_of(drift_line(cutout, view));
  return pictures;
}

SignalPictures draw_waterfall(const Cutout& cutout) {
  const View view = choose_view(cutout);
  std::vector<double> powers = waterfall_pixels(cutout, view, view.length, {});
  const double noise = noise_level(powers, 1);
  for (double& power : powers) power /= noise;
  return paint_waterfall(cutout, view, powers, kDarkestDb,
                         brightest_db_for(cutout, view, std::ranges::max(powers)));
}

}  // namespace chirpgrid
