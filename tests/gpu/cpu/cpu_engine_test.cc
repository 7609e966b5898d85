#include "gpu/seti/engine.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <tuple>

#include "gpu/seti/cpu/findings.h"
#include "tests/gpu/conformance.h"
#include "workunits/seti/exact/pair_powers.h"
#include "workunits/seti/plan/trace.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

// One for each instruction set that the engine is built for and this processor has.
std::vector<EngineCase> engine_cases() {
  std::vector<EngineCase> cases;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    cases.push_back({hwy::TargetName(target), [target] {
                       hwy::SetSupportedTargetsForTest(target);
                       return make_cpu_engine(2);
                     }});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(Cpu, EngineConformance, testing::ValuesIn(engine_cases()),
                         engine_case_name);
// Only with the best instruction set, since these are slow. Spectra checks the others at full size.
INSTANTIATE_TEST_SUITE_P(Cpu, FullSizeConformance, testing::Values(engine_cases().front()),
                         engine_case_name);

constexpr BestSoFar kAfterFirstFit{.gaussian_fitted = true};

Screening screen_all(const PreparedUnit& unit, Engine& engine) {
  engine.load(unit);
  engine.submit({0, unit.plan.pair_count()}, kAfterFirstFit);
  return engine.collect();
}

auto all_fields(const Screening& screening) {
  std::vector<std::tuple<Nomination::Type, bool, uint32_t, uint32_t, uint32_t, uint32_t, float>>
      all;
  for (const Nomination& n : screening.nominations) {
    all.emplace_back(n.type, n.may_be_reported, n.pair, n.bin, n.position, n.period.steps, n.high);
  }
  return std::pair(all, screening.trace);
}

PreparedUnit planted_unit(const UnitRecipe& recipe) {
  return prepare_unit(make_up_unit(recipe, one_signal_of_each_type(recipe)));
}

TEST(CpuEngine, NominatesTheSameWithAnyNumberOfThreads) {
  const PreparedUnit unit = planted_unit({});
  const Screening alone = screen_all(unit, *make_cpu_engine(1));
  ASSERT_GT(alone.nominations.size(), 20);
  for (const unsigned threads : {2, 7}) {
    EXPECT_EQ(all_fields(screen_all(unit, *make_cpu_engine(threads))), all_fields(alone));
  }
}

// One chunk of 16384 spectra is folded in several stripes, and each must find its own period.
TEST(CpuEngine, ThreadsShareThePeriodsOfALongChunk) {
  v1::Unit settings = make_up_unit({.sample_count = 1 << 17, .motion = TelescopeMotion::kTracking});
  settings.mutable_narrowband()->set_fft_lengths(8);
  PreparedUnit unit = prepare_unit(settings);
  const std::array periods{5000U, 5001U, 5002U, 5003U, 5004U, 5005U, 5006U};
  for (uint32_t bin = 1; bin < 8; ++bin) {
    for (uint32_t burst = 0; burst < 3; ++burst) {
      for (uint32_t n = 0; n < 8; ++n) {
        unit.samples[8 * (100 * bin + burst * periods[bin - 1]) + n] +=
            std::polar(std::sqrt(5 * unit.plan.mean_sample_power), -M_PI / 4 * bin * n);
      }
    }
  }

  std::vector<uint32_t> nominated;
  for (const Nomination& n : screen_all(unit, *make_cpu_engine(3)).nominations) {
    if (n.type == Nomination::kPulse && n.period == Period{3, 2 * periods.at(n.bin - 1)}) {
      EXPECT_TRUE(n.may_be_reported);
      nominated.push_back(n.bin);
    }
  }
  EXPECT_THAT(nominated, testing::ElementsAre(1, 2, 3, 4, 5, 6, 7));
}

TEST(CpuEngine, NominatesLittleInNoise) {
  const PreparedUnit unit = prepare_unit(make_up_unit({.motion = TelescopeMotion::kTracking}));
  const Screening screening = screen_all(unit, *make_cpu_engine(1));
  // A best spike, autocorrelation and pulse, and perhaps a close second.
  EXPECT_THAT(screening.nominations.size(), testing::AllOf(testing::Ge(3), testing::Le(8)));
}

TEST(CpuEngine, AFullBufferStillGivesTheTrace) {
  v1::Unit settings = make_up_unit({});
  settings.mutable_narrowband()->mutable_spikes()->set_threshold(1);
  const PreparedUnit unit = prepare_unit(settings);
  const Screening screening = screen_all(unit, *make_cpu_engine(2));
  EXPECT_TRUE(screening.buffer_full);
  EXPECT_LE(screening.nominations.size(), cpu::kMaxNominations);
  for (uint32_t pair = 0; pair < unit.plan.pair_count(); ++pair) {
    ASSERT_TRUE(trace_bytes_agree(screening.trace.at(pair), PairPowers(unit, pair).trace()))
        << pair;
  }
}

TEST(CpuEngine, ForgetsDiscardedRangesAndEarlierUnits) {
  const PreparedUnit earlier = planted_unit({.seed = 2, .motion = TelescopeMotion::kTracking});
  const PreparedUnit unit = planted_unit({});
  const std::unique_ptr<Engine> engine = make_cpu_engine(2);
  engine->load(earlier);
  engine->submit({0, 5}, {});
  engine->submit({5, earlier.plan.pair_count()}, {});
  EXPECT_EQ(engine->collect().trace.size(), 5);
  engine->discard();
  EXPECT_THROW(engine->collect(), std::logic_error);
  EXPECT_EQ(all_fields(screen_all(unit, *engine)),
            all_fields(screen_all(unit, *make_cpu_engine(1))));
}

TEST(CpuEngine, MeasuresItsBaselineAndEveryStage) {
  const PreparedUnit unit = prepare_unit(make_up_unit({.sample_count = 4096}));
  const std::unique_ptr<Engine> engine = make_cpu_engine(1);
  screen_all(unit, *engine);
  const Measurements measurements = engine->measure();
  EXPECT_EQ(measurements.baseline_name, "FFTW alone");
  EXPECT_GT(measurements.baseline_seconds, 0);
  EXPECT_THAT(measurements.stages, testing::SizeIs(5));
  EXPECT_THAT(measurements.stages,
              testing::Each(testing::Field(&StageTime::seconds, testing::Gt(0))));
}

}  // namespace
}  // namespace chirpgrid
