#include <set>

#include "gpu/seti/search.h"
#include "tests/gpu/conformance.h"
#include "tests/gpu/odd_units.h"
#include "tests/gpu/opencl/test_worker.h"
#include "tests/support/sah_comparison.h"
#include "tests/support/test_data.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

std::unique_ptr<Engine> open_engine(const WorkerCommand& command) {
  return make_worker_engine(std::make_shared<Worker>(command));
}

enum class Needs : uint8_t { kAnyDevice, kGpu };

EngineCase opencl_case(std::string name, const std::vector<std::string>& arguments, Needs needs) {
  return {std::move(name), [arguments, needs]() -> std::unique_ptr<Engine> {
            if (needs == Needs::kGpu && !has_opencl_gpu()) return nullptr;
            return open_engine(opencl_worker(arguments));
          }};
}

// A processor is slow, so it runs each suite once: the small units with the kernels of the smallest
// GPU, and the large ones with its own.
INSTANTIATE_TEST_SUITE_P(OpenCl, EngineConformance,
                         testing::Values(opencl_case("Usual", {}, Needs::kGpu),
                                         opencl_case("SmallestGpu", as_smallest_gpu(),
                                                     Needs::kAnyDevice)),
                         engine_case_name);
INSTANTIATE_TEST_SUITE_P(OpenCl, FullSizeConformance,
                         testing::Values(opencl_case("Usual", {}, Needs::kAnyDevice),
                                         opencl_case("SmallestGpu", as_smallest_gpu(),
                                                     Needs::kGpu)),
                         engine_case_name);

// Lengths over 131072 take a second pass of columns, and their lags' columns are shared out.
TEST(OpenClEngine, IsExactAtTheLongestLengths) {
  const auto engine = open_engine(opencl_worker());
  for (const uint32_t autocorrelated : {1U << 18, 1U << 20}) {
    v1::Unit settings = make_up_unit({.sample_count = 1 << 20});
    v1::NarrowbandSearch& search = *settings.mutable_narrowband();
    search.set_fft_lengths(autocorrelated | 1U << 19);
    search.set_autocorrelation_fft_length(autocorrelated);
    search.set_chirp_resolution_bins(1e5);
    search.mutable_chirp_ranges()->DeleteSubrange(1, search.chirp_ranges_size() - 1);
    search.mutable_chirp_ranges(0)->set_fft_lengths(search.fft_lengths());
    search.mutable_chirp_ranges(0)->set_limit_hz_per_s(10);
    search.mutable_spikes()->set_threshold(11);
    search.mutable_autocorrelations()->set_threshold(5);
    const PreparedUnit unit = prepare_unit(settings);
    const v1::Result expected = search_exactly(unit);
    EXPECT_GT(std::ranges::count(expected.detections(), v1::Detection::AUTOCORRELATION,
                                 &v1::SetiRecord::type),
              1);
    expect_same_result(expected, search_unit(unit, *engine).value());
  }
}

TEST(OpenClEngine, AFullBufferLosesNothing) {
  const auto engine = open_engine(opencl_worker({"--nominations", "100"}));
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const PreparedUnit unit = make_odd_unit(seed);
    expect_same_result(search_exactly(unit), search_unit(unit, *engine).value());
  }
}

TEST(OpenClEngine, FinishesWhatTheCpuBeganAndTheOtherWayRound) {
  const auto opencl = open_engine(opencl_worker());
  const auto cpu = make_cpu_engine(2);
  for (const uint32_t cells : {0, 512}) {
    const UnitRecipe recipe{.max_signals = cells > 0 ? 32U : 2000U, .cells_across_band = cells};
    PreparedUnit unit = prepare_unit(make_up_unit(recipe, one_signal_of_each_type(recipe)));
    unit.plan.slice_ends = {unit.plan.pair_count() / 3, unit.plan.pair_count()};
    const v1::Result whole = search_unit(unit, *cpu).value();
    ASSERT_GT(whole.detections_size(), 4);
    for (const auto& [first, second] :
         {std::pair(cpu.get(), opencl.get()), {opencl.get(), cpu.get()}}) {
      std::string checkpoint;
      const auto stop = [&](const SearchProgress& progress) {
        checkpoint = progress.checkpoint;
        return false;
      };
      ASSERT_FALSE(search_unit(unit, *first, {.checkpoint_interval = {}, .on_progress = stop}));
      ASSERT_FALSE(checkpoint.empty());
      expect_same_result(whole, search_unit(unit, *second, {.resume_from = checkpoint}).value());
    }
  }
}

TEST(OpenClEngine, TimesItsStages) {
  const auto engine = open_engine(opencl_worker());
  const PreparedUnit unit = prepare_unit(make_up_unit({.max_chirp_hz_per_s = 0.005}));
  search_unit(unit, *engine);
  const Measurements measured = engine->measure();
  for (const char* name : {"short spectra", "Gaussians", "pulses, coarse folds"}) {
    const auto stage = std::ranges::find(measured.stages, name, &StageTime::name);
    ASSERT_NE(stage, measured.stages.end()) << name;
    EXPECT_GT(stage->seconds, 0) << name;
  }
  EXPECT_GT(measured.baseline_seconds, 0);
  EXPECT_GT(measured.device_memory_bytes, unit.samples.size() * 8);
}

// One pair of each way to make spectra, with thresholds so low that every kernel nominates.
PreparedUnit small_busy_unit(bool strongest_rule) {
  v1::Unit unit = make_up_unit({.sample_count = 8192,
                                .max_chirp_hz_per_s = 0,
                                .max_signals = strongest_rule ? 32U : 2000U,
                                .cells_across_band = strongest_rule ? 16U : 0U});
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search.set_fft_lengths(strongest_rule ? 8 + 8192 : 32 + 128);
  search.set_autocorrelation_fft_length(strongest_rule ? 8192 : 128);
  for (v1::ChirpRange& range : *search.mutable_chirp_ranges()) {
    range.set_fft_lengths(search.fft_lengths());
  }
  search.mutable_spikes()->set_threshold(6);
  search.mutable_autocorrelations()->set_threshold(2);
  search.mutable_gaussians()->set_peak_power_threshold(1.5);
  search.mutable_gaussians()->set_null_chi_square_threshold(1.2);
  search.mutable_triplets()->set_threshold(3.5);
  search.mutable_pulses()->set_threshold(7);
  search.mutable_pulses()->set_best_score_threshold(0.9);
  return prepare_unit(unit);
}

TEST(OpenClEngine, OclgrindFindsNoRaceOrInvalidAccess) {
  std::set<v1::Detection::Type> types;
  for (const bool strongest_rule : {false, true}) {
    const Oclgrind oclgrind;
    const PreparedUnit unit = small_busy_unit(strongest_rule);
    const v1::Result result =
        search_unit(unit, *open_engine(oclgrind.worker(strongest_rule ? "32" : "48"))).value();
    EXPECT_EQ(oclgrind.log(), "");
    expect_same_result(search_exactly(unit), result);
    for (const v1::SetiRecord& detection : result.detections()) types.insert(detection.type());
  }
  EXPECT_EQ(types.size(), 5);
}

class OpenClQuickUnit : public testing::TestWithParam<std::string> {};

TEST_P(OpenClQuickUnit, MatchesSetiAtHome) {
  const auto data = test_data_folder();
  if (!data) GTEST_SKIP() << "There is no test data.";
  const std::string unit = *data / "seti/quick" / GetParam();
  const TempFolder folder;
  const std::string found = folder.path() / "result.sah";
  const ProcessResult run = run_process(
      {built_program("gpuclient"), "analyze", unit + ".wu", "--device", "opencl", "-o", found},
      opencl_worker().variables);
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(sah_differences(read_file(unit + ".expected.sah", 1 << 24), read_file(found, 1 << 24)),
            std::vector<std::string>{});
}

INSTANTIATE_TEST_SUITE_P(OpenCl, OpenClQuickUnit,
                         testing::Values("all-five-types", "eight-bit-binary", "fast-slew",
                                         "greenbank-tracking", "overflow", "ra-wraps",
                                         "two-spikes-a-spectrum"));

}  // namespace
}  // namespace chirpgrid
