#include "pages/recording_message.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/json.h"
#include "pages/signal_message.h"
#include "workunits/intake/request.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export_events.h"

namespace chirpgrid::pages {
namespace {

constexpr size_t kMostBlindedRanges = 200;

void copy_patch(const Patch& patch, v1::SiteSearch::Range& range) {
  range.set_low_hz(patch.low_hz);
  range.set_high_hz(patch.high_hz);
  range.set_first_s(patch.first_s);
  range.set_last_s(patch.last_s);
}

std::string setting_text(const Json& value) {
  if (value.is_number()) return fmt::format("{}", value.get<double>());
  if (!value.is_array()) return value.is_string() ? value.get<std::string>() : dump_json(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(setting_text(item));
  return fmt::format("{}", fmt::join(items, ","));
}

// A setting goes by its flag, which is what a reader would type to repeat the search.
void copy_settings(const std::string& json, v1::SiteSearch& out) {
  const std::vector<SettingName> names = setting_names();
  const Json settings = parse_json(json);
  for (const auto& item : settings.items()) {
    const auto name =
        std::ranges::find_if(names, [&](const SettingName& one) { return one.key == item.key(); });
    v1::SiteSearch::Setting& setting = *out.add_settings();
    setting.set_name(name == names.end() ? item.key() : name->flag);
    setting.set_value(setting_text(item.value()));
  }
}

void copy_ranges(const std::vector<std::string>& ranges, const v1::SiteRecording& recording,
                 v1::SiteSearch& out) {
  const Patch whole{recording.low_hz(), recording.high_hz(), 0, recording.duration_s()};
  for (const std::string& range : ranges) {
    const Selection asked = parse_selection(range);
    if (asked == Selection{}) return out.clear_ranges();
    const Patch patch{asked.low_hz.value_or(whole.low_hz), asked.high_hz.value_or(whole.high_hz),
                      asked.from_s.value_or(0), asked.to_s.value_or(whole.last_s)};
    copy_patch(overlap_of(patch, whole), *out.add_ranges());
  }
}

std::string observatory_label(const Observatory& place) {
  if (!place.name.empty()) return place.name;
  return fmt::format("{:.4f}, {:.4f}", place.latitude_degrees, place.longitude_degrees);
}

void copy_scan(const EventScan& scan, v1::SiteEvent::Scan& out) {
  const RecordingFacts& facts = scan.recording;
  out.set_recording_id(number(scan.recording_id));
  out.set_recording(facts.name);
  out.set_source(facts.source_name);
  out.set_off_target(facts.off_target);
  if (facts.start) out.set_start_unix_s(facts.start->time_since_epoch().count());
  out.set_sighting(std::string(sighting_name(scan.sighting)));
  for (const SignalId id : scan.signals) out.add_signal_ids(number(id));
  out.set_time_s(scan.track.time_s);
  out.set_frequency_hz(scan.track.frequency_hz);
  out.set_drift_hz_per_s(scan.track.drift_hz_per_s);
  if (scan.sigmas) out.set_sigmas(*scan.sigmas);
}

}  // namespace

v1::SiteRecording recording_message(RecordingId id, const RecordingFacts& facts,
                                    std::span<const Stream> streams) {
  v1::SiteRecording out;
  out.set_id(number(id));
  out.set_name(facts.name);
  out.set_source(facts.source_name);
  if (facts.start) out.set_start_unix_s(facts.start->time_since_epoch().count());
  out.set_duration_s(facts.duration_s);
  if (!streams.empty()) {
    out.set_low_hz(std::ranges::min(streams, {}, &Stream::low_hz).low_hz());
    out.set_high_hz(std::ranges::max(streams, {}, &Stream::high_hz).high_hz());
  }
  out.set_frequency_is_offset(!facts.center_frequency_hz);
  if (facts.right_ascension_hours) out.set_right_ascension_hours(*facts.right_ascension_hours);
  if (facts.declination_degrees) out.set_declination_degrees(*facts.declination_degrees);
  out.set_off_target(facts.off_target);
  if (!facts.cadence.empty()) out.set_cadence(facts.cadence);
  if (facts.observatory) out.set_observatory(observatory_label(*facts.observatory));
  if (facts.channel_step_hz && facts.spectrum_s) {
    out.set_channel_hz(std::abs(*facts.channel_step_hz));
    out.set_spectrum_s(*facts.spectrum_s);
  } else {
    out.set_sample_rate_hz(facts.sample_rate_hz);
  }
  return out;
}

v1::SiteSearch search_outline(const NamedSearch& search, const std::vector<std::string>& ranges,
                              const v1::SiteRecording& recording) {
  v1::SiteSearch out;
  out.set_id(number(search.id));
  copy_settings(search.settings, out);
  copy_ranges(ranges, recording, out);
  return out;
}

v1::SiteSearch search_message(const SearchCoverage& coverage, const v1::SiteRecording& recording) {
  v1::SiteSearch out = search_outline(coverage.search, coverage.ranges, recording);
  out.set_state(search_state(coverage));
  out.set_units(coverage.units.total());
  out.set_searched_units(coverage.units.searched);
  out.set_searched_share(coverage.searched_share);
  out.set_max_drift_hz_per_s(coverage.max_drift_hz_per_s);
  if (const auto& depth = coverage.depth) {
    if (depth->weakest_cn0_db_hz) out.set_weakest_cn0_db_hz(*depth->weakest_cn0_db_hz);
    out.set_depth(depth_text(*depth));
  }
  std::vector<Patch> largest(std::min(coverage.blinded.size(), kMostBlindedRanges));
  std::ranges::partial_sort_copy(coverage.blinded, largest, std::greater(), &Patch::area_hz_s,
                                 &Patch::area_hz_s);
  for (const Patch& patch : largest) copy_patch(patch, *out.add_blinded());
  out.set_blinded_ranges(coverage.blinded.size());
  return out;
}

v1::SiteEvent event_message(const Event& event) {
  v1::SiteEvent out;
  out.set_id(number(event.id()));
  copy_signal(event.row, *out.mutable_signal());
  out.set_cadence(event.row.cadence);
  out.set_power(event.power);
  out.set_on_target_scans(event.on_target_scans);
  out.set_off_target_scans(event.off_target_scans);
  out.set_seen_scans(event.seen_scans);
  out.set_clear_scans(event.clear_scans);
  if (event.off_target_sigmas) out.set_off_target_sigmas(*event.off_target_sigmas);
  if (event.off_target_odds) out.set_off_target_odds(*event.off_target_odds);
  const Json exported = event_json(event, false);
  for (const Json& id : exported["signal_ids"]) out.add_signal_ids(id.get<uint64_t>());
  for (const Json& word : exported["sightings"]) out.add_sightings(word.get<std::string>());
  if (!exported["caveat"].is_null()) out.set_caveat(exported["caveat"].get<std::string>());
  for (const EventScan& scan : event.scans) copy_scan(scan, *out.add_scans());
  return out;
}

v1::EventReport event_report(const Event& event, std::span<const EventPanel> panels) {
  v1::EventReport report;
  *report.mutable_event() = event_message(event);
  for (const EventPanel& panel : panels) {
    v1::EventReport::Panel& out = *report.add_panels();
    out.set_scan(panel.scan);
    if (panel.plots.has_waterfall()) *out.mutable_waterfall() = panel.plots.waterfall();
    out.set_why_missing(panel.plots.why_missing());
  }
  return report;
}

}  // namespace chirpgrid::pages
