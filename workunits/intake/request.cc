#include "workunits/intake/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "workunits/analysis.h"
#include "workunits/intake/json_fields.h"

namespace chirpgrid {
namespace {

constexpr auto kSelectionFields = [](Selection& selection, auto visit) {
  visit("low_hz", selection.low_hz);
  visit("high_hz", selection.high_hz);
  visit("from_s", selection.from_s);
  visit("to_s", selection.to_s);
};

constexpr auto kOptionFields = [](RecordingOptions& options, auto visit) {
  visit("format", options.format);
  visit("sample_rate_hz", options.sample_rate_hz);
  visit("center_frequency_hz", options.center_frequency_hz);
  visit("polarisations", options.polarisations);
  visit("swap_iq", options.swap_iq);
  visit("trust_format", options.trust_format);
};

double typed_number(const std::string& text, const char* flag) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    throw InputError(fmt::format("{} takes a number or \"default\", not \"{}\"", flag, text));
  }
  return value;
}

}  // namespace

std::vector<SettingName> setting_names() {
  std::vector<SettingName> names;
  for (const Analysis* analysis : all_analyses()) {
    if (analysis->splitter() == nullptr) continue;
    for (const SettingName& name : analysis->splitter()->setting_names()) {
      const auto is_same = [&](const SettingName& other) {
        return std::string(name.key) == other.key;
      };
      if (std::ranges::none_of(names, is_same)) names.push_back(name);
    }
  }
  return names;
}

std::string complete_settings(const std::string& json) {
  Json all = Json::object();
  for (const Analysis* analysis : all_analyses()) {
    if (analysis->splitter() == nullptr) continue;
    all.update(Json::parse(analysis->splitter()->complete_settings(json)));
  }
  return all.dump();
}

std::string change_settings(const std::string& json, const SettingChanges& changes) {
  Json object = Json::parse(json);
  for (const SettingName& name : setting_names()) {
    const auto change = changes.find(name.key);
    if (change == changes.end()) continue;
    const auto& [key, text] = *change;
    if (text == "default") {
      object.erase(key);
    } else {
      object[key] = name.parse_list != nullptr ? Json(name.parse_list(text))
                                               : Json(typed_number(text, name.flag));
    }
  }
  std::string changed = object.dump();
  complete_settings(changed);  // It throws if they do not fit together.
  return changed;
}

Selection parse_selection(const std::string& json) {
  return fields_from_json<Selection>(Json::parse(json), kSelectionFields);
}

std::string selection_json(const Selection& selection) {
  return fields_to_json(selection, kSelectionFields).dump();
}

RecordingOptions parse_reading_options(const std::string& json) {
  const Json object = Json::parse(json);
  auto options = fields_from_json<RecordingOptions>(object, kOptionFields);
  options.start = parse_utc(object.value("start_utc", ""));
  return options;
}

std::string reading_options_json(const RecordingOptions& options) {
  Json object = fields_to_json(options, kOptionFields);
  if (options.start) object["start_utc"] = format_utc(*options.start);
  return object.dump();
}

}  // namespace chirpgrid
