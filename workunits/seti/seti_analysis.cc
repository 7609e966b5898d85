// SETI@home's search, as an Analysis.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <random>
#include <sstream>

#include "workunits/input_error.h"
#include "workunits/intake/json_fields.h"
#include "workunits/intake/recording_splitter.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/formats/files.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/seti_unit.h"
#include "workunits/seti/signals/result_reader.h"
#include "workunits/seti/split/noise_model.h"
#include "workunits/seti/split/unit_search.h"
#include "workunits/seti/synth/made_up_unit.h"
#include "workunits/seti/synth/test_unit.h"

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

class SetiSplitter final : public RecordingSplitter {
 public:
  [[nodiscard]] std::span<const SettingName> setting_names() const override {
    return kSettingNames;
  }

  [[nodiscard]] std::string complete_settings(const std::string& json) const override {
    const SearchSettings settings = parse_settings(json);
    check_search_settings(settings);
    Json object = fields_to_json(settings, kSettingFields);
    for (const auto& [name, is_on] : kSearchSwitches) {
      const bool can_run = is_on != &SearchSettings::gaussians || settings.beam_crossing_s;
      if (settings.*is_on && can_run) object["searches"].push_back(name);
    }
    return object.dump();
  }

  [[nodiscard]] int searches_of(const RecordingDescription& recording,
                                const std::string& json) const override {
    if (std::ranges::any_of(recording.streams, &Stream::holds_spectra)) return 0;
    const SearchSettings settings = parse_settings(json);
    const std::array follow_false_alarms{
        settings.spikes && !settings.spike_threshold, settings.pulses && !settings.pulse_threshold,
        settings.triplets && !settings.triplet_threshold,
        settings.gaussians && settings.beam_crossing_s && !settings.gaussian_threshold,
        settings.autocorrelations && !settings.autocorrelation_threshold};
    return std::max(static_cast<int>(std::ranges::count(follow_false_alarms, true)), 1);
  }

  [[nodiscard]] RecordingSplit plan_split(const SplitRequest& request) const override {
    const SearchSettings settings = parse_settings(request.settings);
    const RecordingLayout layout =
        lay_out(request.streams, settings, request.range, request.false_alarm_share);
    RecordingSplit split = split_by_layout(layout);
    check_beam_fits(settings, layout, split.warnings);
    return split;
  }
};

class SetiAnalysis final : public Analysis {
 public:
  [[nodiscard]] std::string_view name() const override { return kNarrowbandName; }
  [[nodiscard]] uint32_t latest_version() const override { return kStrongestSearchVersion; }
  [[nodiscard]] std::optional<uint32_t> version_of(const v1::Unit& unit) const override {
    return unit.has_narrowband() ? std::optional(unit.narrowband().version()) : std::nullopt;
  }
  [[nodiscard]] std::string_view trial_name() const override { return "pair"; }

  [[nodiscard]] UnitCost cost(const v1::Unit& settings) const override {
    const Plan plan = make_plan(settings);
    return {plan.total_operations(), max_result_bytes(plan), "max_signals or pulse_pot_length"};
  }

  void check_samples(const v1::Unit& unit) const override {
    chirpgrid::check_samples(unit.samples());
  }

  [[nodiscard]] std::unique_ptr<LoadedUnit> load(v1::Unit unit) const override {
    return std::make_unique<SetiUnit>(std::move(unit));
  }

  [[nodiscard]] std::optional<PlantedSamples> plant(const v1::Unit& unit, bool every_type,
                                                    uint64_t seed) const override {
    std::mt19937_64 random(seed);
    std::vector<v1::Detection::Type> types = plantable_types(make_plan(unit));
    if (types.empty()) return std::nullopt;
    if (!every_type) types = {types[random() % types.size()]};
    TestSamples samples = make_test_samples(unit, types, random());
    if (samples.planted.detections().empty()) return std::nullopt;
    return PlantedSamples{std::move(samples.data), samples.planted.SerializeAsString()};
  }

  [[nodiscard]] std::vector<KnownAnswer> known_answers(bool for_gpu) const override {
    UnitRecipe recipe;
    recipe.name = "known-answer";
    // A GPU has other kernels for the long transforms, and does a full-size unit in no time.
    if (for_gpu) recipe.sample_count = kMaxSamples;
    const std::vector<PlantedSignal> planted = one_signal_of_each_type(recipe);
    const auto find_missed = [=](const std::string& result) -> std::optional<std::string> {
      const Plan plan = make_plan(made_up_settings(recipe));
      const auto found = parse_message<v1::Result>(result);
      for (const PlantedSignal& signal : planted) {
        if (!find_planted(plan, signal, found)) return detection_type_name(signal.type);
      }
      return std::nullopt;
    };
    return {{make_up_unit(recipe, planted), find_missed}};
  }

  [[nodiscard]] std::vector<v1::Unit> benchmark_units(bool for_gpu,
                                                      double max_drift_hz_per_s) const override {
    // A whole production unit would keep a CPU core busy for half an hour.
    constexpr double kCpuMaxDriftHzPerS = 2;
    std::vector<v1::Unit> units;
    for (const auto motion : {TelescopeMotion::kDrifting, TelescopeMotion::kTracking}) {
      UnitRecipe recipe = production_recipe(motion);
      if (!for_gpu) recipe.max_chirp_hz_per_s = kCpuMaxDriftHzPerS;
      if (max_drift_hz_per_s > 0) recipe.max_chirp_hz_per_s = max_drift_hz_per_s;
      units.push_back(make_up_unit(recipe));
    }
    return units;
  }

  [[nodiscard]] const ResultReader& result_reader() const override { return reader_; }
  [[nodiscard]] const RecordingSplitter* splitter() const override { return &splitter_; }

  [[nodiscard]] std::optional<v1::Unit> import_unit(std::string_view content) const override {
    return parse_sah_unit(content);
  }
  [[nodiscard]] std::vector<std::string> result_formats() const override { return {"sah", "json"}; }

 private:
  SetiResultReader reader_;
  SetiSplitter splitter_;
};

}  // namespace

const Analysis* seti_analysis() {
  static const SetiAnalysis analysis;
  return &analysis;
}

}  // namespace chirpgrid
