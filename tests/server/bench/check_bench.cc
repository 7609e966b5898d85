// Full-size results checked a second on every core, from the files on disk to the verdict. The
// baseline is the time that FFTW, with measured plans, needs for the audit's transforms alone. Then
// what a test unit costs to make.
//
//   server_check_bench [UNIT...]
//
// With no file it takes each analysis's unit of 110 s of a 9.5 kHz band of noise, with the default
// settings, and the narrowband unit that a recording 300 times as wide gives, which has a second
// stage. A GPU searches the units if there is one. If $CHIRPGRID_BENCH_RESULTS names a folder,
// results are kept there, so that a machine without a GPU searches each unit only once.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <random>
#include <thread>

#include "common/crypto.h"
#include "common/durations.h"
#include "common/environment.h"
#include "common/files.h"
#include "gpu/probe/device_choice.h"
#include "server/validation/settlement.h"
#include "tests/server/test_bed.h"
#include "workunits/dsp/fftw_plan.h"
#include "workunits/formats/unit_file.h"
#include "workunits/intake/unit_making.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/seti/split/unit_search.h"
#include "workunits/tones/check/check.h"

namespace chirpgrid::server {
namespace {

constexpr int kChecks = 100;
constexpr int kTests = 10;

void check_many_times(const TestBed& bed, const CheckJob& job, int threads) {
  std::atomic<int> next = 0;
  std::vector<std::jthread> pool;
  for (int i = 0; i < threads; ++i) {
    pool.emplace_back([&] {
      for (int seed = next++; seed < kChecks; seed = next++) {
        const CheckOutcome outcome = run_check(bed.folder, job, seed);
        if (outcome.kind != CheckOutcome::Kind::kCorrect) throw std::runtime_error(outcome.reason);
      }
    });
  }
}

double cpu_ms_for(const auto& work) {
  const std::clock_t start = std::clock();
  work();
  return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// For transforms of so many points in all. It is the median of several runs.
double fftw_ms(size_t length, double points) {
  constexpr size_t kPoints = 1 << 20;
  const FftwPlan<float> plan(FftwKind::kPositive, length, 1, FftwEffort::kMeasure);
  const std::vector<float> in(2 * kPoints, 1);
  std::vector<float> out(2 * length);
  std::array<double, 9> times{};
  for (double& ms : times) {
    ms = cpu_ms_for([&] {
      for (size_t first = 0; first < kPoints; first += length) plan.run(&in[2 * first], out.data());
    });
  }
  std::ranges::sort(times);
  return times[times.size() / 2] * points / kPoints;
}

double baseline_ms(const v1::Unit& unit) {
  if (!unit.has_narrowband()) {
    const tones::Plan plan(unit);
    if (!plan.of_voltages()) return 0;
    const double tiles =
        1.0 * plan.stripe_points() / tones::kTilePoints * plan.rows() * plan.polarisations();
    const double fans = std::ranges::max(plan.trials(), {}, &tones::Trial::fans).fans;
    return fftw_ms(tones::kTileBins, tones::kAuditedStripes * fans * tiles * 2 * tones::kTileBins);
  }
  const Plan plan = make_plan(unit);
  std::vector<double> operations(plan.lengths.size());
  for (uint32_t pair = 0; pair < plan.pair_count(); ++pair) {
    operations[plan.pairs[pair].length_index] += plan.operations(pair);
  }
  double ms = 0;
  for (size_t index = 0; index < operations.size(); ++index) {
    const double pairs = kAuditedPairs * operations[index] / plan.total_operations();
    ms += fftw_ms(plan.lengths[index].fft_length, pairs * plan.sample_count);
  }
  return ms;
}

std::string search_or_recall(const v1::Unit& unit, Searcher& searcher) {
  const auto search = [&] { return searcher.search(*load_for_analysis(unit), {}).value(); };
  const char* folder = std::getenv("CHIRPGRID_BENCH_RESULTS");
  if (folder == nullptr) return search();
  const auto kept =
      std::filesystem::path(folder) / (sha256_hex(unit.SerializeAsString()) + ".result");
  if (!std::filesystem::exists(kept)) write_file_atomically(kept, search());
  return read_file(kept, analysis_of(unit).cost(unit).max_result_bytes);
}

void measure_checks(const v1::Unit& unit, Searcher& searcher, int threads) {
  const std::string result = search_or_recall(unit, searcher);
  TestBed bed;
  bed.add_units(1, unit);
  TestHost host = bed.join("rig");
  v1::SyncRequest request = host.sync_request(1);
  const Analysis& analysis = analysis_of(unit);
  request.set_analyses(0, versioned_name(analysis, analysis.version_of(unit).value()));
  bed.report(host, bed.send(host, request).leases(0).id(), result);
  CheckJob job;
  bed.step([&](const Context& context) { job = next_check_jobs(context, {}, 1).at(0); });
  double seconds = 0;
  const double cpu_ms =
      cpu_ms_for([&] { seconds = seconds_for([&] { check_many_times(bed, job, threads); }); });
  const auto loaded = load_for_analysis(unit);
  fmt::print(
      "{} ({}): {} {}s, {} detections; {:.1f} checks/s on {} threads, {:.1f} ms of CPU each; FFTW "
      "alone {:.1f} ms\n",
      unit.name(), analysis_of(unit).name(), loaded->trials(), analysis_of(unit).trial_name(),
      loaded->summarize(result).detections, kChecks / seconds, threads, cpu_ms / kChecks,
      baseline_ms(unit));
}

// What making a test of the unit costs, and whether its search finds what was planted.
void measure_test_unit(v1::Unit unit, Searcher& searcher) {
  PlantedSamples test;
  const double cpu_ms = cpu_ms_for([&] {
    for (int seed = 0; seed < kTests; ++seed)
      test = analysis_of(unit).plant(unit, true, seed).value();
  });
  unit.mutable_samples()->set_data(test.data);
  const auto loaded = load_for_analysis(unit);
  const std::string result = search_or_recall(unit, searcher);
  if (const auto omission = loaded->compare(result, test.planted).omission)
    throw std::runtime_error(*omission);
  fmt::print("  {} tests of it: {:.0f} ms of CPU each; the last has {} detections\n", kTests,
             cpu_ms / kTests, loaded->summarize(result).detections);
}

// As one of so many bands, which share the recording's false alarms.
std::vector<v1::Unit> units_of_a_band(int bands) {
  constexpr double kRateHz = 9500;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> parts(size_t{2} * 110 * static_cast<size_t>(kRateHz));
  std::ranges::generate(parts, [&] { return normal(random); });
  TempFolder folder;
  const auto path =
      folder.write(fmt::format("one-of-{}-bands.cf32", bands),
                   {reinterpret_cast<const char*>(parts.data()), parts.size() * sizeof(float)});
  RecordingOptions options;
  options.sample_rate_hz = kRateHz;
  options.center_frequency_hz = 1.42e9;
  const std::unique_ptr<Recording> recording = std::move(open_recordings(path, options).at(0));
  const SearchPlan plan = plan_search(
      *recording, fmt::format(R"({{"false_alarms": {}}})", SearchSettings().false_alarms / bands),
      {});
  std::vector<v1::Unit> units;
  make_units(*recording, {.plan = plan,
                          .facts = facts_of(recording->description()),
                          .options = {},
                          .on_unit = [&](const PlannedUnit& made) { units.push_back(made.unit); }});
  return units;
}

void run_check_bench(const std::vector<std::string>& files) {
  const auto threads = static_cast<int>(usable_cores());
  const auto opened = open_first_device("auto", threads);
  std::vector<v1::Unit> units;
  if (files.empty()) {
    units = units_of_a_band(1);
    units.push_back(units_of_a_band(300).at(0));
  }
  for (const std::string& file : files) units.push_back(read_unit_file(file));
  for (const v1::Unit& unit : units) measure_checks(unit, *opened.searcher, threads);
  std::fflush(stdout);
  for (const v1::Unit& unit : units) measure_test_unit(unit, *opened.searcher);
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) { chirpgrid::server::run_check_bench({argv + 1, argv + argc}); }
