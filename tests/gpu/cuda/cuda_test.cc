#include <complex>
#include <filesystem>
#include <numbers>

#include "gpu/seti/cuda/bands.h"
#include "gpu/seti/engine.h"
#include "gpu/seti/fold_table.h"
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

// The rates reach past the sweep that one set of bands allows. The strong carrier sweeps too, and
// the check of each nomination holds its margin to account.
TEST_P(FullSizeConformance, IsExactOverRatesThatShareBands) {
  constexpr double kStepBins = 7.9;
  for (const uint32_t fft_length : {16384, 32768, 65536, 131072}) {
    SCOPED_TRACE("FFT length " + std::to_string(fft_length));
    v1::Unit settings = make_up_unit(
        {.sample_count = 1 << 18, .motion = TelescopeMotion::kTracking, .max_signals = 100'000});
    const double bin_hz = make_plan(settings).band.sample_rate_hz / fft_length;
    v1::NarrowbandSearch& search = *settings.mutable_narrowband();
    search.set_fft_lengths(fft_length);
    search.set_autocorrelation_fft_length(131072);
    search.set_chirp_resolution_bins(kStepBins);
    search.mutable_spikes()->set_threshold(8);
    search.mutable_autocorrelations()->set_threshold(5);
    search.mutable_triplets()->set_min_chunk_length(32);
    search.mutable_pulses()->set_min_chunk_length(32);
    for (v1::ChirpRange& range : *search.mutable_chirp_ranges()) {
      range.set_limit_hz_per_s(5.5 * kStepBins * bin_hz * bin_hz);
      range.set_fft_lengths(fft_length);
    }
    PreparedUnit unit = prepare_unit(settings);
    ASSERT_EQ(unit.plan.pair_count(), 11);
    EXPECT_GT(expect_exact_result(unit).detections_size(), 20);

    const double amplitude = 30 * std::sqrt(unit.plan.mean_sample_power);
    for (size_t n = 0; n < unit.samples.size(); ++n) {
      const double time = static_cast<double>(n) / fft_length;
      const double turns = (cuda::kBandBins - 0.37 + kStepBins * time) * time;
      unit.samples[n] += std::polar(amplitude, -2 * std::numbers::pi * turns);
    }
    EXPECT_GT(expect_exact_result(unit).detections_size(), 20);
  }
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

std::complex<double> turned_by(double turns) {
  return std::polar(1.0, 2 * std::numbers::pi * turns);
}

// What one sample, at `time` in the band's samples, adds to each of them, overhangs included.
std::vector<std::complex<double>> band_of_impulse(double time) {
  constexpr int kLength = cuda::kBandLength;
  constexpr int kMargin = cuda::kBandMargin;
  const cuda::BandEdge edge = cuda::make_band_edge();
  std::vector<std::complex<double>> band(kLength + 2 * cuda::kBandOverhang);
  for (size_t m = 0; m < band.size(); ++m) {
    const double turns_a_bin = (time + cuda::kBandOverhang - static_cast<double>(m)) / kLength;
    const std::complex<double> step = turned_by(turns_a_bin / 2);
    std::complex<double> term = turned_by(-kMargin * turns_a_bin) / (2.0 * kLength);
    for (int half = 0; half < 2 * kLength + 4 * kMargin; ++half, term *= step) {
      const double rise = half < 4 * kMargin ? edge.gains[half] : 1;
      band[m] += (rise - (half >= 2 * kLength ? edge.gains[half - 2 * kLength] : 0)) * term;
    }
  }
  return band;
}

TEST(CudaBands, KeepEachTermWithinItsError) {
  constexpr double kLength = cuda::kBandLength;
  constexpr double kLowestBin = cuda::kBandMargin - cuda::kShiftBins / 2.0;
  constexpr double kSweep = cuda::kSweepBins;
  for (const double time : {0.0, 0.5, 3.25, 512.5, 1023.5, 1023.99}) {
    const std::vector<std::complex<double>> band = band_of_impulse(time);
    for (const double sweep : {-kSweep, 0.0, kSweep}) {
      for (const double bin : {kLowestBin, kLowestBin + 1.3, 500.7, kLength - 1 - kLowestBin}) {
        const auto weight = [&](double at) {
          return turned_by(bin * at / kLength + sweep * std::pow(at / kLength - 0.5, 2));
        };
        std::complex<double> term = 0;
        for (size_t m = 0; m < band.size(); ++m) {
          term += band[m] * weight(static_cast<double>(m) - cuda::kBandOverhang);
        }
        EXPECT_LT(std::abs(term - weight(time)), cuda::kBandTermError)
            << time << " " << sweep << " " << bin;
      }
    }
  }
}

TEST(CudaFoldTable, HoldsEveryThresholdClosely) {
  for (const double pulse_threshold : {1.0, 9.0, 19.5, 20.73, 30.0, 1000.0}) {
    for (const uint32_t chunk_length : {8, 29, 117, 128, 1058, 8192, 65000}) {
      const FoldTable table = make_fold_table(chunk_length, pulse_threshold);
      const std::vector<Period> periods = trial_periods(chunk_length);
      for (size_t i = 0; i < periods.size(); i += 1 + periods.size() / 50) {
        const uint32_t length = periods[i].profile_length();
        for (uint32_t level = 0; level < table.levels; ++level) {
          const uint32_t summed = periods[i].base_folds << level;
          const double exact = fold_threshold(pulse_threshold, summed, length >> level);
          const Interval held = table.threshold(periods[i].base_folds, length, level);
          ASSERT_TRUE(held.low <= exact && exact <= held.high)
              << pulse_threshold << " " << chunk_length << " " << length << " " << level;
          if (pulse_threshold > 10) {
            ASSERT_LT(held.high - held.low, 2e-3 * (exact - summed));
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace chirpgrid
