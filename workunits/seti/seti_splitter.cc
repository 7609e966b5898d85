#include "workunits/seti/seti_splitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "workunits/input_error.h"
#include "workunits/intake/json_fields.h"
#include "workunits/seti/split/noise_model.h"
#include "workunits/seti/split/unit_search.h"

namespace chirpgrid {
namespace {

using SearchSwitch = std::pair<std::string_view, bool SearchSettings::*>;
constexpr std::array<SearchSwitch, 5> kSearchSwitches{
    {{"spikes", &SearchSettings::spikes},
     {"pulses", &SearchSettings::pulses},
     {"triplets", &SearchSettings::triplets},
     {"gaussians", &SearchSettings::gaussians},
     {"autocorrelations", &SearchSettings::autocorrelations}}};

std::vector<std::string> typed_searches(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::ranges::replace(text, ',', ' ');
  std::vector<std::string> names;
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

constexpr std::array<SettingName, 10> kSettingNames{{
    {"max_drift_hz_per_s", "--max-drift", "HZ_PER_S", "The fastest drift to try, either way"},
    {"searches", "--searches", "LIST",
     "Of spikes, pulses, triplets, gaussians and autocorrelations, with commas", typed_searches},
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

constexpr auto kSettingFields = [](SearchSettings& settings, auto visit) {
  visit("max_drift_hz_per_s", settings.max_drift_hz_per_s);
  visit("false_alarms", settings.false_alarms);
  visit("beam_crossing_s", settings.beam_crossing_s);
  visit("longest_fft_s", settings.longest_fft_s);
  visit("spike_threshold", settings.spike_threshold);
  visit("pulse_threshold", settings.pulse_threshold);
  visit("triplet_threshold", settings.triplet_threshold);
  visit("gaussian_threshold", settings.gaussian_threshold);
  visit("autocorrelation_threshold", settings.autocorrelation_threshold);
};

SearchSettings parse_settings(const std::string& json) {
  const Json object = Json::parse(json);
  auto settings = fields_from_json<SearchSettings>(object, kSettingFields);
  if (!object.contains("searches")) return settings;
  const auto names = object.at("searches").get<std::vector<std::string>>();
  for (const auto& [name, is_on] : kSearchSwitches)
    settings.*is_on = std::ranges::count(names, name) > 0;
  return settings;
}

// A Gaussian needs a beam that fits well within a unit.
void check_beam_fits(const SearchSettings& settings, const RecordingLayout& layout,
                     std::vector<std::string>& warnings) {
  if (!settings.gaussians || !settings.beam_crossing_s || layout.units == 0) return;
  const StreamLayout& longest =
      *std::ranges::max_element(layout.streams, {}, &StreamLayout::unit_samples);
  if (expected_false_alarms(make_plan(longest.blank_unit(0)), v1::Detection::GAUSSIAN) > 0) return;
  warnings.push_back(fmt::format(
      "Gaussians cannot be sought: a beam crossing of {:g} s does not fit its units of {:.3g} s",
      *settings.beam_crossing_s, longest.unit_samples / longest.band_rate_hz()));
  if (!settings.spikes && !settings.pulses && !settings.triplets && !settings.autocorrelations) {
    throw InputError(warnings.back());
  }
}

}  // namespace

std::span<const SettingName> SetiSplitter::setting_names() const { return kSettingNames; }

std::string SetiSplitter::complete_settings(const std::string& json) const {
  const SearchSettings settings = parse_settings(json);
  check_search_settings(settings);
  Json object = fields_to_json(settings, kSettingFields);
  for (const auto& [name, is_on] : kSearchSwitches) {
    const bool can_run = is_on != &SearchSettings::gaussians || settings.beam_crossing_s;
    if (settings.*is_on && can_run) object["searches"].push_back(name);
  }
  return object.dump();
}

RecordingSplit SetiSplitter::plan_split(std::span<const Stream> streams, const std::string& json,
                                        FrequencyRange range) const {
  const SearchSettings settings = parse_settings(json);
  const RecordingLayout layout = lay_out(streams, settings, range);
  RecordingSplit split = split_by_layout(layout);
  check_beam_fits(settings, layout, split.warnings);
  return split;
}

}  // namespace chirpgrid
