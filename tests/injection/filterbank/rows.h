// Takes a filterbank through `gpuclient search`, and compares the rows with what a scene holds.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/injection/filterbank/scene.h"

namespace chirpgrid {

struct FoundRow {
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double time_s = 0;
  double cn0_hz = 0;
  double power = 0;
  std::vector<std::string> flags;

  [[nodiscard]] double frequency_at(double when_s) const {
    return frequency_hz + drift_hz_per_s * (when_s - time_s);
  }
  [[nodiscard]] bool has_flag(std::string_view flag) const;
};

using FoundRows = std::vector<FoundRow>;
using SearchFlags = std::vector<std::string>;

// They throw std::runtime_error if the program fails.
FoundRows search_filterbank(const std::filesystem::path& path, const SearchFlags& flags);
FoundRows search_scene(const SpectraScene& scene, const SearchFlags& flags);

// Takes out the tone's row: the one that is within 3 channels and one spectrum's smear of it, at
// both ends. For one that curves, is wide or is not always on, that is at the row's own time.
std::optional<FoundRow> take_row_of(const SpectraScene& scene, const SceneTone& tone,
                                    FoundRows& rows);

std::string describe_row(const SpectraShape& shape, const FoundRow& row);

}  // namespace chirpgrid
