#include "tests/injection/filterbank/rows.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/injection/filterbank/files.h"
#include "tests/support/test_process.h"

namespace chirpgrid {

bool FoundRow::has_flag(std::string_view flag) const { return std::ranges::count(flags, flag) > 0; }

FoundRows search_filterbank(const std::filesystem::path& path, const SearchFlags& flags) {
  std::vector<std::string> command{built_program("gpuclient"), "search", path, "--json"};
  command.insert(command.end(), flags.begin(), flags.end());
  const ProcessResult result = TestProcess(command).wait(std::chrono::hours(1));
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  FoundRows rows;
  for (const nlohmann::json& row : nlohmann::json::parse(result.out)) {
    rows.push_back({row.at("frequency_hz"), row.at("drift_hz_per_s"), row.at("time_s"),
                    std::pow(10, row.at("cn0_db_hz").get<double>() / 10), row.at("power"),
                    row.at("flags")});
  }
  return rows;
}

FoundRows search_scene(const SpectraScene& scene, const SearchFlags& flags) {
  const TempFolder folder;
  write_filterbanks(scene, {folder / "scene.fil"});
  return search_filterbank(folder / "scene.fil", flags);
}

std::optional<FoundRow> take_row_of(const SpectraScene& scene, const SceneTone& tone,
                                    FoundRows& rows) {
  const SpectraShape& shape = scene.shape;
  const bool is_plain = tone.bend_hz_per_s2 == 0 && tone.width_channels == 0 && !tone.is_on;
  const double allowed_hz = (3 + tone.width_channels) * shape.channel_hz +
                            std::abs(tone.drift_hz_per_s) * shape.spectrum_s;
  const auto found = std::ranges::find_if(rows, [&](const FoundRow& row) {
    const auto is_near_at = [&](double time_s) {
      return std::abs(row.frequency_at(time_s) - scene.frequency_at(tone, time_s)) <= allowed_hz;
    };
    if (!is_plain) return is_near_at(row.time_s);
    return is_near_at(shape.spectrum_s / 2) &&
           is_near_at(scene.duration_s() - shape.spectrum_s / 2);
  });
  if (found == rows.end()) return std::nullopt;
  FoundRow row = *found;
  rows.erase(found);
  return row;
}

std::string describe_row(const SpectraShape& shape, const FoundRow& row) {
  return fmt::format("channel {:.1f} at {:.0f} s, {:.3f} Hz/s, {:.3g} Hz, power {:.0f} [{}]",
                     (row.frequency_hz - shape.lowest_hz) / shape.channel_hz, row.time_s,
                     row.drift_hz_per_s, row.cn0_hz, row.power, fmt::join(row.flags, " "));
}

}  // namespace chirpgrid
