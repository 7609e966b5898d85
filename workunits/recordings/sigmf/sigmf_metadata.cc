#include "workunits/recordings/sigmf/sigmf_metadata.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "workunits/input_error.h"
#include "workunits/recordings/layout.h"
#include "workunits/recordings/observatories.h"

namespace chirpgrid::recordings {
namespace {

// Not the ordered kind, which takes quadratic time to parse an object with many keys.
using nlohmann::json;

constexpr int64_t kMaxMetadataBytes = 16 << 20;
constexpr int64_t kMaxContainers = 1'000'000;
constexpr size_t kMaxQuotedBytes = 200;
constexpr int64_t kMaxIndex = int64_t{1} << 62;

// Null if the key is absent or its value is null.
const json* json_field(const json& object, const char* key, bool (json::*is_right)() const noexcept,
                       std::string_view kind) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return nullptr;
  if (!((*found).*is_right)()) throw InputError(fmt::format("{} must be {}", key, kind));
  return &*found;
}

std::optional<double> json_number(const json& object, const char* key) {
  const auto found = object.find(key);
  double quoted = 0;  // Against the standard, but some recorders do it.
  if (found != object.end() && found->is_string() &&
      absl::SimpleAtod(found->get<std::string>(), &quoted) && std::isfinite(quoted)) {
    return quoted;
  }
  const json* field = json_field(object, key, &json::is_number, "a number");
  return field != nullptr ? std::optional(field->get<double>()) : std::nullopt;
}

std::optional<int64_t> json_count(const json& object, const char* key, int64_t limit = kMaxIndex) {
  const std::optional<double> value = json_number(object, key);
  if (!value) return std::nullopt;
  if (*value < 0 || *value > static_cast<double>(limit) || *value != std::floor(*value)) {
    throw InputError(fmt::format("{} is {}, not a whole number from 0 to {}", key, *value, limit));
  }
  const json& exact = object.at(key);
  return exact.is_number() ? exact.get<int64_t>() : static_cast<int64_t>(*value);
}

std::string json_text(const json& object, const char* key) {
  const json* field = json_field(object, key, &json::is_string, "a string");
  return field != nullptr ? field->get<std::string>() : "";
}

bool json_flag(const json& object, const char* key, bool usual) {
  const json* field = json_field(object, key, &json::is_boolean, "true or false");
  return field != nullptr ? field->get<bool>() : usual;
}

json parse_metadata(Bytes& bytes) {
  if (bytes.size() > kMaxMetadataBytes) {
    throw InputError(
        fmt::format("its metadata is over the limit of {} MiB", kMaxMetadataBytes >> 20));
  }
  const std::string text = bytes.read_up_to(0, kMaxMetadataBytes);
  // Each takes some 70 bytes once parsed.
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > kMaxContainers) {
    throw InputError(fmt::format("its metadata has over {} lists and objects", kMaxContainers));
  }
  try {
    return json::parse(text, nullptr, /*allow_exceptions=*/true,
                       /*ignore_comments=*/true);
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("its metadata is not JSON in UTF-8: {}",
                                 cause.substr(cause.find("] ") + 2, kMaxQuotedBytes)));
  }
}

void require_known_extensions(const json& global) {
  // These describe the equipment or the signals, and leave the samples as they are.
  constexpr std::array<std::string_view, 8> kHarmless{"adsb",         "antenna", "capture_details",
                                                      "sdrangel",     "signal",  "spatial",
                                                      "traceability", "wifi"};
  const auto extensions = global.find("core:extensions");
  if (extensions == global.end() || !extensions->is_array()) return;
  for (const json& extension : *extensions) {
    const std::string name = json_text(extension, "name");
    if (!json_flag(extension, "optional", true) && std::ranges::count(kHarmless, name) == 0) {
      throw InputError(fmt::format("it needs the unknown SigMF extension \"{}\"",
                                   name.substr(0, kMaxQuotedBytes)));
    }
  }
}

// The keys by which captures give their own rate. Another extension's rate could be that of the
// converter before decimation, so it counts only if it starts out as the global one.
std::vector<std::string> capture_rate_keys(const json& captures, std::optional<double> global_hz) {
  std::vector<std::string> keys{"core:sample_rate", "sdrangel:sample_rate"};
  if (captures.empty() || !global_hz) return keys;
  for (const auto& [key, value] : captures.front().items()) {
    if (key.ends_with(":sample_rate") && value == *global_hz) keys.push_back(key);
  }
  return keys;
}

SigmfCapture read_capture(const json& object, const std::vector<std::string>& rate_keys) {
  if (!object.is_object()) throw InputError("each capture must be an object");
  SigmfCapture capture;
  capture.sample_start = json_count(object, "core:sample_start").value_or(0);
  capture.header_bytes = json_count(object, "core:header_bytes", kMaxIndex / 4).value_or(0);
  if (const auto index = json_count(object, "core:global_index", kMaxIndex / 2)) {
    capture.samples_lost_so_far = *index - capture.sample_start;
  }
  capture.frequency_hz = json_number(object, "core:frequency");
  for (const std::string& key : rate_keys) {
    if (capture.sample_rate_hz) break;
    capture.sample_rate_hz = json_number(object, key.c_str());
    if (capture.sample_rate_hz &&
        !(*capture.sample_rate_hz >= kMinRateHz && *capture.sample_rate_hz <= kMaxRateHz)) {
      throw InputError(fmt::format("a capture's {} is {:g}, not from {:g} to {:g}",
                                   key.substr(0, kMaxQuotedBytes), *capture.sample_rate_hz,
                                   kMinRateHz, kMaxRateHz));
    }
  }
  if (const std::string text = json_text(object, "core:datetime"); !text.empty()) {
    capture.time = parse_utc(text);
    if (!capture.time) {
      throw InputError(
          fmt::format("core:datetime \"{}\" is not a time like 2025-11-15T17:34:32.232Z",
                      text.substr(0, kMaxQuotedBytes)));
    }
  }
  return capture;
}

std::vector<SigmfCapture> read_captures(const json& root, int64_t offset,
                                        std::optional<double> rate_hz) {
  std::vector<SigmfCapture> captures;
  if (const json* list = json_field(root, "captures", &json::is_array, "a list")) {
    if (std::ssize(*list) > kMaxStreams)
      throw InputError(fmt::format("it has over {} captures", kMaxStreams));
    const auto rate_keys = capture_rate_keys(*list, rate_hz);
    for (const json& object : *list) captures.push_back(read_capture(object, rate_keys));
  }
  if (captures.empty()) captures.emplace_back();
  if (!std::ranges::is_sorted(captures, {}, &SigmfCapture::sample_start)) {
    throw InputError("its captures are not in the order of core:sample_start");
  }
  // Writers disagree on whether indices count core:offset in.
  if (captures.front().sample_start >= offset) {
    for (SigmfCapture& capture : captures) capture.sample_start -= offset;
  }
  return captures;
}

// A GeoJSON point, which has the longitude first.
std::optional<Observatory> observatory_of_point(const json& point) {
  if (!point.contains("coordinates")) return std::nullopt;
  const json& place = point["coordinates"];
  if (!place.is_array() || place.size() < 2 || !place[0].is_number() || !place[1].is_number())
    return std::nullopt;
  const double height_m = place.size() > 2 && place[2].is_number() ? place[2].get<double>() : 0;
  return observatory_at(place[1].get<double>(), place[0].get<double>(), height_m);
}

// A capture's place goes before the global one. Receivers with no fix write zeros.
void read_geolocation(const json& root, SigmfMetadata& metadata) {
  constexpr const char* kKey = "core:geolocation";
  const json::json_pointer first_capture("/captures/0/core:geolocation");
  const json& global = root["global"];
  if (!root.contains(first_capture) && !global.contains(kKey)) return;
  const json& point = root.contains(first_capture) ? root[first_capture] : global[kKey];
  const std::optional<Observatory> place = observatory_of_point(point);
  metadata.has_bad_geolocation = !place && !point.is_null();
  if (place && (place->latitude_degrees != 0 || place->longitude_degrees != 0))
    metadata.observatory = place;
}

void read_own_fields(const json& global, SigmfMetadata& metadata) {
  metadata.source_name = json_text(global, "chirpgrid:source");
  metadata.channels_are_polarisations =
      metadata.channels == 2 && json_count(global, "chirpgrid:polarisations") == 2;
  if (auto named = observatory_named(json_text(global, "chirpgrid:observatory")))
    metadata.observatory = std::move(named);
  const std::optional<double> hours = json_number(global, "chirpgrid:right_ascension_hours");
  const std::optional<double> degrees = json_number(global, "chirpgrid:declination_degrees");
  if (!hours || !degrees) return;
  if (*hours < 0 || *hours > 24 || std::abs(*degrees) > 90)
    throw InputError("its right ascension and declination are no place on the sky");
  metadata.right_ascension_hours = hours;
  metadata.declination_degrees = degrees;
}

}  // namespace

SigmfMetadata read_sigmf_metadata(Bytes& bytes) {
  const json root = parse_metadata(bytes);
  const json* found = json_field(root, "global", &json::is_object, "an object");
  if (found == nullptr) throw InputError("its metadata has no \"global\" object");
  const json& global = *found;
  if (json_flag(global, "core:metadata_only", false)) {
    throw InputError("it has no samples: core:metadata_only is set");
  }
  require_known_extensions(global);

  SigmfMetadata metadata;
  const std::string datatype = json_text(global, "core:datatype");
  if (datatype.empty()) throw InputError("its metadata has no core:datatype");
  const std::optional<SampleType> type = sigmf_sample_type(datatype);
  if (!type) {
    throw InputError(fmt::format("core:datatype \"{}\" is none of SigMF's, such as ci16_le or cu8",
                                 datatype.substr(0, kMaxQuotedBytes)));
  }
  metadata.type = *type;
  metadata.channels =
      static_cast<int>(json_count(global, "core:num_channels", kMaxChannels).value_or(1));
  if (metadata.channels == 0) throw InputError("core:num_channels is 0");
  metadata.sample_rate_hz = json_number(global, "core:sample_rate");
  metadata.dataset = json_text(global, "core:dataset");
  if (metadata.dataset.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos) {
    throw InputError("core:dataset must name a file in the same folder, with no path");
  }
  metadata.trailing_bytes = json_count(global, "core:trailing_bytes").value_or(0);
  metadata.sha512 = absl::AsciiStrToLower(json_text(global, "core:sha512"));
  metadata.offset = json_count(global, "core:offset").value_or(0);
  metadata.captures = read_captures(root, metadata.offset, metadata.sample_rate_hz);
  if (!metadata.sample_rate_hz) metadata.sample_rate_hz = metadata.captures.front().sample_rate_hz;
  read_geolocation(root, metadata);
  read_own_fields(global, metadata);
  return metadata;
}

}  // namespace chirpgrid::recordings
