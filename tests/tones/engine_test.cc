// Every engine against the float64 sums of all paths, and against the CPU on units of real size.

#include <filesystem>
#include <map>
#include <thread>

#include "gpu/worker/worker.h"
#include "tests/gpu/opencl/test_worker.h"
#include "tests/support/test_process.h"
#include "tests/tones/made_up_units.h"
#include "workunits/tones/exact/findings.h"

namespace chirpgrid::tones {
namespace {

class ToneEngine : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string worker = built_program("gpuclient-cuda");
    if (GetParam() == "Cpu") {
      searcher = open_cpu_searcher(3);
    } else if (GetParam() == "OpenCl" || (GetParam() == "OpenClGpu" && has_opencl_gpu())) {
      searcher = open_worker_searcher(opencl_worker());
    } else if (GetParam() == "CrampedOpenCl") {
      searcher = open_worker_searcher(opencl_worker(
          {"--nominations", "3", "--local-memory-kib", "32", "--workspace-mib", "1"}));
    } else if (GetParam().ends_with("Cuda") && std::filesystem::exists("/dev/nvidiactl") &&
               std::filesystem::exists(worker)) {
      searcher =
          open_worker_searcher({worker, {"--nominations", GetParam() == "Cuda" ? "262144" : "3"}});
    } else {
      GTEST_SKIP() << "no GPU here";
    }
  }

  v1::ToneResult search(const ToneUnit& unit) {
    return unit.parse_checkpoint(searcher->search(unit, {}).value());
  }

  void expect_what_every_path_gives(const ToneUnit& unit) {
    const Plan& plan = unit.plan();
    const v1::ToneResult result = search(unit);
    std::map<decltype(cell_of({})), double> best;
    std::vector<double> trace(result.trace_size());
    PathMeter meter(plan, unit.samples());
    for (uint32_t fan = 0; fan < plan.fans().size(); ++fan) {
      const Trial& trial = plan.trial_of(fan);
      for (uint32_t drift = 0; drift < static_cast<uint32_t>(plan.fans()[fan].drifts); ++drift) {
        for (uint32_t point = 0; point < static_cast<uint32_t>(trial.points); ++point) {
          const Path path = path_of({fan, drift, point});
          const double sum = meter.sum(path);
          double& highest = trace[trial.first_stripe + point / plan.stripe_points()];
          highest = std::max(highest, sum);
          if (sum > trial.threshold * (1 + plan.margin()))
            best[cell_of(path)] = std::max(best[cell_of(path)], sum);
        }
      }
    }
    for (int i = 0; i < result.trace_size(); ++i)
      EXPECT_NEAR(result.trace(i), trace[i], plan.margin() / 3 * (1 + trace[i])) << "stripe " << i;
    EXPECT_THAT(best, testing::Not(testing::IsEmpty()));
    for (const auto& [cell, sum] : best) {
      const auto found = std::ranges::find(result.paths(), cell, cell_of);
      ASSERT_NE(found, result.paths().end());
      EXPECT_NEAR(found->sum(), sum, plan.margin() / 3 * sum);
    }
  }

  std::unique_ptr<Searcher> searcher;
};

TEST_P(ToneEngine, FindsTheBestPathOfEveryCellOfVoltages) {
  for (const v1::Unit& unit :
       {voltage_noise(1, 130, 2, 120), voltage_noise(3, 901, 1, 6), voltage_noise(2, 7000, 1, 0.6),
        voltage_noise(40, 70, 1, 0.4), voltage_noise(2, 400, 1, 70)}) {
    SCOPED_TRACE(Plan(unit).search().ShortDebugString());
    expect_what_every_path_gives(ToneUnit(with_paths(with_threshold(unit, 12), 3, 2)));
  }
}

TEST_P(ToneEngine, FindsTheBestPathOfEveryCellOfAFilterbank) {
  for (const v1::Unit& unit :
       {power_noise(16, 1101, 204, 30), power_noise(1, 333, 8, 300), power_noise(3, 4203, 50, 500),
        power_noise(130, 200, 4, 1.4), power_noise(5, 17, 204, 0)}) {
    SCOPED_TRACE(Plan(unit).search().ShortDebugString());
    expect_what_every_path_gives(ToneUnit(with_paths(with_threshold(unit, 12), 3, 1.5)));
  }
}

TEST_P(ToneEngine, ResumesFromTheCpusCheckpoint) {
  for (const v1::Unit& noise : {voltage_noise(4, 1500, 1, 200), power_noise(16, 9000, 204, 20)}) {
    const ToneUnit unit(with_paths(noise, 20, 1.2));
    std::string checkpoint;
    const auto stop = [&](const SearchProgress& progress) {
      checkpoint = progress.checkpoint;
      return false;
    };
    ASSERT_FALSE(
        open_cpu_searcher(1)->search(unit, {.checkpoint_interval = {}, .on_progress = stop}));
    EXPECT_EQ(unit.trials_done(checkpoint), 1);
    const auto resumed =
        unit.parse_checkpoint(searcher->search(unit, {.resume_from = checkpoint}).value());
    const v1::ToneResult whole = search(unit);
    ASSERT_GE(whole.paths_size(), 20);
    ASSERT_EQ(resumed.paths_size(), whole.paths_size());
    for (int i = 0; i < whole.paths_size(); ++i)
      EXPECT_EQ(resumed.paths(i).sum(), whole.paths(i).sum());
  }
}

TEST_P(ToneEngine, KeepsTheStrongestOfAFlood) {
  v1::Unit flood = power_noise(4, 300000, 204, 3);
  for (char& byte : *flood.mutable_samples()->mutable_data()) byte = static_cast<char>(byte + 30);
  const ToneUnit unit(flood);
  const std::string result = search(unit).SerializeAsString();
  EXPECT_EQ(unit.parse_checkpoint(result).paths_size(), kMostPaths);
  EXPECT_LE(result.size(), analysis_of(flood).cost(flood).max_result_bytes);
  EXPECT_EQ(unit.audit(result, 1, std::nullopt), std::nullopt);
}

TEST_P(ToneEngine, PassesItsKnownAnswers) {
  for (const KnownAnswer& known : analysis_of(power_noise(1, 1, 2, 0)).known_answers(true)) {
    EXPECT_EQ(known.find_missed(search(ToneUnit(known.unit)).SerializeAsString()), std::nullopt);
    EXPECT_EQ(known.find_missed(""), "weak tone");
  }
}

INSTANTIATE_TEST_SUITE_P(Tones, ToneEngine,
                         testing::Values("Cpu", "Cuda", "CrampedCuda", "OpenCl", "CrampedOpenCl"),
                         [](const auto& named) { return named.param; });

TEST(OpenClTones, OclgrindFindsNoRaceOrInvalidAccess) {
  for (const v1::Unit& noise : {voltage_noise(2, 130, 2, 1), power_noise(5, 600, 204, 3)}) {
    const Oclgrind oclgrind;
    const ToneUnit unit(with_paths(with_threshold(noise, 12), 3, 2));
    const auto result = unit.parse_checkpoint(
        open_worker_searcher(oclgrind.worker("32"))->search(unit, {}).value());
    EXPECT_EQ(oclgrind.log(), "");
    EXPECT_GT(result.paths_size(), 0);
    EXPECT_EQ(result.paths_size(), searched_on_cpu(unit).paths_size());
  }
}

TEST(OpenClTones, LanesWorkAtOnce) {
  WorkerCommand command = opencl_worker();
  command.lanes = 3;
  const auto first = open_worker_searcher(command);
  const auto search = [](Searcher* lane, uint64_t seed) {
    const ToneUnit unit(with_paths(
        seed == 1 ? voltage_noise(3, 901, 1, 6) : power_noise(16, 9000, 204, 20, seed), 5, 2));
    const auto tones_of = [&](const std::string& result) {
      return unit.format_result(result, "json");
    };
    const std::string expected = tones_of(searched_on_cpu(unit).SerializeAsString());
    for (int turn = 0; turn < 3; ++turn)
      EXPECT_EQ(tones_of(lane->search(unit, {}).value()), expected);
    EXPECT_GT(lane->measure().baseline_seconds, 0);
  };
  const auto second = first->open_lane(1);
  const auto third = first->open_lane(2);
  const std::jthread one(search, second.get(), 1);
  const std::jthread other(search, third.get(), 2);
  search(first.get(), 3);
}

class FullSizeToneEngine : public ToneEngine {};

TEST_P(FullSizeToneEngine, AgreesWithTheCpu) {
  for (const v1::Unit& noise :
       {voltage_noise(8, 124000, 1, 1900), voltage_noise(23, 150000, 2, 100),
        voltage_noise(3, 200000, 1, 9000), power_noise(16, 1 << 20, 204, 65),
        power_noise(1024, 30000, 8, 3)}) {
    const ToneUnit unit(with_paths(with_paths(noise, 50, 1.1), 5, 20));
    SCOPED_TRACE(unit.plan().search().ShortDebugString());
    const v1::ToneResult own = search(unit);
    const auto cpu = unit.parse_checkpoint(open_cpu_searcher(16)->search(unit, {}).value());
    for (int i = 0; i < cpu.trace_size(); ++i)
      ASSERT_NEAR(own.trace(i), cpu.trace(i), 4e-4 * cpu.trace(i));
    const auto tones_of = [&](const v1::ToneResult& result) {
      return unit.format_result(result.SerializeAsString(), "json");
    };
    EXPECT_EQ(tones_of(own), tones_of(cpu));
    EXPECT_GE(unit.summarize(own.SerializeAsString()).detections, 40);
  }
}

INSTANTIATE_TEST_SUITE_P(Tones, FullSizeToneEngine, testing::Values("Cuda", "OpenClGpu"),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace chirpgrid::tones
