// Interference of each kind, with weak tones beside and across it.

#pragma once

#include <array>
#include <string_view>

#include "tests/injection/filterbank/rows.h"

namespace chirpgrid {

inline constexpr std::array<std::string_view, 14> kDirtKinds{
    "steady",   "drifting",  "blinding", "too-fast",  "curved", "keyed",      "blip",
    "crossing", "sidebands", "comb",     "wide-line", "hump",   "brief-hump", "moving-hump"};

// The drift limit that the kinds are made for.
inline constexpr double kDirtDriftHzPerS = 4;
inline constexpr int64_t kChannelsADirtSource = 8192;

struct DirtyScene {
  // One source of the kind in each stretch of kChannelsADirtSource.
  DirtyScene(const SpectraShape& shape, double degrees_of_freedom, std::string_view kind,
             uint64_t seed);

  SpectraScene scene;
  std::vector<SceneTone> sources;  // Each should give one row.
  std::vector<SceneTone> probes;   // Twice as strong as is found half of the time in clean noise.
};

struct DirtScore {
  int sources_found = 0;
  int probes_found = 0;
  std::vector<std::string> missed;
  std::vector<std::string> strays;  // Rows that are of neither, or second rows.
};

DirtScore score_dirt(const DirtyScene& dirty, FoundRows rows);

}  // namespace chirpgrid
