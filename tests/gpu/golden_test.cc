// The other conformance tests hold an engine to the float64 search, so they pass if both change
// alike. These hold both to results that were recorded from a build that matched SETI@home 8.00 on
// real units. Servers recheck and compare results from clients of every age, so a difference here
// needs a new version of the search, and not a new recording.

#include <google/protobuf/text_format.h>

#include <fstream>
#include <map>
#include <set>

#include "gpu/seti/search.h"
#include "tests/gpu/conformance.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

struct GoldenUnit {
  UnitRecipe recipe;  // Its name is that of the file in golden/.
  size_t types;       // Of detection in its result. A tracking unit has no Gaussians.
  bool overflows = false;
  double carrier_power = 0;
};

std::vector<GoldenUnit> golden_units() {
  constexpr auto kTracking = TelescopeMotion::kTracking;
  return {
      {{.name = "first_drifting", .seed = 10, .max_chirp_hz_per_s = 0.004}, 5},
      {{.name = "first_tracking", .seed = 12, .motion = kTracking, .max_chirp_hz_per_s = 0.01}, 4},
      {{.name = "first_overflow", .seed = 11, .max_chirp_hz_per_s = 0.01, .max_signals = 58},
       5,
       true},
      {{.name = "strongest_drifting", .seed = 13, .max_signals = 32, .cells_across_band = 512}, 5},
      {{.name = "strongest_tracking",
        .seed = 14,
        .motion = kTracking,
        .max_signals = 32,
        .cells_across_band = 512},
       4},
      {{.name = "strongest_carrier", .seed = 15, .max_signals = 2, .cells_across_band = 512},
       5,
       false,
       400},
  };
}

// A carrier that wrong chirp rates sweep through the bins brings the sweep guards into play.
v1::Unit make_golden_unit(const GoldenUnit& golden) {
  std::vector<PlantedSignal> signals = one_signal_of_each_type(golden.recipe);
  if (golden.carrier_power > 0) {
    for (int spectrum = 0; spectrum < 8; ++spectrum) {
      PlantedSignal& part = signals.emplace_back(signals.front());
      part.start_frequency_hz -= 61.3;
      part.time_s *= 2 * spectrum + 1;
      part.power = golden.carrier_power;
    }
  }
  return make_up_unit(golden.recipe, signals);
}

v1::Result recorded_result(const std::string& name) {
  // They are compiled in, so that a bundle's tests run anywhere.
  static const std::map<std::string, std::string> kTexts{
#include "golden_results.inc"
  };
  v1::Result result;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(kTexts.at(name), &result));
  return result;
}

// A line for each record, as the files in golden/ have it.
void write_result(const std::string& path, v1::Result result) {
  std::ofstream file(path);
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  const auto line = [&](const google::protobuf::Message& message) {
    std::string text;
    printer.PrintToString(message, &text);
    return text;
  };
  for (const auto& record : result.detections()) file << "detections { " << line(record) << "}\n";
  for (const auto& record : result.best()) file << "best { " << line(record) << "}\n";
  result.clear_detections();
  result.clear_best();
  const std::string rest = line(result);
  file << rest.substr(0, rest.size() - 1) << '\n';
}

TEST(GoldenResults, AreThoseOfTheFloat64Search) {
  for (const GoldenUnit& golden : golden_units()) {
    const std::string found = testing::TempDir() + golden.recipe.name + ".txtpb";
    SCOPED_TRACE("What the search found is in " + found);
    const v1::Result result = search_exactly(prepare_unit(make_golden_unit(golden)));
    expect_same_result(recorded_result(golden.recipe.name), result);
    if (HasFailure()) write_result(found, result);
  }
}

TEST(GoldenResults, CoverEveryTypeAndTheOverflow) {
  for (const GoldenUnit& golden : golden_units()) {
    const v1::Result result = recorded_result(golden.recipe.name);
    std::set<v1::Detection::Type> types;
    for (const v1::SetiRecord& detection : result.detections()) types.insert(detection.type());
    EXPECT_EQ(types.size(), golden.types) << golden.recipe.name;
    EXPECT_EQ(result.overflow(), golden.overflows) << golden.recipe.name;
  }
}

}  // namespace

TEST_P(EngineConformance, GivesTheGoldenResults) {
  for (const GoldenUnit& golden : golden_units()) {
    SCOPED_TRACE(golden.recipe.name);
    const PreparedUnit unit = prepare_unit(make_golden_unit(golden));
    expect_same_result(recorded_result(golden.recipe.name), search_unit(unit, *engine).value());
  }
}

}  // namespace chirpgrid
