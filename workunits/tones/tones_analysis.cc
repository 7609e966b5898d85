// The sum of power along drifting paths, as an Analysis.

#include <algorithm>
#include <random>

#include "workunits/analysis.h"
#include "workunits/tones/exact/findings.h"
#include "workunits/tones/result_reader.h"
#include "workunits/tones/splitter.h"
#include "workunits/tones/synth/planting.h"
#include "workunits/tones/tone_unit.h"

namespace chirpgrid {
namespace tones {
namespace {

constexpr size_t kMostPathBytes = 32;

v1::ToneSearch voltage_search(uint32_t rows, uint32_t bins, uint32_t polarisations) {
  v1::ToneSearch search;
  search.set_rows(rows);
  search.set_bins(bins);
  search.set_row_length_s(13.75);
  search.set_bin_hz(1 / search.row_length_s());
  search.mutable_voltages()->set_polarisations(polarisations);
  return search;
}

// As Green Bank's finest product is.
v1::ToneSearch filterbank_search(uint32_t bins) {
  v1::ToneSearch search;
  search.set_rows(16);
  search.set_bins(bins);
  search.set_bin_hz(187.5e6 / (64 << 20));
  search.set_row_length_s(51 / search.bin_hz());
  search.mutable_powers()->set_degrees_of_freedom(204);
  return search;
}

KnownAnswer planted_unit(const v1::ToneSearch& search, double max_drift_hz_per_s) {
  constexpr int kTones = 4;
  v1::Unit unit = make_noise_unit(search, max_drift_hz_per_s, 1);
  unit.set_name("known-answer");
  const Plan plan(unit);
  std::mt19937_64 random(1);
  std::vector<Path> planted(kTones);
  for (Path& path : planted)
    path = plant_path(plan, 1.2, random, *unit.mutable_samples()->mutable_data()).value();
  return {std::move(unit), [planted](const std::string& result) -> std::optional<std::string> {
            const auto found = parse_message<v1::ToneResult>(result);
            for (const Path& path : planted) {
              if (std::ranges::count(found.paths(), cell_of(path), cell_of) == 0)
                return "weak tone";
            }
            return std::nullopt;
          }};
}

class ToneAnalysis final : public Analysis {
 public:
  [[nodiscard]] std::string_view name() const override { return kAnalysisName; }
  [[nodiscard]] uint32_t latest_version() const override { return 1; }
  [[nodiscard]] std::optional<uint32_t> version_of(const v1::Unit& unit) const override {
    v1::ToneSearch search;
    return unit.settings().UnpackTo(&search) ? std::optional(search.version()) : std::nullopt;
  }

  [[nodiscard]] UnitCost cost(const v1::Unit& settings) const override {
    const Plan plan(settings);
    const size_t trace_bytes = sizeof(float) * plan.stripes_before(plan.trials().size());
    return {plan.operations(), kMostPathBytes * (kMostPaths + 1) + trace_bytes, "--max-drift"};
  }

  void check_samples(const v1::Unit& unit) const override { check_sample_size(Plan(unit), unit); }

  [[nodiscard]] std::unique_ptr<LoadedUnit> load(v1::Unit unit) const override {
    return std::make_unique<ToneUnit>(std::move(unit));
  }

  [[nodiscard]] std::optional<PlantedSamples> plant(const v1::Unit& unit, bool /*every_type*/,
                                                    uint64_t seed) const override {
    const Plan plan(unit);
    std::mt19937_64 random(seed);
    std::string samples = unit.samples().data();
    // Any closer to the threshold, and an honest engine might leave it out.
    const double excess = 1.01 + 2 * plan.margin() + std::exponential_distribution(30.0)(random);
    const std::optional<Path> path = plant_path(plan, excess, random, samples);
    if (!path) return std::nullopt;
    v1::ToneResult witness;
    *witness.add_paths() = *path;
    return PlantedSamples{std::move(samples), witness.SerializeAsString()};
  }

  [[nodiscard]] std::vector<KnownAnswer> known_answers(bool /*for_gpu*/) const override {
    return {planted_unit(voltage_search(3, 2000, 2), 0.5),
            planted_unit(filterbank_search(4000), 4)};
  }

  [[nodiscard]] std::vector<v1::Unit> benchmark_units(bool for_gpu,
                                                      double max_drift_hz_per_s) const override {
    const double drift = max_drift_hz_per_s > 0 ? max_drift_hz_per_s : for_gpu ? 10 : 2;
    std::vector<v1::Unit> units{make_noise_unit(voltage_search(8, 124000, 1), drift, 1),
                                make_noise_unit(filterbank_search(1U << 20), drift, 1)};
    units[0].set_name("made-up-tones");
    units[1].set_name("made-up-filterbank");
    return units;
  }

  [[nodiscard]] const ResultReader& result_reader() const override { return reader_; }
  [[nodiscard]] const RecordingSplitter* splitter() const override { return &tone_splitter(); }

 private:
  ToneResultReader reader_;
};

}  // namespace
}  // namespace tones

const Analysis* tones_analysis() {
  static const tones::ToneAnalysis analysis;
  return &analysis;
}

}  // namespace chirpgrid
