#include "workunits/intake/stored_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "common/json.h"
#include "workunits/input_error.h"

namespace chirpgrid::server {
namespace {

constexpr std::array<SettingName, 10> kSettingNames{{
    {"max_drift_hz_per_s", "--max-drift", "HZ_PER_S", "The fastest drift to try, either way"},
    {"searches", "--searches", "LIST",
     "Of spikes, pulses, triplets, gaussians and autocorrelations, with commas"},
    {"false_alarms", "--false-alarms", "NUMBER",
     "How many signals pure noise should give in a recording"},
    {"beam_crossing_s", "--beam-crossing", "SECONDS",
     "How long a source takes to cross the beam, if the telescope drifts"},
    {"longest_fft_s", "--longest-fft", "SECONDS",
     "Longer is more sensitive; work goes with its square"},
    {"spike_threshold", "--spike-threshold", "NUMBER", "In place of what --false-alarms gives"},
    {"pulse_threshold", "--pulse-threshold", "NUMBER", "Likewise"},
    {"triplet_threshold", "--triplet-threshold", "NUMBER", "Likewise"},
    {"gaussian_threshold", "--gaussian-threshold", "NUMBER", "Likewise"},
    {"autocorrelation_threshold", "--autocorrelation-threshold", "NUMBER", "Likewise"},
}};

using SearchSwitch = std::pair<std::string_view, bool SearchSettings::*>;
constexpr std::array<SearchSwitch, 5> kSearchSwitches{
    {{"spikes", &SearchSettings::spikes},
     {"pulses", &SearchSettings::pulses},
     {"triplets", &SearchSettings::triplets},
     {"gaussians", &SearchSettings::gaussians},
     {"autocorrelations", &SearchSettings::autocorrelations}}};

// Each of these names its stored fields once, for reading and for writing.
void visit_fields(SearchSettings& settings, auto visit) {
  visit("max_drift_hz_per_s", settings.max_drift_hz_per_s);
  visit("false_alarms", settings.false_alarms);
  visit("beam_crossing_s", settings.beam_crossing_s);
  visit("longest_fft_s", settings.longest_fft_s);
  visit("spike_threshold", settings.spike_threshold);
  visit("pulse_threshold", settings.pulse_threshold);
  visit("triplet_threshold", settings.triplet_threshold);
  visit("gaussian_threshold", settings.gaussian_threshold);
  visit("autocorrelation_threshold", settings.autocorrelation_threshold);
}

void visit_fields(Selection& selection, auto visit) {
  visit("low_hz", selection.low_hz);
  visit("high_hz", selection.high_hz);
  visit("from_s", selection.from_s);
  visit("to_s", selection.to_s);
}

void visit_fields(RecordingOptions& options, auto visit) {
  visit("format", options.format);
  visit("sample_rate_hz", options.sample_rate_hz);
  visit("center_frequency_hz", options.center_frequency_hz);
  visit("polarisations", options.polarisations);
  visit("swap_iq", options.swap_iq);
  visit("trust_format", options.trust_format);
}

template <class T>
void put_field(Json& object, const char* key, const T& value) {
  object[key] = value;
}
template <class T>
void put_field(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <class T>
void get_field(const Json& stored, T& value) {
  stored.get_to(value);
}
template <class T>
void get_field(const Json& stored, std::optional<T>& value) {
  value = stored.get<T>();
}

template <class Record>
Json fields_to_json(Record record) {
  Json object = Json::object();
  visit_fields(record, [&](const char* key, const auto& value) { put_field(object, key, value); });
  return object;
}

template <class Record>
Record fields_from_json(const Json& object) {
  Record record;
  visit_fields(record, [&](const char* key, auto& value) {
    if (object.contains(key)) get_field(object.at(key), value);
  });
  return record;
}

Json typed_searches(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::ranges::replace(text, ',', ' ');
  Json names = Json::array();
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (!word.ends_with('s')) word += 's';
    if (std::ranges::count(kSearchSwitches, word, &SearchSwitch::first) == 0) {
      throw InputError(
          fmt::format("there is no search for \"{}\": choose from spikes, pulses, triplets, "
                      "gaussians and autocorrelations",
                      word));
    }
    names.push_back(word);
  }
  return names;
}

double typed_number(const std::string& text, const char* flag) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    throw InputError(fmt::format("{} takes a number or \"default\", not \"{}\"", flag, text));
  }
  return value;
}

}  // namespace

std::span<const SettingName> setting_names() { return kSettingNames; }

std::string change_settings(const std::string& json, const SettingChanges& changes) {
  Json object = Json::parse(json);
  for (const SettingName& name : kSettingNames) {
    const auto change = changes.find(name.key);
    if (change == changes.end()) continue;
    const auto& [key, text] = *change;
    if (text == "default") {
      object.erase(key);
    } else {
      object[key] = key == "searches" ? typed_searches(text) : Json(typed_number(text, name.flag));
    }
  }
  std::string changed = object.dump();
  check_search_settings(parse_settings(changed));
  return changed;
}

SearchSettings parse_settings(const std::string& json) {
  const Json object = Json::parse(json);
  auto settings = fields_from_json<SearchSettings>(object);
  if (!object.contains("searches")) return settings;
  const auto names = object.at("searches").get<std::vector<std::string>>();
  for (const auto& [name, is_on] : kSearchSwitches)
    settings.*is_on = std::ranges::count(names, name) > 0;
  return settings;
}

std::string settings_json(const SearchSettings& settings) {
  Json object = fields_to_json(settings);
  for (const auto& [name, is_on] : kSearchSwitches) {
    const bool can_run = is_on != &SearchSettings::gaussians || settings.beam_crossing_s;
    if (settings.*is_on && can_run) object["searches"].push_back(name);
  }
  return object.dump();
}

Selection parse_selection(const std::string& json) {
  return fields_from_json<Selection>(Json::parse(json));
}

std::string selection_json(const Selection& selection) { return fields_to_json(selection).dump(); }

RecordingOptions parse_reading_options(const std::string& json) {
  const Json object = Json::parse(json);
  auto options = fields_from_json<RecordingOptions>(object);
  options.start = parse_utc(object.value("start_utc", ""));
  return options;
}

std::string reading_options_json(const RecordingOptions& options) {
  Json object = fields_to_json(options);
  if (options.start) object["start_utc"] = format_utc(*options.start);
  return object.dump();
}

}  // namespace chirpgrid::server
