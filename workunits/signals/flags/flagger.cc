#include "workunits/signals/flags/flagger.h"

#include <algorithm>

#include "server/signals/stored_messages.h"
#include "server/store/work/units.h"
#include "workunits/formats/sky_position.h"
#include "workunits/signals/flags/flags.h"

namespace chirpgrid::server {
namespace {

constexpr double kUnixEpochJulianDate = 2440587.5;

}  // namespace

void locate_loose_unit(sqlite::Database& db, SignalRow& row) {
  if (row.recording_id) return;
  const auto unit = parse_stored<v1::Unit>(store::unit_input(db, row.unit_id).settings);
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
  Interference read{store::frequency_masks(db_, project), OffTargetScans(db_, project, index_)};
  return projects_.emplace(project, std::move(read)).first->second;
}

std::optional<RecordingId> Flagger::seen_off_target_in(store::StoredSignal& stored) {
  SignalRow& row = stored.row;
  if (stored.off_target) return row.recording_id;
  OffTargetScans& scans = interference_in(row.project_id).off_target;
  if (scans.empty()) return std::nullopt;
  locate_loose_unit(db_, row);
  return scans.showing(row, stored.duration_s.value_or(row.signal.last_s));
}

bool Flagger::earns(Flag flag, store::StoredSignal& stored) {
  SignalRow& row = stored.row;
  switch (flag) {
    case Flag::kZeroDrift:
      return has_zero_drift(row.signal);
    case Flag::kDcLine:
      return stored.receiver && is_dc_line(row.signal, stored.receiver->center_hz);
    case Flag::kMasked:
      return std::ranges::any_of(interference_in(row.project_id).masks,
                                 [&](const store::FrequencyMask& mask) {
                                   return is_masked(row.signal, mask.low_hz, mask.high_hz);
                                 });
    case Flag::kOffTarget:
      row.off_target_recording = seen_off_target_in(stored);
      return row.off_target_recording.has_value();
    case Flag::kBroadband:
      return row.signal.broadband;
    case Flag::kImage:
      row.image_of = images_.source_of(stored);
      return row.image_of.has_value();
  }
  return false;
}

bool Flagger::flag(store::StoredSignal& stored, const SignalQuery& query) {
  for (const Flag flag : kFlags) {
    const bool has = earns(flag, stored);
    if (std::ranges::count(has ? query.without_flags : query.with_flags, flag) > 0) return false;
    if (has) stored.row.flags.push_back(flag);
  }
  return true;
}

}  // namespace chirpgrid::server
