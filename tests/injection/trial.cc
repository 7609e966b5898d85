#include "tests/injection/trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/workunits/split/split_units.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {
namespace {

MadeUpTone draw_drifting_track(const Trial& trial, Draws& draws) {
  const Stream& stream = trial.layout.stream;
  const double low_hz = stream.low_hz() - stream.center_frequency_hz;
  const double high_hz = stream.high_hz() - stream.center_frequency_hz;
  const double most_hz_per_s =
      std::min(trial.settings.max_drift_hz_per_s, (high_hz - low_hz) / 2 / trial.duration_s());
  if (most_hz_per_s <= trial.least_drift_hz_per_s()) {
    throw std::runtime_error(
        fmt::format("in so short a recording, drifts must reach over {:.2g} Hz/s",
                    trial.least_drift_hz_per_s()));
  }
  const double speed_hz_per_s = draws.between(trial.least_drift_hz_per_s(), most_hz_per_s);
  const double sweep_hz = speed_hz_per_s * trial.duration_s();
  const double lowest_hz = draws.between(low_hz, high_hz - sweep_hz);
  return draws.one_in(2) ? MadeUpTone{lowest_hz, speed_hz_per_s}
                         : MadeUpTone{lowest_hz + sweep_hz, -speed_hz_per_s};
}

}  // namespace

Trial::Trial(const Stream& stream, double max_drift_hz_per_s, double false_alarms) {
  settings.false_alarms = false_alarms;
  settings.max_drift_hz_per_s = max_drift_hz_per_s;
  layout = lay_out_one(stream, settings);
  if (layout.units() == 0) throw std::runtime_error("the recordings are too short to search");
  drift_step_hz_per_s = make_plan(layout.blank_unit(0)).chirp_step_hz_per_s /
                        std::max(layout.unit.narrowband().follow_up().drifts_a_step(), 1U);
}

bool Trial::is_row_of(const MadeUpTone& tone, const ExportedSignal& row) const {
  return row.type == "spike" &&
         std::abs(row.frequency_hz - tone.frequency_hz(row.time_s)) <= tolerance_hz() &&
         std::abs(row.drift_hz_per_s - tone.drift_hz_per_s) <= tolerance_hz_per_s();
}

bool tracks_meet(const MadeUpTone& a, const MadeUpTone& b, double duration_s) {
  constexpr double kApartHz = 10;
  const double first_hz = a.start_hz - b.start_hz;
  const double last_hz = a.frequency_hz(duration_s) - b.frequency_hz(duration_s);
  return std::min(first_hz, last_hz) < kApartHz && std::max(first_hz, last_hz) > -kApartHz;
}

std::vector<MadeUpTone> draw_clear_tracks(
    const Trial& trial, int count, const std::function<double(const MadeUpTone&)>& clearance_hz,
    Draws& draws) {
  constexpr int kTries = 2000;
  std::vector<MadeUpTone> tracks;
  for (int i = 0; i < count; ++i) {
    const bool wants_near = draws.one_in(3);
    for (int tries = 0; tries < 2 * kTries; ++tries) {
      const MadeUpTone track = draw_drifting_track(trial, draws);
      const double distance_hz = clearance_hz(track);
      const auto meets = [&](const MadeUpTone& other) {
        return tracks_meet(other, track, trial.duration_s());
      };
      if (distance_hz < kClearanceHz || std::ranges::any_of(tracks, meets)) continue;
      if (wants_near && tries < kTries && distance_hz > 2 * kClearanceHz) continue;
      tracks.push_back(track);
      break;
    }
  }
  return tracks;
}

bool take_unflagged_row(const Trial& trial, const MadeUpTone& tone, ExportedSignals& rows) {
  const auto row = std::ranges::find_if(rows, [&](const ExportedSignal& one) {
    return one.flags.empty() && trial.is_row_of(tone, one);
  });
  if (row == rows.end()) return false;
  rows.erase(row);
  return true;
}

std::string describe_tone(const MadeUpTone& tone) {
  return fmt::format("tone from {:.2f} Hz at {:.3f} Hz/s", tone.start_hz, tone.drift_hz_per_s);
}

void print_rows_near(const MadeUpTone& tone, const ExportedSignals& rows, double within_hz) {
  for (const ExportedSignal& row : rows) {
    const double off_hz = row.frequency_hz - tone.frequency_hz(row.time_s);
    if (std::abs(off_hz) <= within_hz) fmt::print("  {:+.2f} Hz: row {}\n", off_hz, row.describe());
  }
}

}  // namespace chirpgrid
