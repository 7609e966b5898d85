#include "workunits/signals/flags/flagger.h"

#include <algorithm>

#include "workunits/formats/sky_position.h"
#include "workunits/signals/flags/flags.h"

namespace chirpgrid {
namespace {

constexpr double kUnixEpochJulianDate = 2440587.5;

}  // namespace

// A unit that was added as a file knows its own date and pointing. This puts them in its row.
void Flagger::locate_file_unit(SignalRow& row) {
  if (row.recording_id) return;
  const v1::Unit unit = catalogue_.unit_settings(row.unit_id);
  if (has_start_date(unit)) {
    row.start = Time(Seconds((unit.start_julian_date() - kUnixEpochJulianDate) * 86400));
  }
  if (unit.pointings().empty()) return;
  const v1::Pointing pointing = pointing_at(unit, row.signal.time_s);
  row.right_ascension_hours = pointing.right_ascension_hours();
  row.declination_degrees = pointing.declination_degrees();
}

Flagger::Interference& Flagger::interference_in(ProjectId project) {
  if (const auto known = projects_.find(project); known != projects_.end()) return known->second;
  Interference read{catalogue_.frequency_masks(project),
                    OffTargetScans(catalogue_, project, index_)};
  return projects_.emplace(project, std::move(read)).first->second;
}

std::optional<RecordingId> Flagger::seen_off_target_in(UnflaggedSignal& found) {
  SignalRow& row = found.row;
  if (found.off_target) return row.recording_id;
  OffTargetScans& scans = interference_in(row.project_id).off_target;
  if (scans.empty()) return std::nullopt;
  locate_file_unit(row);
  return scans.showing(row, found.duration_s.value_or(row.signal.last_s));
}

bool Flagger::earns(Flag flag, UnflaggedSignal& found) {
  SignalRow& row = found.row;
  switch (flag) {
    case Flag::kZeroDrift:
      return has_zero_drift(row.signal);
    case Flag::kDcLine:
      return row.signal.dc || (found.receiver && is_dc_line(row.signal, found.receiver->center_hz));
    case Flag::kMasked:
      return std::ranges::any_of(interference_in(row.project_id).masks, [&](const auto& mask) {
        return row.signal.frequency_hz >= mask.low_hz && row.signal.frequency_hz <= mask.high_hz;
      });
    case Flag::kOffTarget:
      row.off_target_recording = seen_off_target_in(found);
      return row.off_target_recording.has_value();
    case Flag::kBroadband:
      return row.signal.broadband;
    case Flag::kImage:
      row.image_of = images_.source_of(found);
      return row.image_of.has_value();
  }
  return false;
}

bool Flagger::flag(UnflaggedSignal& found, const SignalQuery& query) {
  for (const Flag flag : kFlags) {
    const bool has = earns(flag, found);
    if (std::ranges::count(has ? query.without_flags : query.with_flags, flag) > 0) return false;
    if (has) found.row.flags.push_back(flag);
  }
  locate_file_unit(found.row);
  frames_.fill(found.row);
  return true;
}

}  // namespace chirpgrid
