#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "common/json.h"
#include "tests/mean_spectrum/mean_unit.h"
#include "workunits/intake/recording_splitter.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid {
namespace mean {
namespace {

void add_tone(uint32_t channels, uint32_t channel, std::string& parts) {
  constexpr double kAmplitude = 6;
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t sample = i / 2;
    const auto tone = std::polar(
        kAmplitude, -2 * std::numbers::pi * static_cast<double>(sample * channel) / channels);
    const double sum = static_cast<int8_t>(parts[i]) + (i % 2 == 0 ? tone.real() : tone.imag());
    parts[i] = static_cast<char>(std::lround(std::clamp(sum, -127.0, 127.0)));
  }
}

class MeanReader final : public ResultReader {
 public:
  [[nodiscard]] std::vector<v1::Detection> candidates(const std::string& records) const override {
    const auto result = parse_message<Result>(records);
    std::vector<v1::Detection> candidates;
    for (const Result::Peak& peak : result.peaks()) {
      v1::Detection& candidate = candidates.emplace_back();
      candidate.set_type(v1::Detection::SPIKE);
      candidate.set_time_s(peak.time_s());
      candidate.set_detection_frequency_hz(peak.frequency_hz());
      candidate.set_peak_power(peak.power());
      candidate.set_fft_length(result.searched_channels_size());
    }
    return candidates;
  }

  [[nodiscard]] SearchDepth depth(const v1::Unit& unit) const override {
    const Settings settings = settings_of(unit);
    return {0,
            settings.channels(),
            settings.channels() / unit.band().sample_rate_hz(),
            {{v1::Detection::SPIKE, settings.threshold()}}};
  }
};

class MeanSplitter final : public RecordingSplitter {
 public:
  [[nodiscard]] std::span<const SettingName> setting_names() const override { return kNames; }
  [[nodiscard]] std::string complete_settings(const std::string& settings) const override {
    return Json{{kNames[0].key, threshold_in(settings)}}.dump();
  }
  [[nodiscard]] int searches_of(const RecordingDescription& recording,
                                const std::string& /*settings*/) const override {
    return !recording.spectra && recording.sample_rate_hz >= 2000 ? 1 : 0;
  }

  [[nodiscard]] RecordingSplit plan_split(const SplitRequest& request) const override {
    Settings settings;
    settings.set_channels(64);
    settings.set_threshold(threshold_in(request.settings));
    RecordingLayout layout = lay_out_units(request.streams, {}, request.range);
    for (StreamLayout& stream : layout.streams) {
      stream.unit.mutable_settings()->PackFrom(settings);
      layout.operations += 8.0 * settings.channels() * stream.unit_samples * stream.units();
    }
    return split_by_layout(layout);
  }

 private:
  static constexpr std::array<SettingName, 1> kNames{
      {{"mean_threshold", "--mean-threshold", "NUMBER", "A channel's power over the mean"}}};

  static double threshold_in(const std::string& json) {
    return Json::parse(json).value(kNames[0].key, 3.0);
  }
};

class MeanAnalysis final : public Analysis {
 public:
  [[nodiscard]] std::string_view name() const override { return kName; }
  [[nodiscard]] uint32_t latest_version() const override { return 1; }
  [[nodiscard]] std::optional<uint32_t> version_of(const v1::Unit& unit) const override {
    return unit.settings().Is<Settings>() ? std::optional(1) : std::nullopt;
  }
  [[nodiscard]] std::string_view trial_name() const override { return "channel"; }

  [[nodiscard]] UnitCost cost(const v1::Unit& settings) const override {
    const uint32_t channels = settings_of(settings).channels();
    if (!std::has_single_bit(channels) || channels > settings.samples().count()) {
      throw InputError("the channels must be a power of two, and no more than the samples");
    }
    return {8.0 * channels * settings.samples().count(), 8 + size_t{40} * channels, "channels"};
  }

  void check_samples(const v1::Unit& unit) const override {
    if (unit.samples().data().size() != size_t{2} * unit.samples().count()) {
      throw InputError("each sample must have two bytes");
    }
  }

  [[nodiscard]] std::unique_ptr<LoadedUnit> load(v1::Unit unit) const override {
    return std::make_unique<MeanUnit>(std::move(unit));
  }

  [[nodiscard]] std::optional<PlantedSamples> plant(const v1::Unit& unit, bool /*every_type*/,
                                                    uint64_t seed) const override {
    const uint32_t channels = settings_of(unit).channels();
    v1::Unit test = unit;
    add_tone(channels, seed % channels, *test.mutable_samples()->mutable_data());
    Result planted;
    MeanUnit(test).confirm(seed % channels, planted);
    if (planted.peaks().empty()) return std::nullopt;
    return PlantedSamples{test.samples().data(), planted.SerializeAsString()};
  }

  [[nodiscard]] std::vector<KnownAnswer> known_answers(bool /*for_gpu*/) const override {
    return {{make_unit({1}), [](const std::string& result) -> std::optional<std::string> {
               if (parse_message<Result>(result).peaks().empty()) return "tone";
               return std::nullopt;
             }}};
  }

  [[nodiscard]] std::vector<v1::Unit> benchmark_units(bool /*for_gpu*/,
                                                      double /*max_drift*/) const override {
    return {make_unit({})};
  }

  [[nodiscard]] const ResultReader& result_reader() const override { return reader_; }
  [[nodiscard]] const RecordingSplitter* splitter() const override { return &splitter_; }

 private:
  MeanReader reader_;
  MeanSplitter splitter_;
};

}  // namespace

v1::Unit make_unit(const std::vector<uint32_t>& tone_channels) {
  Settings settings;
  settings.set_channels(64);
  settings.set_threshold(3);
  v1::Unit unit;
  unit.set_format_version(1);
  unit.set_name("mean-spectrum");
  unit.mutable_settings()->PackFrom(settings);
  unit.mutable_band()->set_sample_rate_hz(6400);
  unit.mutable_band()->set_base_frequency_hz(1420e6);
  unit.mutable_band()->set_center_frequency_hz(1420e6);
  unit.mutable_band()->set_edge_divisor(1);
  v1::Samples& samples = *unit.mutable_samples();
  samples.set_encoding(v1::Samples::COMPLEX_INT8);
  samples.set_count(8192);
  std::mt19937 random(1);
  std::string& parts = *samples.mutable_data();
  while (parts.size() < size_t{2} * samples.count()) {
    parts.push_back(static_cast<char>(static_cast<int>(random() % 33) - 16));
  }
  for (const uint32_t channel : tone_channels) add_tone(settings.channels(), channel, parts);
  return unit;
}

}  // namespace mean

const Analysis* mean_analysis() {
  static const mean::MeanAnalysis analysis;
  return &analysis;
}

}  // namespace chirpgrid
