// Whether the cost of signals grows in step with their number. Each case runs at a size and at ten
// times that size, with the same 20 carriers in every unit.
//
//   signals_growth_bench [RECORDINGS [UNITS]]

#include <fmt/core.h>

#include <ctime>
#include <random>

#include "server/signals/catalogue.h"
#include "server/store/writer.h"
#include "tests/science/made_up_catalogue.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid::server {
namespace {

constexpr double kShortUnitS = 1.024;  // As --longest-fft 0.2 gives.

void measure(MadeUpCatalogue& catalogue, int size, std::string_view name,
             const std::function<int64_t()>& work) {
  int64_t count = 0;
  const std::clock_t start = std::clock();
  const int64_t steps = catalogue.sql_steps_of([&] { count = work(); });
  fmt::print("{:6} {:7.2f} {:10.2f} {:8}  {}\n", size,
             static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
             static_cast<double>(steps) / 1e6, count, name);
  std::fflush(stdout);
}

// The carriers drift, so that only the off-target recordings can flag them.
void bench_flags(int recordings, int off_target_every, bool dated) {
  const TempFolder folder;
  MadeUpCatalogue catalogue{store::DataFolder(folder.path())};
  for (int i = 0; i < recordings; ++i) {
    catalogue.observe({.start_unix_s = dated ? std::optional(300.0 * i) : std::nullopt,
                       .off_target = i % off_target_every == 0},
                      twenty_carriers(i, 0.5));
  }
  const std::string scans = fmt::format("{} off-target, {}", recordings / off_target_every,
                                        dated ? "5 minutes apart" : "no starts");
  measure(catalogue, recordings, "rows of an export: " + scans, [&] {
    int64_t rows = 0;
    store::StoredCatalogue stored(catalogue.db());
    for_each_signal(stored, {}, [&](const SignalRow&) { ++rows; });
    return rows;
  });
  SignalQuery unflagged;
  unflagged.without_flags.assign(kFlags.begin(), kFlags.end());
  measure(catalogue, recordings, "unflagged rows, as the site counts them: " + scans,
          [&] { return count_signals(catalogue.db(), unflagged, 10'000); });
}

void bench_merging(int count, bool shuffled) {
  const TempFolder folder;
  MadeUpCatalogue catalogue{store::DataFolder(folder.path())};
  const RecordingId recording = catalogue.add_recording({.duration_s = count * kShortUnitS});
  std::vector<UnitSignals> units;
  units.reserve(count);
  for (int i = 0; i < count; ++i) {
    units.push_back(
        catalogue.add_unit(recording, {i * kShortUnitS, kShortUnitS}, twenty_carriers(i)));
  }
  if (shuffled) std::ranges::shuffle(units, std::mt19937(1));
  const auto links = [&] { return *catalogue.db().integer("SELECT count(*) FROM signal_links"); };
  measure(catalogue, count, shuffled ? "links, merged in any order" : "links, merged in order",
          [&] {
            for (const UnitSignals& unit : units) catalogue.stand(unit);
            return links();
          });
  if (shuffled) return;
  measure(catalogue, count, "links, recalled in order", [&] {
    for (const UnitSignals& unit : units) catalogue.fall(unit);
    return links();
  });
}

void run_growth_bench(int recordings, int units) {
  store::lighten_sqlite();
  fmt::print("  size   CPU s  SQL steps    count  of\n{:>25}\n", "(millions)");
  for (const int size : {recordings, 10 * recordings}) {
    if (size == 0) break;
    bench_flags(size, size, false);
    bench_flags(size, 2, true);
  }
  for (const int size : {units, 10 * units}) {
    if (size == 0) break;
    for (const bool shuffled : {false, true}) bench_merging(size, shuffled);
  }
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) {
  chirpgrid::server::run_growth_bench(argc > 1 ? std::stoi(argv[1]) : 800,
                                      argc > 2 ? std::stoi(argv[2]) : 558);
}
