// SETI@home's search, as an Analysis.

#include <random>

#include "workunits/seti/check/recheck.h"
#include "workunits/seti/formats/result_file.h"
#include "workunits/seti/formats/sah_unit.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/seti_splitter.h"
#include "workunits/seti/seti_unit.h"
#include "workunits/seti/signals/result_reader.h"
#include "workunits/seti/synth/made_up_unit.h"
#include "workunits/seti/synth/test_unit.h"

namespace chirpgrid {
namespace {

class SetiAnalysis final : public Analysis {
 public:
  [[nodiscard]] std::string_view name() const override { return kNarrowbandName; }
  [[nodiscard]] uint32_t latest_version() const override { return kStrongestSearchVersion; }
  [[nodiscard]] std::optional<uint32_t> version_of(const v1::Unit& unit) const override {
    return unit.has_narrowband() ? std::optional(unit.narrowband().version()) : std::nullopt;
  }
  [[nodiscard]] std::string_view trial_name() const override { return "pair"; }

  [[nodiscard]] UnitCost cost(const v1::Unit& settings) const override {
    const Plan plan = make_plan(settings);
    return {plan.total_operations(), max_result_bytes(plan), "max_signals or pulse_pot_length"};
  }

  void check_samples(const v1::Unit& unit) const override {
    chirpgrid::check_samples(unit.samples());
  }

  [[nodiscard]] std::unique_ptr<LoadedUnit> load(v1::Unit unit) const override {
    return std::make_unique<SetiUnit>(std::move(unit));
  }

  [[nodiscard]] std::optional<PlantedSamples> plant(const v1::Unit& unit, bool every_type,
                                                    uint64_t seed) const override {
    std::mt19937_64 random(seed);
    std::vector<v1::Detection::Type> types = plantable_types(make_plan(unit));
    if (types.empty()) return std::nullopt;
    if (!every_type) types = {types[random() % types.size()]};
    TestSamples samples = make_test_samples(unit, types, random());
    if (samples.planted.detections().empty()) return std::nullopt;
    return PlantedSamples{std::move(samples.data), samples.planted.SerializeAsString()};
  }

  [[nodiscard]] KnownAnswer known_answer(bool for_gpu) const override {
    UnitRecipe recipe;
    recipe.name = "known-answer";
    // A GPU has other kernels for the long transforms, and does a full-size unit in no time.
    if (for_gpu) recipe.sample_count = kMaxSamples;
    const std::vector<PlantedSignal> planted = one_signal_of_each_type(recipe);
    const auto find_missed = [=](const std::string& result) -> std::optional<std::string> {
      const Plan plan = make_plan(made_up_settings(recipe));
      const auto found = parse_message<v1::Result>(result);
      for (const PlantedSignal& signal : planted) {
        if (!find_planted(plan, signal, found)) return detection_type_name(signal.type);
      }
      return std::nullopt;
    };
    return {make_up_unit(recipe, planted), find_missed};
  }

  [[nodiscard]] std::vector<v1::Unit> benchmark_units(bool for_gpu,
                                                      double max_drift_hz_per_s) const override {
    // A whole production unit would keep a CPU core busy for half an hour.
    constexpr double kCpuMaxDriftHzPerS = 2;
    std::vector<v1::Unit> units;
    for (const auto motion : {TelescopeMotion::kDrifting, TelescopeMotion::kTracking}) {
      UnitRecipe recipe = production_recipe(motion);
      if (!for_gpu) recipe.max_chirp_hz_per_s = kCpuMaxDriftHzPerS;
      if (max_drift_hz_per_s > 0) recipe.max_chirp_hz_per_s = max_drift_hz_per_s;
      units.push_back(make_up_unit(recipe));
    }
    return units;
  }

  [[nodiscard]] const ResultReader& result_reader() const override { return reader_; }
  [[nodiscard]] const RecordingSplitter* splitter() const override { return &splitter_; }

  [[nodiscard]] std::optional<v1::Unit> import_unit(std::string_view content) const override {
    return parse_sah_unit(content);
  }
  [[nodiscard]] std::vector<std::string> result_formats() const override { return {"sah", "json"}; }

 private:
  SetiResultReader reader_;
  SetiSplitter splitter_;
};

}  // namespace

const Analysis* seti_analysis() {
  static const SetiAnalysis analysis;
  return &analysis;
}

}  // namespace chirpgrid
