#include <filesystem>

#include "gpu/seti/engine.h"
#include "gpu/seti/search.h"
#include "gpu/worker/worker.h"
#include "tests/gpu/conformance.h"
#include "tests/gpu/odd_units.h"
#include "tests/support/test_data.h"
#include "tests/support/test_process.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

// Where there is a driver and a worker, a worker that does not start is a failure and not a skip.
EngineCase cuda_case(std::string name, std::vector<std::string> arguments) {
  return {std::move(name), [arguments = std::move(arguments)]() -> std::unique_ptr<Engine> {
            const std::string program = built_program("gpuclient-cuda");
            if (!std::filesystem::exists("/dev/nvidiactl") || !std::filesystem::exists(program)) {
              return nullptr;
            }
            return make_worker_engine(std::make_shared<Worker>(WorkerCommand{program, arguments}));
          }};
}

std::vector<EngineCase> cuda_cases() {
  return {cuda_case("Fused", {}), cuda_case("Plain", {"--plain"}),
          cuda_case("GamingCard", {"--shared-memory-kib", "99"}),
          cuda_case("SmallestCard", {"--shared-memory-kib", "48", "--workspace-mib", "64"})};
}

TEST_P(FullSizeConformance, AgreesWithTheCpuOnRealUnits) {
  const auto data = test_data_folder();
  if (!data) GTEST_SKIP() << "There is no test data.";
  const auto cpu = make_cpu_engine(2);
  int units = 0;
  for (const auto& file : std::filesystem::directory_iterator(*data / "seti/quick")) {
    if (file.path().extension() != ".wu") continue;
    SCOPED_TRACE(file.path());
    const PreparedUnit unit = prepare_unit(read_unit_file(file.path()));
    expect_same_result(search_unit(unit, *cpu).value(), search_unit(unit, *engine).value());
    ++units;
  }
  EXPECT_GT(units, 0);
}

// Enough pairs for their launches to be replayed as graphs, in several ranges.
TEST_P(FullSizeConformance, AgreesWithTheCpuOverManyPairs) {
  const UnitRecipe recipe{.sample_count = 1 << 18, .max_chirp_hz_per_s = 4, .max_signals = 100'000};
  static const PreparedUnit unit =
      prepare_unit(make_up_unit(recipe, one_signal_of_each_type(recipe)));
  static const v1::Result expected = search_unit(unit, *make_cpu_engine(4)).value();
  expect_same_result(expected, search_unit(unit, *engine).value());
}

INSTANTIATE_TEST_SUITE_P(Cuda, EngineConformance, testing::ValuesIn(cuda_cases()),
                         engine_case_name);
INSTANTIATE_TEST_SUITE_P(Cuda, FullSizeConformance, testing::ValuesIn(cuda_cases()),
                         engine_case_name);

TEST(CudaEngine, AFullBufferLosesNothing) {
  const auto engine = cuda_case("Cramped", {"--nominations", "100"}).make();
  if (!engine) GTEST_SKIP() << "no GPU here";
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const PreparedUnit unit = make_odd_unit(seed);
    expect_same_result(search_exactly(unit), search_unit(unit, *engine).value());
  }
}

}  // namespace
}  // namespace chirpgrid
