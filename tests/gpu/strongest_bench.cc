// The time of a recording's unit under the strongest rule, with and without strong signals in the
// band, beside that of its noise under the first rule.
//
//   strongest_bench [MAX_DRIFT_HZ_PER_S [DEVICE [stages]]]

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/durations.h"
#include "common/environment.h"
#include "gpu/probe/device_choice.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/seti_unit.h"

namespace chirpgrid {
namespace {

constexpr double kRateHz = 9765.625;
constexpr double kDurationS = 107;

struct Scene {
  std::string name;
  std::vector<MadeUpTone> tones;
};

std::vector<MadeUpTone> pulse_train(double period_s, double width_s, double power) {
  std::vector<MadeUpTone> bursts;
  for (int burst = 0; burst * period_s < kDurationS; ++burst) {
    bursts.push_back({1500, 0, power, burst * period_s, burst * period_s + width_s});
  }
  return bursts;
}

std::vector<MadeUpTone> comb_of_carriers(int count, double power) {
  std::vector<MadeUpTone> carriers(count);
  for (int i = 0; i < count; ++i) carriers[i] = {-3000 + 6001.0 * i / count, 0, power};
  return carriers;
}

v1::Unit unit_of(const Scene& scene, double max_drift_hz_per_s) {
  const Stream stream = made_up_stream(kRateHz, kDurationS);
  IqSamples samples = white_noise(std::llround(kRateHz * kDurationS), 1);
  for (const MadeUpTone& tone : scene.tones) add_tone(tone, kRateHz, samples);
  SearchSettings settings;
  settings.max_drift_hz_per_s = max_drift_hz_per_s;
  return split_samples(samples, lay_out_one(stream, settings)).at(0).unit;
}

double time_search(const std::string& name, const v1::Unit& unit, Searcher& searcher,
                   double baseline_s) {
  const SetiUnit loaded(unit);
  const PreparedUnit& prepared = loaded.prepared();
  v1::Result result;
  const double search_s =
      seconds_for([&] { result.ParseFromString(searcher.search(loaded, {}).value()); });
  std::optional<std::string> fault;
  const double check_s = seconds_for([&] {
    fault = recheck_result(prepared, result).fault;
    if (!fault) fault = audit_result(prepared, result, 1);
  });
  if (fault || result.overflow()) throw std::runtime_error(fault.value_or("it overflowed"));
  fmt::print("{:44} {} samples, {} pairs: {:.2f} s, {:.2f} x; checked in {:.0f} ms; found", name,
             prepared.plan.sample_count, prepared.plan.pair_count(), search_s,
             baseline_s > 0 ? search_s / baseline_s : 1, 1e3 * check_s);
  for (const auto type : {v1::Detection::SPIKE, v1::Detection::PULSE, v1::Detection::TRIPLET}) {
    fmt::print(" {} {}", std::ranges::count(result.detections(), type, &v1::SetiRecord::type),
               v1::Detection::Type_Name(type));
  }
  fmt::print("\n");
  std::fflush(stdout);
  return search_s;
}

void print_stages(Searcher& searcher) {
  for (const StageTime& stage : searcher.measure().stages) {
    fmt::print("    {:24} {:.3f} s\n", stage.name, stage.seconds);
  }
}

void run_strongest_bench(double max_drift_hz_per_s, const std::string& device, bool with_stages) {
  const OpenDevice opened = open_first_device(device, usable_cores());
  v1::Unit first_rule = unit_of({}, max_drift_hz_per_s);
  first_rule.mutable_narrowband()->clear_strongest();
  first_rule.mutable_narrowband()->set_version(kNarrowbandSearchVersion);
  time_search("warm-up on " + opened.device.name, first_rule, *opened.searcher, 0);
  const double baseline_s = time_search("noise, first rule", first_rule, *opened.searcher, 0);

  // Powers are over all the noise in the band.
  const std::vector<Scene> scenes = {
      {"noise", {}},
      {"carrier at -10 dB", {{1234.5, 0, 0.1}}},
      {"carrier at +20 dB", {{1234.5, 0, 100}}},
      {"carrier at 0 dB, at a third of the drift limit", {{1234.5, -max_drift_hz_per_s / 3, 1}}},
      {"20 carriers at -15 dB", comb_of_carriers(20, 0.03)},
      {"pulses at 0 dB, 50 ms in each 1.3 s", pulse_train(1.3, 0.05, 1)}};
  for (const Scene& scene : scenes) {
    time_search(scene.name, unit_of(scene, max_drift_hz_per_s), *opened.searcher, baseline_s);
    if (with_stages) print_stages(*opened.searcher);
  }
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) {
  chirpgrid::run_strongest_bench(argc > 1 ? std::stod(argv[1]) : 100, argc > 2 ? argv[2] : "auto",
                                 argc > 3);
}
