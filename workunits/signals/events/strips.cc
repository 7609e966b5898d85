#include "workunits/signals/events/strips.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "workunits/signals/events/rows.h"

namespace chirpgrid::events {
namespace {

// The fine bins of voltages have so many paths that a faint signal further off is lost among them.
constexpr double kMostWanderBins = 768;
constexpr double kMostErrorBins = 1024;
constexpr double kLeastStripTones = 24;  // The paths' scatter is measured across them.
// Slots overlap in time, and their rows do not line up.
constexpr double kMostRowOverlap = 0.3;
constexpr int kTimesTried = 16;

// From a track to the edge of its strip.
double strip_reach_hz(const UnitRow& row, const Prediction& track) {
  return std::max(std::min(kWanderHz, kMostWanderBins * row.bin_hz),
                  kLeastStripTones * tone_width_hz(row, track.drift_hz_per_s)) +
         std::min(4 * track.frequency_error_hz, kMostErrorBins * row.bin_hz) +
         std::abs(track.drift_hz_per_s) * row.length_s / 2;
}

UnitRow usual_row(const ScanPart& part) {
  if (part.channel_step_hz && part.spectrum_s) {
    return {.length_s = *part.spectrum_s,
            .bin_hz = std::abs(*part.channel_step_hz),
            .degrees_of_freedom = 2};
  }
  const double length_s = std::min(kLongestRowS, part.duration_s / 4);
  return {.length_s = length_s, .bin_hz = 1 / length_s};
}

RecordedBand band_of_strip(const ScanPart& part, const Prediction& track) {
  const double reach_hz =
      strip_reach_hz(usual_row(part), track) + std::abs(track.drift_hz_per_s) * part.duration_s / 2;
  const double middle_hz = track.frequency_at(part.start_s + part.duration_s / 2);
  return {middle_hz - reach_hz, middle_hz + reach_hz};
}

// Units overlap, and a recording may have been searched twice. Of the rows of one time, this keeps
// that which holds most round the track.
Strip without_repeats(Strip rows, const Prediction& track) {
  const auto rank = [&](const UnitRow& row) {
    const double center_hz = track.frequency_at(row.middle_s());
    const double held_hz = std::min(center_hz - row.low_hz, row.high_hz() - center_hz);
    return std::tuple(-std::min(held_hz / strip_reach_hz(row, track), 0.9), row.start_s,
                      row.polarisation, row.low_hz);
  };
  std::ranges::sort(rows, {}, rank);
  Strip strip;
  std::map<int, std::set<double>> middles;  // By polarisation.
  for (UnitRow& row : rows) {
    std::set<double>& taken = middles[row.polarisation];
    const double apart_s = (1 - kMostRowOverlap) * row.length_s;
    if (taken.lower_bound(row.middle_s() - apart_s) != taken.upper_bound(row.middle_s() + apart_s))
      continue;
    taken.insert(row.middle_s());
    strip.push_back(std::move(row));
  }
  std::ranges::stable_sort(strip, {}, &UnitRow::start_s);
  return strip;
}

bool is_blind_at(const ScanUnit& unit, double time_s, double frequency_hz) {
  constexpr double kWhollyBlindShare = 0.9;
  time_s -= unit.frame.start_s;
  return unit.blindness.blinded_share() > kWhollyBlindShare ||
         std::ranges::any_of(unit.blindness.blinded(), [&](const v1::BlindRange& range) {
           return frequency_hz >= range.low_hz() && frequency_hz <= range.high_hz() &&
                  time_s >= range.first_s() && time_s <= range.last_s();
         });
}

}  // namespace

double strip_values(const ScanPart& part, const Prediction& track) {
  constexpr double kMostRows = 4096;  // Short spectra are averaged.
  const UnitRow row = usual_row(part);
  const double values_a_bin = row.of_voltages() ? 4 : 1;  // There may be two polarisations.
  return values_a_bin * std::min(part.duration_s / row.length_s, kMostRows) * 2 *
         strip_reach_hz(row, track) / row.bin_hz;
}

RecordingUnits::RecordingUnits(ScanArchive& archive, const ScanPart& part)
    : archive_(archive), part_(part) {
  std::vector<BandIndex<ScanUnit>::Entry> entries;
  for (ScanUnit& unit : archive.units_of(part.id)) {
    if (!unit.is_measured) continue;
    const UnitFrame frame = unit.frame;
    searched_ = {std::min(searched_.first_s, frame.start_s),
                 std::max(searched_.last_s, frame.start_s + frame.duration_s)};
    entries.emplace_back(RecordedBand{frame.low_hz, frame.high_hz}, std::move(unit));
  }
  units_ = BandIndex<ScanUnit>(std::move(entries));
}

std::optional<Sighting> RecordingUnits::obstacle_at(double time_s, double frequency_hz) const {
  std::optional<Sighting> obstacle = Sighting::kUncovered;
  for (const ScanUnit* unit : units_.meeting({frequency_hz, frequency_hz})) {
    if (time_s < unit->frame.start_s || time_s > unit->frame.start_s + unit->frame.duration_s)
      continue;
    if (is_blind_at(*unit, time_s, frequency_hz)) return Sighting::kBlinded;
    if (unit->is_searched) obstacle.reset();
    if (obstacle) obstacle = Sighting::kUnsearched;
  }
  return obstacle;
}

std::optional<Sighting> RecordingUnits::obstacle_to(const Prediction& track) const {
  if (searched_.length_s() < 0) return Sighting::kUnsearched;
  std::map<Sighting, int> times;
  int all = 0;
  for (int i = 0; i < kTimesTried; ++i) {
    const double time_s = std::lerp(searched_.first_s, searched_.last_s, (i + 0.5) / kTimesTried);
    if (const auto obstacle = obstacle_at(time_s, track.frequency_at(part_.start_s + time_s))) {
      ++times[*obstacle];
      ++all;
    }
  }
  if (2 * all <= kTimesTried) return std::nullopt;
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

std::vector<Strip> RecordingUnits::cut_strips(std::span<const Prediction> tracks) const {
  std::vector<BandIndex<size_t>::Entry> bands;
  std::set<UnitId> wanted;
  for (size_t i = 0; i < tracks.size(); ++i) {
    bands.emplace_back(band_of_strip(part_, tracks[i]), i);
    for (const ScanUnit* unit : units_.meeting(bands.back().first)) wanted.insert(unit->frame.unit);
  }
  const BandIndex<size_t> index(std::move(bands));
  std::vector<Strip> strips(tracks.size());
  const auto share_out = [&](std::vector<UnitRow> rows) {
    for (UnitRow& row : rows) {
      row.start_s += part_.start_s;
      for (const size_t* i : index.meeting({row.low_hz, row.high_hz()})) {
        const double center_hz = tracks[*i].frequency_at(row.middle_s());
        if (center_hz < row.low_hz || center_hz > row.high_hz()) continue;
        const double reach_hz = strip_reach_hz(row, tracks[*i]);
        round_to_steps(
            strips[*i].emplace_back(cut_row(row, {center_hz - reach_hz, center_hz + reach_hz})));
      }
    }
  };
  archive_.read_units(part_.id, {wanted.begin(), wanted.end()}, false,
                      [&](const UnitSamples& unit) { share_out(rows_of(unit, kLongestRowS)); });
  share_out(archive_.kept_rows(part_.id));
  for (size_t i = 0; i < tracks.size(); ++i)
    strips[i] = without_repeats(std::move(strips[i]), tracks[i]);
  return strips;
}

}  // namespace chirpgrid::events
