// Takes recordings through the real programs, from `add` to `export`.

#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "server/store/folder/data_folder.h"
#include "tests/support/test_process.h"
#include "tests/workunits/split/made_up_stream.h"

namespace chirpgrid::server {

using Words = std::vector<std::string>;
using Rows = nlohmann::json;

inline constexpr double kCenterHz = 1420e6;

// Noise and tones, as a receiver tuned to kCenterHz records them.
struct Scene {
  Scene(double rate, double duration_s, const std::vector<MadeUpTone>& tones = {},
        uint64_t seed = 1);

  double rate_hz;
  IqSamples samples;
};

class Observatory : public testing::Test {
 protected:
  ProcessResult run(Words words) const;
  std::string output(const Words& words) const;  // Of a command that must succeed.

  void add(const std::string& name, const Scene& scene, const Words& flags = {});
  // Starts the server, lets one client work until it is idle, and stops the server.
  void search() const;
  Rows signals(Words flags = {}) const;

  TempFolder root;
  store::DataFolder folder{root / "server"};
};

// Whether the row lies on the tone's track, to within these distances.
testing::Matcher<const Rows&> is_on(const MadeUpTone& tone, double within_hz,
                                    double within_hz_per_s);

}  // namespace chirpgrid::server
