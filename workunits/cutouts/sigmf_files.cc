#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "common/json.h"
#include "common/version.h"
#include "workunits/cutouts/cut_files.h"
#include "workunits/signals/exports/sigmf_fields.h"
#include "workunits/signals/exports/signal_fields.h"

namespace chirpgrid {
namespace {

static_assert(std::endian::native == std::endian::little);

// Polarisations are SigMF's channels, which take turns sample by sample.
std::string sigmf_data(const CutVoltages& cut) {
  const size_t sample_bytes = (cut.stream.real_valued ? 1 : 2) * sizeof(float);
  std::string data;
  data.reserve(cut.stream.samples * cut.polarisations.size() * sample_bytes);
  for (int64_t i = 0; i < cut.stream.samples; ++i) {
    for (const std::vector<std::complex<float>>& samples : cut.polarisations) {
      data.append(reinterpret_cast<const char*>(&samples[i]), sample_bytes);
    }
  }
  return data;
}

Json without_nulls(const Json& object) {
  Json known = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (!value.is_null()) known[key] = value;
  }
  return known;
}

Json cut_global(const CutVoltages& cut, const SignalRow& row,
                const std::optional<Observatory>& site) {
  Json global = sigmf_global(cut.stream.sample_rate_hz);
  if (cut.stream.real_valued) global["core:datatype"] = "rf32_le";
  global["core:num_channels"] = cut.polarisations.size();
  global["core:recorder"] = fmt::format("Chirpgrid {}", version());
  global["core:description"] =
      fmt::format("Signal {}, cut out of {} from {:.6f} s on", number(row.id),
                  row.recording_id ? row.recording : row.unit, cut.stream.start_s);
  if (site) {
    global["core:geolocation"] = {
        {"type", "Point"},
        {"coordinates", {site->longitude_degrees, site->latitude_degrees, site->height_m}}};
    if (!site->name.empty()) global["chirpgrid:observatory"] = site->name;
  }
  if (!row.source.empty()) global["chirpgrid:source"] = row.source;
  global["chirpgrid:right_ascension_hours"] = row.right_ascension_hours;
  global["chirpgrid:declination_degrees"] = row.declination_degrees;
  global["chirpgrid:polarisations"] = cut.polarisations.size();
  return without_nulls(global);
}

// If the recording's centre is not known, the cut's is given as an offset from it, as the signal's
// frequency is.
Json cut_capture(const CutVoltages& cut, const SignalRow& row) {
  const double center_hz = cut.stream.center_frequency_hz;
  return without_nulls({{"core:sample_start", 0},
                        {"core:frequency", center_hz != 0 ? Json(center_hz) : Json()},
                        {"core:datetime", utc_json(row.start, cut.stream.start_s)}});
}

// Its times count from the start of the cut.
Json cut_annotation(const CutVoltages& cut, SignalRow row) {
  Stream stream = cut.stream;
  Signal& signal = row.signal;
  for (double* time_s : {&signal.time_s, &signal.first_s, &signal.last_s, &stream.start_s}) {
    *time_s -= cut.stream.start_s;
  }
  for (double* edge_hz : {&signal.low_hz, &signal.high_hz}) {
    *edge_hz = std::clamp(*edge_hz, stream.low_hz(), stream.high_hz());
  }
  return sigmf_annotation(row, {stream}, 0);
}

}  // namespace

SigmfFiles sigmf_files(const CutVoltages& cut, const SignalRow& row,
                       const std::optional<Observatory>& observatory) {
  const bool holds_signal =
      cut.span().shared_with({row.signal.first_s, row.signal.last_s}).length_s() >= 0;
  const Json metadata{
      {"global", cut_global(cut, row, observatory)},
      {"captures", Json::array({cut_capture(cut, row)})},
      {"annotations", holds_signal ? Json::array({cut_annotation(cut, row)}) : Json::array()}};
  return {dump_json(metadata, 2) + '\n', sigmf_data(cut)};
}

std::string sigmf_archive(const SigmfFiles& files, const std::string& name) {
  constexpr size_t kRoomForHeadersBytes = 1 << 16;
  std::string bytes(files.metadata.size() + files.data.size() + kRoomForHeadersBytes, '\0');
  size_t used_bytes = 0;
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < ARCHIVE_WARN) throw std::runtime_error(archive_error_string(tar.get()));
  };
  check(archive_write_set_format_pax_restricted(tar.get()));
  check(archive_write_open_memory(tar.get(), bytes.data(), bytes.size(), &used_bytes));
  const auto add = [&](std::string_view ending, const std::string& content) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), fmt::format("{0}/{0}.{1}", name, ending).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(content));
    check(archive_write_header(tar.get(), entry.get()));
    check(archive_write_data(tar.get(), content.data(), content.size()));
  };
  add("sigmf-meta", files.metadata);
  add("sigmf-data", files.data);
  check(archive_write_close(tar.get()));
  bytes.resize(used_bytes);
  return bytes;
}

}  // namespace chirpgrid
