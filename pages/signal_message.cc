#include "pages/signal_message.h"

namespace chirpgrid::pages {
namespace {

void copy_measurements(const Signal& signal, v1::SiteSignal& out) {
  out.set_type(detection_type_name(signal.type));
  out.set_frequency_hz(signal.frequency_hz);
  out.set_drift_hz_per_s(signal.drift_hz_per_s);
  out.set_time_s(signal.time_s);
  out.set_power(signal.power);
  out.set_noise_chance(signal.noise_chance);
  out.set_frequency_error_hz(signal.frequency_error_hz);
  out.set_drift_error_hz_per_s(signal.drift_error_hz_per_s);
  out.set_resolution_hz(signal.resolution_hz);
  out.set_period_s(signal.period_s);
  out.set_delay_s(signal.delay_s);
  out.set_first_s(signal.first_s);
  out.set_last_s(signal.last_s);
  out.set_detections(signal.detections);
  if (signal.cn0_hz > 0) out.set_cn0_db_hz(signal.cn0_db_hz());
}

}  // namespace

void copy_signal(const SignalRow& row, v1::SiteSignal& out) {
  out.set_id(number(row.id));
  copy_measurements(row.signal, out);
  for (const Flag flag : row.flags) out.add_flags(std::string(flag_name(flag)));
  out.set_frequency_is_offset(row.frequency_is_offset);
  out.set_project(row.project);
  out.set_unit(row.unit);
  out.set_recording_id(row.recording_id ? number(*row.recording_id) : 0);
  out.set_recording(row.recording);
  out.set_source(row.source);
  if (row.start) out.set_start_unix_s(row.start->time_since_epoch().count());
  if (row.right_ascension_hours) out.set_right_ascension_hours(*row.right_ascension_hours);
  if (row.declination_degrees) out.set_declination_degrees(*row.declination_degrees);
  if (row.polarisation) out.set_polarisation(*row.polarisation);
  if (row.image_of) out.set_image_of_id(number(*row.image_of));
  if (row.off_target_recording) out.set_off_target_recording_id(number(*row.off_target_recording));
}

v1::SignalList signal_list(std::span<const SignalRow> rows) {
  v1::SignalList list;
  for (const SignalRow& row : rows) copy_signal(row, *list.add_signals());
  return list;
}

}  // namespace chirpgrid::pages
