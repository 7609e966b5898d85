#include "workunits/tones/splitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "workunits/input_error.h"
#include "workunits/intake/json_fields.h"
#include "workunits/tones/filterbank/split.h"
#include "workunits/tones/settings.h"
#include "workunits/tones/voltages/remaker.h"
#include "workunits/tones/voltages/split.h"

namespace chirpgrid::tones {
namespace {

constexpr double kMostSumS = 2000;

// Its other settings are the narrowband search's too, which names and checks them.
constexpr std::array<SettingName, 1> kOwnSettingNames{
    {{"longest_sum_s", "--longest-sum", "SECONDS",
      "How much of a recording's voltages is summed for weak tones; 0 for no such search"}}};

constexpr auto kToneFields = [](Settings& settings, auto visit) {
  visit("max_drift_hz_per_s", settings.max_drift_hz_per_s);
  visit("false_alarms", settings.false_alarms);
  visit("spike_threshold", settings.spike_threshold);
  visit("longest_fft_s", settings.longest_fft_s);
  visit("longest_sum_s", settings.longest_sum_s);
};

Settings parse_tone_settings(const std::string& json) {
  const auto settings = fields_from_json<Settings>(Json::parse(json), kToneFields);
  if (!(settings.longest_sum_s >= 0 && settings.longest_sum_s <= kMostSumS)) {
    throw InputError(fmt::format("the longest sum is {:g} s, but must be from 0 to {:g}",
                                 settings.longest_sum_s, kMostSumS));
  }
  return settings;
}

class ToneSplitter final : public RecordingSplitter {
 public:
  [[nodiscard]] std::span<const SettingName> setting_names() const override {
    return kOwnSettingNames;
  }

  [[nodiscard]] std::string complete_settings(const std::string& json) const override {
    return fields_to_json(parse_tone_settings(json), kToneFields).dump();
  }

  [[nodiscard]] int searches_of(const RecordingDescription& recording,
                                const std::string& json) const override {
    const auto searches = Json::parse(json).value("searches", std::vector<std::string>{"spikes"});
    if (std::ranges::count(searches, "spikes") == 0) return 0;
    return recording.spectra || parse_tone_settings(json).longest_sum_s > 0 ? 1 : 0;
  }

  [[nodiscard]] RecordingSplit plan_split(const SplitRequest& request) const override {
    Settings settings = parse_tone_settings(request.settings);
    settings.false_alarms *= request.false_alarm_share;
    return (request.recording.description().spectra ? split_filterbank : split_voltages)(request,
                                                                                         settings);
  }

  [[nodiscard]] std::unique_ptr<SampleRemaker> make_remaker() const override {
    return make_voltage_remaker();
  }
};

}  // namespace

const RecordingSplitter& tone_splitter() {
  static const ToneSplitter splitter;
  return splitter;
}

}  // namespace chirpgrid::tones
