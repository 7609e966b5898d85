#include "tests/gpu/conformance.h"

#include <google/protobuf/util/field_comparator.h>
#include <google/protobuf/util/message_differencer.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <numbers>
#include <set>

#include "common/crypto.h"
#include "common/files.h"
#include "gpu/seti/search.h"
#include "tests/gpu/odd_units.h"
#include "tests/support/test_process.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {

void expect_same_result(v1::Result expected, v1::Result result) {
  ASSERT_EQ(result.trace().size(), expected.trace().size());
  for (size_t pair = 0; pair < result.trace().size(); ++pair) {
    ASSERT_TRUE(trace_bytes_agree(result.trace()[pair], expected.trace()[pair])) << "pair " << pair;
  }
  expected.clear_trace();
  result.clear_trace();

  google::protobuf::util::DefaultFieldComparator numbers;
  numbers.set_float_comparison(numbers.APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(1e-9, 1e-9);
  std::string differences;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.set_field_comparator(&numbers);
    differencer.ReportDifferencesToString(&differences);
    if (differencer.Compare(expected, result)) return;
  }
  ADD_FAILURE() << result.detections_size() << " detections for " << expected.detections_size()
                << "\n"
                << differences.substr(0, 1500);
}

void EngineConformance::SetUp() {
  engine = GetParam().make();
  if (!engine) GTEST_SKIP() << "no GPU here";
}

namespace {

// Several engines are tried on the same units, and the exact search is the slow part. Each test is
// a process of its own, so results are kept on disk, until the program is built again.
v1::Result exact_result(const PreparedUnit& unit) {
  ExactSamples copy = unit.samples;
  const auto samples = std::as_bytes(std::span(copy.values()));
  const std::filesystem::path folder = built_program("exact-results");
  const std::filesystem::path file =
      folder / sha256_hex(unit.settings.SerializeAsString().append(
                   reinterpret_cast<const char*>(samples.data()), samples.size()));
  std::error_code error;
  v1::Result result;
  if (last_write_time(file, error) > std::filesystem::last_write_time("/proc/self/exe") &&
      result.ParseFromString(read_file(file, size_t{1} << 30))) {
    return result;
  }
  result = search_exactly(unit);
  create_directories(folder, error);
  if (access(folder.c_str(), W_OK) == 0) write_file_atomically(file, result.SerializeAsString());
  return result;
}

using TypeCounts = std::array<int, v1::Detection::Type_ARRAYSIZE>;

void count_types(const v1::Result& result, TypeCounts& counts) {
  for (const v1::SetiRecord& detection : result.detections()) ++counts[detection.type()];
}

v1::Unit planted_unit(const UnitRecipe& recipe) {
  return make_up_unit(recipe, one_signal_of_each_type(recipe));
}

// The carrier's power is `decibels` over that of all the noise. `bin` is of the longest FFT.
PreparedUnit with_carrier(const v1::Unit& unit, double bin, double decibels) {
  PreparedUnit prepared = prepare_unit(unit);
  const double amplitude = std::sqrt(prepared.plan.mean_sample_power * std::pow(10, decibels / 10));
  const double radians = -2 * std::numbers::pi * bin / prepared.plan.lengths.back().fft_length;
  for (size_t n = 0; n < prepared.samples.size(); ++n) {
    prepared.samples[n] += std::polar(amplitude, radians * static_cast<double>(n));
  }
  smooth_baseline(unit.narrowband(), prepared.samples.values());
  return prepared;
}

// The setting of pulse_thresh at which this pulse lies exactly on its threshold.
double pulse_threshold_at(const v1::SetiRecord& pulse) {
  const uint32_t summed = pulse.fold().base_folds() << pulse.fold().level();
  double low = 1;
  double high = 1e4;
  while (high - low > 1e-10) {
    const double middle = (low + high) / 2;
    const double threshold = fold_threshold(middle, summed, pulse.profile_length());
    (threshold < (pulse.peak_power() + 1) * summed ? low : high) = middle;
  }
  return low;
}

// Moves one threshold to `strictness` times where the detection lies: above 1, it fails.
struct Straddle {
  v1::Detection::Type type;
  void (*move)(v1::NarrowbandSearch&, const v1::SetiRecord&, double strictness);
};

constexpr std::array<Straddle, 7> kStraddles{{
    {v1::Detection::SPIKE,
     [](auto& s, const auto& d, double by) {
       s.mutable_spikes()->set_threshold(d.peak_power() * by);
     }},
    {v1::Detection::AUTOCORRELATION,
     [](auto& s, const auto& d, double by) {
       s.mutable_autocorrelations()->set_threshold(d.peak_power() * by);
     }},
    {v1::Detection::GAUSSIAN,
     [](auto& s, const auto& d, double by) {
       s.mutable_gaussians()->set_peak_power_threshold(d.peak_power() / d.mean_power() * by);
     }},
    {v1::Detection::GAUSSIAN,
     [](auto& s, const auto& d, double by) {
       s.mutable_gaussians()->set_chi_square_threshold(d.chi_square() / by);
     }},
    {v1::Detection::GAUSSIAN,
     [](auto& s, const auto& d, double by) {
       s.mutable_gaussians()->set_null_chi_square_threshold(d.null_chi_square() * by);
     }},
    {v1::Detection::PULSE,
     [](auto& s, const auto& d, double by) {
       s.mutable_pulses()->set_threshold(pulse_threshold_at(d) * by);
     }},
    {v1::Detection::TRIPLET, nullptr},
}};

// The weakest of a triplet's three powers, over the mean.
double triplet_floor(const PreparedUnit& unit, const v1::SetiRecord& triplet) {
  PairPowers powers(unit, triplet.pair());
  const Chunk chunk(powers, triplet.bin(), triplet.position());
  return std::min({chunk.powers[triplet.triplet().first()],
                   chunk.powers[triplet.triplet().middle()],
                   chunk.powers[triplet.triplet().last()]}) /
         chunk.mean;
}

bool holds(const v1::Result& result, const v1::SetiRecord& wanted) {
  return std::ranges::any_of(result.detections(), [&](const v1::SetiRecord& detection) {
    return detection.type() == wanted.type() && !found_before(detection, wanted) &&
           !found_before(wanted, detection);
  });
}

// Noise at full size with every FFT length, fast chirps, few pairs, and thresholds so low that
// hundreds of detections lie near them.
v1::Unit busy_full_size_unit(TelescopeMotion motion) {
  UnitRecipe recipe = production_recipe(motion);
  recipe.max_signals = 100'000;
  v1::Unit unit = make_up_unit(recipe);
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search.set_chirp_resolution_bins(5000);
  search.mutable_spikes()->set_threshold(12);
  search.mutable_autocorrelations()->set_threshold(7);
  search.mutable_gaussians()->set_peak_power_threshold(2.2);
  search.mutable_gaussians()->set_null_chi_square_threshold(1.5);
  search.mutable_triplets()->set_threshold(6.5);
  search.mutable_pulses()->set_threshold(12);
  search.mutable_pulses()->set_max_chunk_length(4096);
  return unit;
}

// A rule that reports a spectrum's strongest bin could do with less; one that lets every bin
// compete cannot.
void expect_every_spike_nominated(const PreparedUnit& unit, Engine& engine) {
  engine.load(unit);
  engine.submit({0, unit.plan.pair_count()}, {.spike = 1e9, .gaussian_fitted = true});
  std::set<std::array<uint32_t, 3>> nominated;
  for (const Nomination& n : engine.collect().nominations) {
    if (n.type == Nomination::kSpike) nominated.insert({n.pair, n.position, n.bin});
  }
  int spikes = 0;
  for (uint32_t pair = 0; pair < unit.plan.pair_count(); ++pair) {
    PairPowers powers(unit, pair);
    for (uint32_t index = 0; index < powers.length().spectra; ++index) {
      const SpectrumPeaks spectrum(powers, v1::Detection::SPIKE, index);
      for (uint32_t bin = 1; bin < powers.length().fft_length; ++bin) {
        if (spectrum.power(bin) <= unit.plan.spikes.threshold) continue;
        ++spikes;
        ASSERT_TRUE(nominated.contains({pair, index, bin})) << pair << " " << index << " " << bin;
      }
    }
  }
  EXPECT_GT(spikes, 1000);
}

v1::Unit spiky_unit(uint32_t sample_count) {
  v1::Unit unit = make_up_unit({.sample_count = sample_count, .max_chirp_hz_per_s = 0});
  unit.mutable_narrowband()->mutable_spikes()->set_threshold(5);
  return unit;
}

}  // namespace

v1::Result EngineConformance::expect_exact_result(const PreparedUnit& unit) {
  v1::Result expected = exact_result(unit);
  EXPECT_NO_THROW(expect_same_result(expected, search_unit(unit, *engine).value()));
  return expected;
}

TEST_P(EngineConformance, FindsPlantedSignals) {
  for (const auto motion : {TelescopeMotion::kDrifting, TelescopeMotion::kTracking}) {
    const UnitRecipe recipe{.motion = motion, .max_chirp_hz_per_s = 0.03};
    const PreparedUnit unit = prepare_unit(planted_unit(recipe));
    const v1::Result result = expect_exact_result(unit);
    for (const PlantedSignal& signal : one_signal_of_each_type(recipe)) {
      EXPECT_TRUE(find_planted(unit.plan, signal, result)) << signal.type;
    }
  }
}

TEST_P(EngineConformance, TellsJustAboveFromJustBelowEachThreshold) {
  const v1::Unit planted = planted_unit({.max_chirp_hz_per_s = 0.005});
  const PreparedUnit unit = prepare_unit(planted);
  const v1::Result usual = exact_result(unit);
  for (const Straddle& straddle : kStraddles) {
    const auto signal = std::ranges::find(usual.detections(), straddle.type, &v1::SetiRecord::type);
    ASSERT_NE(signal, usual.detections().end()) << straddle.type;
    for (const double strictness : {1 - 1e-8, 1 + 1e-8}) {
      v1::Unit moved = planted;
      v1::NarrowbandSearch& search = *moved.mutable_narrowband();
      if (straddle.move != nullptr) {
        straddle.move(search, *signal, strictness);
      } else {
        search.mutable_triplets()->set_threshold(triplet_floor(unit, *signal) * strictness);
      }
      EXPECT_EQ(holds(expect_exact_result(prepare_unit(moved)), *signal), strictness < 1)
          << signal->DebugString();
    }
  }
}

TEST_P(EngineConformance, IsExactBesideCarriers) {
  v1::Unit unit = planted_unit({.max_chirp_hz_per_s = 0.005, .max_signals = 100'000});
  unit.mutable_narrowband()->mutable_triplets()->set_threshold(5);
  unit.mutable_narrowband()->mutable_pulses()->set_threshold(9);
  for (const double bin : {0.0, 1024.0, 1100.37}) {
    for (const double decibels : {20, 40, 60}) {
      SCOPED_TRACE(testing::Message() << decibels << " dB in bin " << bin);
      EXPECT_GT(expect_exact_result(with_carrier(unit, bin, decibels)).detections_size(), 20);
    }
  }
}

TEST_P(EngineConformance, NominatesEveryBinOverTheSpikeThreshold) {
  expect_every_spike_nominated(prepare_unit(spiky_unit(1 << 15)), *engine);
}

TEST_P(FullSizeConformance, NominatesEveryBinOverTheSpikeThreshold) {
  expect_every_spike_nominated(prepare_unit(spiky_unit(1 << 20)), *engine);
}

// A wide beam leaves a Gaussian a baseline of one point, or none, and a strong burst passes as a
// pulse at every period. Confirming all that would take a real unit hours.
TEST_P(EngineConformance, NominatesLittleUnderWideBeamsAndBursts) {
  for (const double half_width : {17, 20, 24}) {
    v1::Unit settings = make_up_unit({.max_chirp_hz_per_s = 0.02});
    v1::NarrowbandSearch& search = *settings.mutable_narrowband();
    search.set_beam_width_degrees(half_width * 2.35482 * search.angle_range_degrees() / 64);
    PreparedUnit unit = prepare_unit(settings);
    ASSERT_EQ(unit.plan.gaussians.half_width, half_width);
    unit.samples[1000] += 30 * std::sqrt(unit.plan.mean_sample_power);
    const v1::Result result = expect_exact_result(unit);

    engine->submit({0, unit.plan.pair_count()},
                   {.gaussian_fitted = half_width < 24, .gaussian_reported = true});
    const auto nominations = engine->collect().nominations;
    EXPECT_EQ(std::ranges::count(nominations, Nomination::kWholePair, &Nomination::type), 0);
    EXPECT_GT(result.detections_size(), 5);
    EXPECT_LT(std::ranges::count(nominations, true, &Nomination::may_be_reported),
              20 * result.detections_size());
  }
}

TEST_P(EngineConformance, FindsNothingInSilence) {
  v1::Unit unit = make_up_unit({.max_chirp_hz_per_s = 0.005});
  std::ranges::fill(*unit.mutable_samples()->mutable_data(), 0);
  const v1::Result result = expect_exact_result(prepare_unit(unit));
  EXPECT_EQ(result.detections_size() + result.best_size(), 0);
}

TEST_P(EngineConformance, IsExactWithOddSettings) {
  TypeCounts found{};
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    count_types(expect_exact_result(make_odd_unit(seed)), found);
  }
  EXPECT_GT(std::ranges::min(std::span(found).subspan(1)), 100);
}

TEST_P(EngineConformance, KeepsTheStrongestExactlyWithOddSettings) {
  TypeCounts found{};
  for (uint64_t seed = 100; seed < 140; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    count_types(expect_exact_result(make_odd_unit(seed, true)), found);
  }
  EXPECT_GT(std::ranges::min(std::span(found).subspan(1)), 20);
}

TEST_P(EngineConformance, KeepsTheStrongestExactlyBesideCarriers) {
  const v1::Unit unit =
      planted_unit({.max_chirp_hz_per_s = 0.02, .max_signals = 32, .cells_across_band = 512});
  for (const double decibels : {-10, 20}) {
    SCOPED_TRACE(testing::Message() << decibels << " dB");
    EXPECT_GT(expect_exact_result(with_carrier(unit, 1100.37, decibels)).detections_size(), 10);
  }
}

TEST_P(FullSizeConformance, KeepsTheStrongestExactly) {
  TypeCounts found{};
  for (const auto motion : {TelescopeMotion::kDrifting, TelescopeMotion::kTracking}) {
    v1::Unit unit = busy_full_size_unit(motion);
    v1::NarrowbandSearch& search = *unit.mutable_narrowband();
    search.set_version(kStrongestSearchVersion);
    search.mutable_strongest()->set_cells_across_band(2048);
    search.set_max_signals(32);
    count_types(expect_exact_result(with_carrier(unit, 40000.37, -5)), found);
  }
  EXPECT_GT(std::ranges::min(std::span(found).subspan(1)), 5);
}

// The burst lifts every profile's baseline, and leaves many folds near their thresholds.
TEST_P(FullSizeConformance, KeepsTheStrongestExactlyUnderALongBurst) {
  for (const uint32_t fft_length : {32, 256, 1024}) {
    SCOPED_TRACE("FFT length " + std::to_string(fft_length));
    v1::Unit unit = busy_full_size_unit(TelescopeMotion::kTracking);
    v1::NarrowbandSearch& search = *unit.mutable_narrowband();
    search.set_version(kStrongestSearchVersion);
    search.mutable_strongest()->set_cells_across_band(2048);
    search.set_max_signals(32);
    search.set_fft_lengths(fft_length);
    search.mutable_pulses()->set_max_chunk_length(40960);
    PreparedUnit prepared = prepare_unit(unit);
    for (auto& sample :
         std::span(prepared.samples.values()).first(prepared.samples.size() * 6 / 10)) {
      sample *= 1 + 0.03 * std::sqrt(fft_length);
    }
    EXPECT_GT(std::ranges::count(expect_exact_result(prepared).detections(), v1::Detection::PULSE,
                                 &v1::SetiRecord::type),
              5);
  }
}

TEST_P(FullSizeConformance, IsExactOnNoiseWithLowThresholds) {
  TypeCounts found{};
  count_types(expect_exact_result(prepare_unit(busy_full_size_unit(TelescopeMotion::kDrifting))),
              found);
  count_types(expect_exact_result(prepare_unit(busy_full_size_unit(TelescopeMotion::kTracking))),
              found);
  EXPECT_GT(std::ranges::min(std::span(found).subspan(1)), 20);
}

TEST_P(FullSizeConformance, IsExactOnTheLongestChunks) {
  v1::Unit unit = busy_full_size_unit(TelescopeMotion::kTracking);
  unit.mutable_narrowband()->set_fft_lengths(32 + 64 + 128);
  unit.mutable_narrowband()->mutable_pulses()->set_max_chunk_length(40960);
  TypeCounts found{};
  count_types(expect_exact_result(prepare_unit(unit)), found);
  EXPECT_GT(found[v1::Detection::PULSE], 10);
}

TEST_P(FullSizeConformance, IsExactBesideCarriers) {
  v1::Unit unit = busy_full_size_unit(TelescopeMotion::kDrifting);
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search.set_fft_lengths(1024 + 4096 + 8192 + 16384 + 32768 + 65536 + 131072);
  search.set_chirp_resolution_bins(0.1665);
  for (v1::ChirpRange& range : *search.mutable_chirp_ranges()) range.set_limit_hz_per_s(0.001);
  for (const double bin : {0.0, 32768.0, 40000.37}) {
    for (const double decibels : {20, 60}) {
      SCOPED_TRACE(testing::Message() << decibels << " dB in bin " << bin);
      EXPECT_GT(expect_exact_result(with_carrier(unit, bin, decibels)).detections_size(), 20);
    }
  }
}

}  // namespace chirpgrid
