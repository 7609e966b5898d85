// An event's scans, one under another, over the frequencies of its whole track.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "workunits/signals/events/event.h"
#include "workunits/signals/events/rows.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {
namespace {

constexpr int kPanelLines = 96;
constexpr double kFewestPanelBins = 96;
constexpr double kTellingRowPower = 40;  // Voltages' rows are made long enough to give this.

// The powers over the noise of one panel. Where rows overlap, a pixel has their mean.
class PanelPixels {
 public:
  PanelPixels(const EventScan& scan, RecordedBand band)
      : track_(scan.track), view_{{0, scan.recording.duration_s}, band.low_hz, band.high_hz} {}

  [[nodiscard]] bool shows(const UnitFrame& unit) const {
    return unit.low_hz < view_.right_hz && unit.high_hz > view_.left_hz;
  }
  [[nodiscard]] bool is_empty() const { return std::ranges::max(counts_) == 0; }

  void add(const UnitRow& whole) {
    const double drift = track_.drift_at(whole.middle_s());
    const double margin_hz = std::abs(drift) * whole.length_s + 4 * whole.bin_hz;
    const UnitRow row =
        events::cut_row(whole, {view_.left_hz - margin_hz, view_.right_hz + margin_hz});
    if (row.bins() == 0) return;
    // A slow tone is sharpest in a filterbank's own channels.
    const double width_hz =
        row.of_voltages() ? row.bin_hz : std::max(row.bin_hz, std::abs(drift) * row.length_s);
    const int reach = row.bins() / 2;
    const std::vector<events::Cell> cells = events::cells_of(
        row, {row.low_hz + reach * row.bin_hz, drift, row.bin_hz, reach, width_hz, true});
    const int first = line_at(row.start_s);
    for (int line = first; line < std::max(line_at(row.start_s + row.length_s), first + 1);
         ++line) {
      // De-chirping has straightened the voltages' track within the row, and this slants it again.
      const double away_s =
          std::clamp(time_of(line) - row.middle_s(), -row.length_s / 2, row.length_s / 2);
      if (line < kPanelLines) add_line(row, cells, row.of_voltages() ? drift * away_s : 0, line);
    }
  }

  void append_powers(std::vector<double>& all) const {
    for (size_t i = 0; i < sums_.size(); ++i) {
      if (counts_[i] > 0) all.push_back(power(i));
    }
  }

  // The brightest pixel of each line, of those on the track.
  void append_track_powers(std::vector<double>& all) const {
    constexpr int kNearPixels = 8;
    for (int line = 0; line < kPanelLines; ++line) {
      const auto middle =
          std::lround((track_.frequency_at(time_of(line)) - view_.left_hz) / pixel_hz());
      double& most = all.emplace_back();
      for (int64_t x = std::max(middle - kNearPixels, 0L);
           x < std::min<int64_t>(middle + kNearPixels, kWaterfallWidth); ++x) {
        most = std::max(most, power(int64_t{line} * kWaterfallWidth + x));
      }
    }
  }

  [[nodiscard]] SignalPictures paint(double darkest, double brightest) const {
    Cutout outline;
    for (const double time_s : {view_.span.first_s, view_.span.last_s})
      outline.track.push_back({time_s, track_.frequency_at(time_s), track_.drift_at(time_s)});
    std::vector<double> pixels;
    for (size_t y = 0; y < kWaterfallHeight; ++y) {
      for (size_t x = 0; x < kWaterfallWidth; ++x)
        pixels.push_back(
            std::max(power(y * kPanelLines / kWaterfallHeight * kWaterfallWidth + x), darkest));
    }
    return paint_waterfall(outline, view_, pixels, 10 * std::log10(darkest),
                           10 * std::log10(brightest));
  }

 private:
  [[nodiscard]] double pixel_hz() const {
    return (view_.right_hz - view_.left_hz) / kWaterfallWidth;
  }
  [[nodiscard]] int line_at(double time_s) const {
    return static_cast<int>(std::lround(time_s / view_.span.last_s * kPanelLines));
  }
  [[nodiscard]] double time_of(int line) const {
    return (line + 0.5) / kPanelLines * view_.span.last_s;
  }
  [[nodiscard]] double power(size_t pixel) const {
    return counts_[pixel] > 0 ? sums_[pixel] / counts_[pixel] : 0;
  }

  // A pixel takes its strongest cell.
  void add_line(const UnitRow& row, const std::vector<events::Cell>& cells, double shift_hz,
                int line) {
    const float scatter =
        row.of_voltages() ? 1 : static_cast<float>(std::sqrt(2 / row.degrees_of_freedom));
    const auto cell_at = [&](int x) {
      return std::llround(row.bin_at(view_.left_hz + x * pixel_hz() - shift_hz));
    };
    for (int x = 0; x < kWaterfallWidth; ++x) {
      const int64_t end = std::min<int64_t>(std::max(cell_at(x + 1), cell_at(x) + 1), row.bins());
      float most = -INFINITY;
      for (int64_t i = std::max<int64_t>(cell_at(x), 0); i < end; ++i) {
        if (cells[i].bins > 0) most = std::max(most, cells[i].excess / cells[i].bins);
      }
      if (std::isinf(most)) continue;
      sums_[line * kWaterfallWidth + x] += 1 + scatter * most;
      ++counts_[line * kWaterfallWidth + x];
    }
  }

  ScanTrack track_;
  WaterfallView view_;
  std::vector<float> sums_ = std::vector<float>(size_t{kPanelLines} * kWaterfallWidth);
  std::vector<float> counts_ = sums_;
};

double quantile_of(std::vector<double>& values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

class Stack {
 public:
  explicit Stack(const Event& event) : event_(event) {
    const auto own =
        std::ranges::find(event.scans, event.row.recording_id, &EventScan::recording_id);
    const size_t count = std::min(event.scans.size(), kMostPanels);
    first_ = std::min<size_t>(std::max<ptrdiff_t>(own - event.scans.begin() - 1, 0),
                              event.scans.size() - count);
    const std::span shown = std::span(event.scans).subspan(first_, count);
    RecordedBand band{INFINITY, -INFINITY};
    for (const EventScan& scan : shown) {
      for (const double time_s : {0.0, scan.recording.duration_s}) {
        const double hz = scan.track.frequency_at(time_s);
        band = {std::min(band.low_hz, hz), std::max(band.high_hz, hz)};
      }
    }
    const double bin_hz = std::abs(shown[0].recording.channel_step_hz.value_or(1 / row_s()));
    const double half_hz =
        std::max({0.7 * (band.high_hz - band.low_hz), kFewestPanelBins / 2 * bin_hz,
                  10 * event.row.signal.frequency_error_hz});
    const double middle_hz = std::midpoint(band.low_hz, band.high_hz);
    for (const EventScan& scan : shown)
      panels_.emplace_back(scan, RecordedBand{middle_hz - half_hz, middle_hz + half_hz});
  }

  // For voltages. A strong signal needs no rows longer than a few lines, and they would blur it.
  [[nodiscard]] double row_s() const {
    const double least_s = 2 * event_.scans[first_].recording.duration_s / kPanelLines;
    const double wanted_s = std::max(kTellingRowPower / event_.row.signal.cn0_hz, least_s);
    return std::exp2(std::round(std::log2(std::min(wanted_s, events::kLongestRowS))));
  }
  [[nodiscard]] size_t size() const { return panels_.size(); }
  [[nodiscard]] const EventScan& scan(size_t panel) const { return event_.scans[first_ + panel]; }
  PanelPixels& pixels(size_t panel) { return panels_[panel]; }

  // The colours are the signal's own, so that a far stronger neighbour does not leave it dark.
  [[nodiscard]] std::vector<EventPanel> paint() const {
    std::vector<double> all;
    std::vector<double> on_track{0};
    for (size_t i = 0; i < size(); ++i) {
      panels_[i].append_powers(all);
      if (scan(i).sighting == Sighting::kListed) panels_[i].append_track_powers(on_track);
    }
    if (all.empty()) all = {1};
    const double median = quantile_of(all, 0.5);
    const double darkest = std::max(median, 0.5);
    const double brightest =
        std::max({quantile_of(on_track, 0.8), median + 6 * (quantile_of(all, 0.84) - median),
                  1.01 * darkest});
    std::vector<EventPanel> painted;
    for (size_t i = 0; i < size(); ++i) {
      const bool is_empty = panels_[i].is_empty();
      painted.push_back(
          {is_empty ? SignalPictures{} : panels_[i].paint(darkest, brightest), first_ + i});
      if (!is_empty) continue;
      painted.back().plots.set_why_missing(scan(i).sighting == Sighting::kUncovered
                                               ? "This scan does not cover these frequencies."
                                               : "The samples of this scan are gone.");
    }
    return painted;
  }

 private:
  const Event& event_;
  size_t first_ = 0;  // The scan of its first panel.
  std::vector<PanelPixels> panels_;
};

// The panels are by the length of their rows.
void fill_panels(ScanArchive& archive, RecordingId recording,
                 const std::multimap<double, PanelPixels*>& panels) {
  std::vector<UnitId> wanted;
  for (const ScanUnit& unit : archive.units_of(recording)) {
    const auto shows_it = [&](const auto& panel) { return panel.second->shows(unit.frame); };
    if (unit.is_measured && std::ranges::any_of(panels, shows_it))
      wanted.push_back(unit.frame.unit);
  }
  archive.read_units(recording, wanted, true, [&](const UnitSamples& samples) {
    std::vector<UnitRow> rows;
    double made_s = 0;
    for (const auto& [row_s, panel] : panels) {
      if (!panel->shows(samples.unit.frame)) continue;
      if (std::exchange(made_s, row_s) != row_s) rows = events::rows_of(samples, row_s);
      for (const UnitRow& row : rows) panel->add(row);
    }
  });
}

}  // namespace

std::vector<std::vector<EventPanel>> draw_events(ScanArchive& archive,
                                                 std::span<const Event> events) {
  std::vector<Stack> stacks(events.begin(), events.end());
  std::map<RecordingId, std::multimap<double, PanelPixels*>> by_recording;
  for (Stack& stack : stacks) {
    for (size_t i = 0; i < stack.size(); ++i)
      by_recording[stack.scan(i).recording_id].emplace(stack.row_s(), &stack.pixels(i));
  }
  for (const auto& [recording, panels] : by_recording) fill_panels(archive, recording, panels);
  std::vector<std::vector<EventPanel>> drawn;
  drawn.reserve(stacks.size());
  for (const Stack& stack : stacks) drawn.push_back(stack.paint());
  return drawn;
}

}  // namespace chirpgrid
