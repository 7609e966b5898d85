// Full-size results checked a second on every core, from the files on disk to the verdict, beside
// the time of the search that a second copy would cost. Then what a test unit costs to make.
//
//   server_check_bench [UNIT...]
//
// A GPU searches the units if there is one. With no file it takes made-up ones of a million samples
// and, to keep their search short, a narrow range of chirp rates. If $CHIRPGRID_BENCH_RESULTS names
// a folder, results are kept there, so that a machine without a GPU can check those of real units.

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "common/durations.h"
#include "common/environment.h"
#include "common/files.h"
#include "gpu/probe/device_choice.h"
#include "server/validation/settlement.h"
#include "tests/server/test_bed.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/seti_unit.h"
#include "workunits/seti/synth/made_up_unit.h"
#include "workunits/seti/synth/test_unit.h"

namespace chirpgrid::server {
namespace {

constexpr int kChecks = 40;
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

v1::Result search_or_recall(const SetiUnit& loaded, Searcher& searcher) {
  const PreparedUnit& unit = loaded.prepared();
  const char* folder = std::getenv("CHIRPGRID_BENCH_RESULTS");
  if (folder == nullptr) return parse_message<v1::Result>(searcher.search(loaded, {}).value());
  const auto kept = std::filesystem::path(folder) / (unit.settings.name() + ".result");
  if (!std::filesystem::exists(kept)) {
    write_file_atomically(kept, searcher.search(loaded, {}).value());
  }
  return parse_untrusted_result(unit.plan, read_file(kept, max_result_bytes(unit.plan))).value();
}

void measure_checks(const v1::Unit& unit, Searcher& searcher, int threads) {
  const SetiUnit loaded(unit);
  const PreparedUnit& prepared = loaded.prepared();
  v1::Result result;
  const double search_s = seconds_for([&] { result = search_or_recall(loaded, searcher); });

  TestBed bed;
  bed.add_units(1, unit);
  TestHost host = bed.join("rig");
  bed.report(host, bed.lease_one(host), result.SerializeAsString());
  CheckJob job;
  bed.step([&](const Context& context) { job = next_check_jobs(context, {}, 1).at(0); });
  const std::clock_t cpu_start = std::clock();
  const double checks_s = seconds_for([&] { check_many_times(bed, job, threads); });
  const double cpu_ms = 1e3 * static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  fmt::print(
      "{}: {} pairs, {} detections; {:.1f} checks/s on {} threads, {:.0f} ms of CPU each; the "
      "search took {:.1f} s\n",
      unit.name(), prepared.plan.pair_count(), result.detections_size(), kChecks / checks_s,
      threads, cpu_ms / kChecks, search_s);
}

// What making a test of the unit costs, and whether its search finds what was planted.
void measure_test_unit(v1::Unit unit, Searcher& searcher) {
  const std::vector<v1::Detection::Type> types = plantable_types(make_plan(unit));
  TestSamples test;
  int planted = 0;
  const std::clock_t cpu_start = std::clock();
  for (int seed = 0; seed < kTests; ++seed) {
    test = make_test_samples(unit, types, seed);
    planted += test.planted.detections_size();
  }
  const double cpu_ms = 1e3 * static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  unit.set_name(unit.name() + ".test");
  unit.mutable_samples()->set_data(test.data);
  const SetiUnit loaded(unit);
  const PreparedUnit& prepared = loaded.prepared();
  const v1::Result result = search_or_recall(loaded, searcher);
  if (const auto fault = find_omission(prepared, result, test.planted).proven) {
    throw std::runtime_error(*fault);
  }
  fmt::print(
      "  {} tests of it: {:.0f} ms of CPU each, {} of {} signals planted; the last has {} "
      "detections\n",
      kTests, cpu_ms / kTests, planted, kTests * types.size(), result.detections_size());
}

void run_check_bench(const std::vector<std::string>& files) {
  const auto threads = static_cast<int>(usable_cores());
  const auto opened = open_first_device("auto", threads);
  const auto measure = [&](const v1::Unit& unit) {
    measure_checks(unit, *opened.searcher, threads);
    measure_test_unit(unit, *opened.searcher);
  };
  for (const std::string& file : files) measure(read_unit_file(file));
  if (!files.empty()) return;
  for (const TelescopeMotion motion : {TelescopeMotion::kDrifting, TelescopeMotion::kTracking}) {
    UnitRecipe recipe = production_recipe(motion);
    recipe.max_chirp_hz_per_s = 0.5;
    measure(make_up_unit(recipe));
  }
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) { chirpgrid::server::run_check_bench({argv + 1, argv + argc}); }
