#include "workunits/signals/frames/row_frames.h"

#include "common/text.h"
#include "common/utc.h"
#include "workunits/recordings/observatories.h"

namespace chirpgrid {
namespace {

// SETI@home's header has coordinates too, but counts longitude westwards at one of its two
// telescopes and eastwards at the other.
std::optional<Observatory> observatory_of_unit(const v1::Unit& unit) {
  return observatory_named(first_match(unit.imported_header(), "<name>(Arecibo|Green Bank) "));
}

}  // namespace

ObservatoryMotion* RowFrames::motion_of(const std::optional<Observatory>& site) {
  if (!site) return nullptr;
  const std::array place{site->latitude_degrees, site->longitude_degrees, site->height_m};
  return &sites_.try_emplace(place, *site).first->second;
}

RowFrames::Origin RowFrames::origin_of(const SignalRow& row) {
  if (!row.recording_id) {
    const auto [unit, is_new] = file_units_.try_emplace(row.unit_id);
    if (is_new)
      unit->second.motion = motion_of(observatory_of_unit(catalogue_.unit_settings(row.unit_id)));
    return unit->second;
  }
  const auto [recording, is_new] = recordings_.try_emplace(*row.recording_id);
  if (is_new) {
    const RecordingFacts facts = catalogue_.recording(*row.recording_id);
    recording->second = {motion_of(facts.observatory), facts.is_barycentric};
  }
  return recording->second;
}

void RowFrames::fill(SignalRow& row) {
  if (row.frequency_is_offset) return;
  const Signal& signal = row.signal;
  const Origin origin = origin_of(row);
  row.is_barycentric = origin.is_barycentric;
  if (origin.is_barycentric) {
    row.barycentric = {signal.frequency_hz, signal.drift_hz_per_s, 0};
  } else if (origin.motion != nullptr && row.right_ascension_hours && row.declination_degrees &&
             row.start && utc_from_unix(row.start->time_since_epoch().count(), signal.time_s)) {
    row.barycentric = origin.motion->to_barycentre(
        *row.start + Seconds(signal.time_s), {*row.right_ascension_hours, *row.declination_degrees},
        signal.frequency_hz, signal.drift_hz_per_s);
  }
}

}  // namespace chirpgrid
