#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/json.h"
#include "common/text.h"
#include "server/commands/recording_reports.h"
#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/tiles.h"
#include "workunits/split/layout.h"

namespace chirpgrid::server {
namespace {

template <class Text>
Json printable_list(const std::vector<Text>& texts) {
  Json list = Json::array();
  for (const Text& text : texts) list.push_back(printable(std::string(text)));
  return list;
}

int64_t count_masked_samples(Recording& recording) {
  const RecordingDescription& description = recording.description();
  int64_t masked = 0;
  try {
    if (description.spectra) {
      for_each_tile(*recording.spectra(), *description.spectra, [&](std::span<const float> powers) {
        masked += std::ranges::count_if(powers, [](float power) { return !std::isfinite(power); });
      });
      return masked;
    }
    for (size_t i = 0; i < description.streams.size(); ++i) {
      const auto reader = recording.read(i, {0, description.streams[i].samples});
      for (SampleBlock block; !(block = reader->next()).samples.empty();) {
        for (const SampleRange& range : block.masked) masked += range.count;
      }
    }
  } catch (const InputError& error) {
    throw InputError(description.files.front().string() + ": " + error.what());
  }
  return masked;
}

// A filterbank has spectra in place of a rate and samples.
void describe_spectra(const SpectraShape& shape, Json& info, std::vector<std::string>& warnings) {
  const double duration_s = static_cast<double>(shape.spectra) * shape.spectrum_s;
  const double step_hz_per_s = shape.channel_hz / duration_s;
  for (const char* key : {"sample_rate_hz", "samples", "lost_samples", "segments"}) info.erase(key);
  info["duration_s"] = duration_s;
  info["channels"] = shape.channels;
  info["spectra"] = shape.spectra;
  info["channel_hz"] = shape.channel_hz;
  info["spectrum_s"] = shape.spectrum_s;
  info["fine_channels"] = shape.fine_channels;
  info["drift_step_hz_per_s"] = step_hz_per_s;
  if (step_hz_per_s <= LayoutSettings{}.max_drift_hz_per_s) return;
  warnings.push_back(fmt::format(
      "its channels of {:.4g} Hz are too wide to show any drift under {:.3g} Hz/s in its {:.4g} s",
      shape.channel_hz, step_hz_per_s, duration_s));
}

Json info_json(Recording& recording, bool count_masked) {
  const RecordingDescription& about = recording.description();
  Json info{
      {"name", printable(about.name)},
      {"format", about.format},
      {"sample_type", about.sample_type},
      {"sample_rate_hz", about.sample_rate_hz},
      {"center_frequency_hz", about.center_frequency_hz},
      {"low_hz", std::ranges::min(about.streams, {}, &Stream::low_hz).low_hz()},
      {"high_hz", std::ranges::max(about.streams, {}, &Stream::high_hz).high_hz()},
      {"start_utc", about.start ? Json(format_utc(*about.start)) : Json()},
      {"samples", about.samples},
      {"lost_samples", about.lost_samples},
      {"duration_s", about.duration_s()},
      {"channels", about.channels},
      {"polarisations", about.polarisations},
      {"segments", about.streams.back().segment + 1},
      {"source_name", about.source_name.empty() ? Json() : Json(printable(about.source_name))},
      {"right_ascension_hours", about.right_ascension_hours},
      {"declination_degrees", about.declination_degrees}};
  info.update(frame_json(about.observatory, about.is_barycentric));
  std::vector<std::string> warnings = about.warnings;
  if (about.spectra) describe_spectra(*about.spectra, info, warnings);
  if (count_masked) info["masked_samples"] = count_masked_samples(recording);
  info["files"] = printable_list(about.files);
  info["inferred"] = printable_list(about.inferred);
  info["warnings"] = printable_list(warnings);
  return info;
}

Json streams_json(const std::vector<Stream>& streams) {
  Json list = Json::array();
  for (const Stream& stream : streams) {
    list.push_back({{"channel", stream.channel},
                    {"polarisation", stream.polarisation},
                    {"segment", stream.segment},
                    {"sample_rate_hz", stream.sample_rate_hz},
                    {"center_frequency_hz", stream.center_frequency_hz},
                    {"start_s", stream.start_s},
                    {"samples", stream.samples}});
  }
  return list;
}

void print_info_lines(const Json& info) {
  for (const auto& [key, values] : info.items()) {
    for (const Json& value : values.is_array() ? values : Json::array({values})) {
      std::string text = value.is_null()     ? "unknown"
                         : value.is_string() ? value.get<std::string>()
                                             : dump_json(value);
      if (value.is_number_float()) text = fmt::format("{:.14g}", value.get<double>());
      fmt::print("{:22} {}\n", key, text);
    }
  }
}

}  // namespace

void print_recording_info(const std::filesystem::path& path, const RecordingOptions& options,
                          bool json) {
  Json all = Json::array();
  for (const auto& recording : open_recordings(path, options)) {
    Json info = info_json(*recording, options.verify_checksum);
    if (json) {
      info["streams"] = streams_json(recording->description().streams);
    } else {
      if (!all.empty()) fmt::print("\n");
      print_info_lines(info);
    }
    all.push_back(std::move(info));
  }
  if (!json) return;
  Json first = all.front();
  all.erase(0);
  first["other_recordings"] = std::move(all);
  print_json(first);
}

}  // namespace chirpgrid::server
