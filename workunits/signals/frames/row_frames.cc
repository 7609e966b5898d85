#include "workunits/signals/frames/row_frames.h"

#include "common/text.h"
#include "common/utc.h"
#include "workunits/recordings/observatories.h"

namespace chirpgrid {

std::optional<Observatory> observatory_of(Catalogue& catalogue, const SignalRow& row) {
  if (row.recording_id) return catalogue.recording(*row.recording_id).observatory;
  // SETI@home's header has coordinates too, but counts longitude westwards at one of its two
  // telescopes and eastwards at the other.
  return observatory_named(first_match(catalogue.unit_settings(row.unit_id).imported_header(),
                                       "<name>(Arecibo|Green Bank) "));
}

std::optional<Barycentric> barycentric_of(const SignalRow& row, ObservatoryMotion* motion) {
  const Signal& signal = row.signal;
  if (row.is_barycentric) return Barycentric{signal.frequency_hz, signal.drift_hz_per_s, 0};
  const bool has_date =
      row.start && utc_from_unix(row.start->time_since_epoch().count(), signal.time_s);
  if (motion == nullptr || !has_date || row.frequency_is_offset || !row.right_ascension_hours ||
      !row.declination_degrees) {
    return std::nullopt;
  }
  return motion->to_barycentre(*row.start + Seconds(signal.time_s),
                               {*row.right_ascension_hours, *row.declination_degrees},
                               signal.frequency_hz, signal.drift_hz_per_s);
}

RowFrames::Origin RowFrames::look_up_origin(const SignalRow& row) {
  Origin origin{nullptr,
                row.recording_id && catalogue_.recording(*row.recording_id).is_barycentric};
  if (const std::optional<Observatory> site = observatory_of(catalogue_, row)) {
    const std::array place{site->latitude_degrees, site->longitude_degrees, site->height_m};
    origin.motion = &sites_.try_emplace(place, *site).first->second;
  }
  return origin;
}

void RowFrames::fill(SignalRow& row) {
  const auto [origin, is_new] = row.recording_id ? origins_.try_emplace(*row.recording_id)
                                                 : origins_.try_emplace(row.unit_id);
  if (is_new) origin->second = look_up_origin(row);
  row.is_barycentric = origin->second.is_barycentric;
  row.barycentric = barycentric_of(row, origin->second.motion);
}

}  // namespace chirpgrid
