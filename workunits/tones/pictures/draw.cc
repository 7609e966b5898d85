#include "workunits/tones/pictures/draw.h"

#include <numeric>
#include <utility>

#include "workunits/signals/pictures/cutout.h"
#include "workunits/tones/pictures/unit_rows.h"

namespace chirpgrid::tones {
namespace {

constexpr double kFewestShownBins = 96;
constexpr double kShownSmears = 16;

class TonePainter {
 public:
  TonePainter(const ResultReader& reader, const SignalToDraw& source)
      : plan_(source.unit.settings),
        cutout_(outline_cutout(reader, source)),
        rows_(rows_of(plan_, source)),
        bin_hz_(plan_.search().bin_hz()),
        row_s_(plan_.search().row_length_s()) {
    cutout_.duration_s = plan_.rows() * row_s_;
    const double fastest = std::ranges::max(cutout_.track, {}, [](const Tangent& one) {
                             return std::abs(one.drift_hz_per_s);
                           }).drift_hz_per_s;
    smear_ = rows_->smear(fastest * row_s_ / bin_hz_);
    // A fast track may be within the unit's bins for only some of its rows.
    const TimeSpan span = cutout_.span_in_band();
    first_row_ = std::min(static_cast<int>(row_at(span.first_s) + 1e-6), plan_.rows() - 1);
    end_row_ = std::clamp(static_cast<int>(std::ceil(row_at(span.last_s) - 1e-6)), first_row_ + 1,
                          plan_.rows());
  }

  [[nodiscard]] SignalPictures waterfall() const {
    WaterfallView view{.span = {time_of(first_row_), time_of(end_row_)}};
    const auto [low, high] =
        std::ranges::minmax(track_through(cutout_, view.span), {}, &Tangent::frequency_hz);
    const double width_hz =
        std::max(1.4 * (high.frequency_hz - low.frequency_hz + 2 * cutout_.half_width_hz),
                 kFewestShownBins * bin_hz_);
    const double lowest_hz = cutout_.lowest_hz();
    const double middle_hz = std::clamp((low.frequency_hz + high.frequency_hz) / 2, lowest_hz,
                                        lowest_hz + cutout_.rate_hz());
    view.left_hz = std::max(middle_hz - width_hz / 2, lowest_hz);
    view.right_hz = std::min(middle_hz + width_hz / 2, lowest_hz + cutout_.rate_hz());

    // Where there are more rows than lines of pixels, a line has their mean.
    std::vector<double> pixels(size_t{kWaterfallWidth} * kWaterfallHeight);
    const int rows = end_row_ - first_row_;
    std::vector<double> powers;
    for (int y = 0, held = -1; y < kWaterfallHeight; ++y) {
      const int first = first_row_ + y * rows / kWaterfallHeight;
      const int end = std::max(first_row_ + (y + 1) * rows / kWaterfallHeight, first + 1);
      for (int row = first; row < end; ++row) {
        if (std::exchange(held, row) != row) powers = row_of_view(view, row);
        const double time_s =
            std::lerp(view.span.first_s, view.span.last_s, (y + 0.5) / kWaterfallHeight);
        add_line(view, powers, end - first > 1 ? 0 : shift_within_row(row, time_s),
                 1.0 / (end - first),
                 std::span(pixels).subspan(size_t{kWaterfallWidth} * y, kWaterfallWidth));
      }
    }
    const double scatter =
        rows_->scatter() / std::sqrt(smear_ * std::max(1.0 * rows / kWaterfallHeight, 1.0));
    // The scale is the signal's own, so that a far stronger neighbour does not leave it dark.
    const double own =
        cutout_.signal.cn0_hz / std::max(smear_ * bin_hz_, 2 * cutout_.half_width_hz);
    const double brightest =
        std::max(std::min(std::ranges::max(pixels), 1 + 3 * own), 1 + 4 * scatter);
    return paint_waterfall(cutout_, view, pixels, decibels(std::max(1 - 1.5 * scatter, 0.5)),
                           decibels(brightest));
  }

  // Of the rows in which the signal shows: at one frequency, and along its track.
  [[nodiscard]] v1::SignalPlots::Spectra spectra() const {
    const Signal& signal = cutout_.signal;
    const int first =
        std::clamp(static_cast<int>(std::lround(row_at(signal.first_s))), first_row_, end_row_ - 1);
    const int end =
        std::clamp(static_cast<int>(std::lround(row_at(signal.last_s))), first + 1, end_row_);
    const int reach = static_cast<int>(std::min<double>(
        std::max({kFewestShownBins, kShownSmears * smear_, 1.4 * cutout_.half_width_hz / bin_hz_}),
        plan_.bins() / 2.0 + 1));
    // Both are what the power has beyond the noise.
    std::vector<double> before(2 * reach + 1);
    std::vector<double> after(before.size());
    for (int row = first; row < end; ++row) {
      const std::vector<double> still = rows_->powers({row, bin_at(signal.frequency_hz), reach, 0});
      const std::vector<double> moving = rows_->powers(on_track(row, reach));
      for (size_t i = 0; i < after.size(); ++i) {
        before[i] += (still[i] - 1) / (end - first);
        after[i] += (moving[i] - 1) / (end - first);
      }
    }
    const int shown = reach_clear_of_others(
        after, static_cast<int>(3 * smear_ + cutout_.half_width_hz / bin_hz_), reach);
    const auto plot = [&](const std::vector<double>& excess) {
      std::vector<PlotPoint> points;
      for (int bin = -shown; bin <= shown; ++bin)
        points.push_back({bin * bin_hz_, 1 + excess[reach + bin]});
      return curve_of(points);
    };
    v1::SignalPlots::Spectra pair;
    pair.set_center_hz(signal.frequency_hz);
    pair.set_first_s(time_of(first));
    pair.set_last_s(time_of(end));
    *pair.mutable_before() = plot(before);
    *pair.mutable_after() = plot(after);
    return pair;
  }

  [[nodiscard]] v1::SignalPlots::Shape power_along_track() const {
    const int reach =
        static_cast<int>(std::min<double>(cutout_.half_width_hz / bin_hz_, plan_.bins()));
    std::vector<PlotPoint> points;
    for (int row = first_row_; row < end_row_; ++row) {
      const std::vector<double> powers = rows_->powers(on_track(row, reach));
      points.push_back(
          {time_of(row + 0.5), std::reduce(powers.begin(), powers.end()) / (2 * reach + 1)});
    }
    return shape_of_tone(points);
  }

 private:
  static double decibels(double power) { return 10 * std::log10(power); }
  [[nodiscard]] double time_of(double row) const { return cutout_.frame.start_s + row * row_s_; }
  [[nodiscard]] double row_at(double time_s) const {
    return (time_s - cutout_.frame.start_s) / row_s_;
  }
  [[nodiscard]] double bin_at(double hz) const {
    return (hz - cutout_.band.base_frequency_hz()) / bin_hz_;
  }

  [[nodiscard]] RowRequest on_track(int row, int reach) const {
    const Tangent tangent = cutout_.track_at(time_of(row + 0.5));
    return {row, bin_at(tangent.frequency_hz), reach, tangent.drift_hz_per_s * row_s_ / bin_hz_};
  }

  // De-chirping has straightened the voltages' track within each row, and this slants it again.
  [[nodiscard]] double shift_within_row(int row, double time_s) const {
    if (!plan_.of_voltages()) return 0;
    return (cutout_.frequency_at(time_s) - cutout_.frequency_at(time_of(row + 0.5))) / bin_hz_;
  }

  [[nodiscard]] std::vector<double> row_of_view(const WaterfallView& view, int row) const {
    RowRequest request = on_track(row, 0);
    request.middle_bin = std::round(bin_at((view.left_hz + view.right_hz) / 2));
    request.reach = static_cast<int>((view.right_hz - view.left_hz) / 2 / bin_hz_ +
                                     std::abs(request.bins_a_row) / 2) +
                    3;
    return rows_->powers(request);
  }

  // A pixel takes its strongest bin.
  void add_line(const WaterfallView& view, const std::vector<double>& powers, double shift,
                double weight, std::span<double> line) const {
    const double middle_bin = std::round(bin_at((view.left_hz + view.right_hz) / 2));
    const double left =
        bin_at(view.left_hz) - middle_bin - shift + static_cast<double>(powers.size()) / 2;
    const double pixel_bins = (view.right_hz - view.left_hz) / bin_hz_ / kWaterfallWidth;
    const auto bin_of = [&](int x) {
      return static_cast<ptrdiff_t>(
          std::clamp(left + x * pixel_bins, 0.0, static_cast<double>(powers.size()) - 1));
    };
    for (int x = 0; x < kWaterfallWidth; ++x) {
      line[x] +=
          weight * *std::max_element(powers.begin() + bin_of(x),
                                     powers.begin() + std::max(bin_of(x + 1), bin_of(x) + 1));
    }
  }

  Plan plan_;
  Cutout cutout_;
  std::unique_ptr<UnitRows> rows_;
  double bin_hz_;
  double row_s_;
  double smear_ = 1;
  int first_row_ = 0;
  int end_row_ = 0;
};

}  // namespace

SignalPictures draw_tone(const ResultReader& reader, const SignalToDraw& source) {
  if (source.unit.settings.samples().data().empty()) return {};
  const TonePainter painter(reader, source);
  SignalPictures pictures = painter.waterfall();
  *pictures.plots.mutable_spectra() = painter.spectra();
  *pictures.plots.mutable_shape() = painter.power_along_track();
  return pictures;
}

}  // namespace chirpgrid::tones
