// Searches made-up scenes with the real programs, and matches the rows that they export.

#pragma once

#include "tests/injection/interference.h"
#include "tests/science/observatory.h"

namespace chirpgrid::server {

using testing::AllOf;
using testing::Not;
using testing::UnorderedElementsAre;

MATCHER_P(has_flag, flag, "") { return std::ranges::count(arg.at("flags"), Rows(flag)) == 1; }

MATCHER(has_no_flag, "") { return arg.at("flags").empty(); }

MATCHER_P(has_cn0_within_1_db_of, cn0_db_hz, "") {
  const Rows given = arg.value("cn0_db_hz", Rows());
  *result_listener << "cn0_db_hz is " << given;
  return given.is_number() && std::abs(given.get<double>() - cn0_db_hz) < 1;
}

class Interference : public Observatory {
 protected:
  // The longest FFT is then 4.1 s, in which this chirp has about four times the threshold.
  static constexpr double kRateHz = 2000;
  static constexpr double kWideRateHz = 8000;  // Where clicks and bursts need room to do harm.
  static constexpr double kDurationS = 16;
  static inline const Carrier kChirp{.start_hz = 500, .drift_hz_per_s = 1.3, .cn0_db_hz = 13.9};

  static Scene scene_of(const std::vector<Carrier>& carriers, uint64_t seed = 1,
                        double rate_hz = kRateHz, double duration_s = kDurationS) {
    Scene scene(rate_hz, duration_s, {}, seed);
    for (const Carrier& carrier : carriers) add_carrier(carrier, rate_hz, scene.samples);
    return scene;
  }

  static testing::Matcher<const Rows&> follows(const Carrier& carrier) {
    return is_on({carrier.start_hz, carrier.drift_hz_per_s}, 1, 0.2);
  }
  static testing::Matcher<const Rows&> is_steady_row_of(const Carrier& carrier) {
    return AllOf(follows(carrier), has_flag("zero-drift"));
  }

  // Each scene is a recording of its own. Returns the rows of each, from the lowest frequency up.
  std::vector<Rows> rows_in(const std::vector<Scene>& scenes,
                            const Words& flags = {"--max-drift", "4"}) {
    for (size_t i = 0; i < scenes.size(); ++i) add("scene-" + std::to_string(i), scenes[i], flags);
    search();
    std::vector<Rows> rows(scenes.size(), Rows::array());
    for (const Rows& row : signals({"--sort", "frequency"})) {
      rows.at(row.at("recording_id").get<size_t>() - 1).push_back(row);
    }
    return rows;
  }

  static Rows those(const Rows& rows, const testing::Matcher<const Rows&>& matcher) {
    Rows kept = Rows::array();
    for (const Rows& row : rows) {
      if (matcher.Matches(row)) kept.push_back(row);
    }
    return kept;
  }
  static Rows unflagged(const Rows& rows) { return those(rows, has_no_flag()); }
};

}  // namespace chirpgrid::server
