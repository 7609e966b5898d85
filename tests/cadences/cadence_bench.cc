// How well events tell sources from interference, and whether their cost grows in step with the
// scans. It runs `gpuclient search` and `gpuserver` on made-up files.

#include <fmt/core.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <map>
#include <random>

#include "common/json.h"
#include "tests/cadences/made_up_cadence.h"
#include "tests/support/temp_folder.h"
#include "tests/support/test_process.h"

namespace chirpgrid {
namespace {

using Command = std::vector<std::string>;

constexpr double kSpacingHz = 1000;  // Between two cases.
constexpr double kMostDriftHzPerS = 0.4;
constexpr int kCasesACadence = 60;  // The band's width sets the search's threshold.

std::string output_of(const Command& command) {
  TestProcess process(command);
  const ProcessResult result = process.wait(std::chrono::hours(1));
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  return result.out;
}

Json search_for(const TempFolder& folder, const Command& more) {
  Command command{built_program("gpuclient"),
                  "search",
                  folder / "scans",
                  "--device",
                  "cpu",
                  "--max-drift",
                  "0.5",
                  "--searches",
                  "spikes",
                  "--json"};
  command.insert(command.end(), more.begin(), more.end());
  return parse_json(output_of(command));
}

enum class Course : uint8_t {
  kParallel,  // 30 to 120 Hz away.
  kSlanted,   // As far in the middle of the cadence, with a drift that differs by a tenth at most.
  kCrossing,  // It is steady, and meets the track in the second off-target scan.
};

struct Case {
  const char* name;
  std::vector<double> strengths;    // In each scan, as shares of the search's depth.
  double wander_hz = 0;             // In the off-target scans, at most.
  std::vector<double> neighbour{};  // The strengths of an unrelated signal.
  Course course = Course::kParallel;
};

std::vector<Case> all_cases() {
  return {{"Source", {3, 0}},
          {"Source, 25 dB stronger", {1000, 0}},
          {"Source, faint in one scan", {3, 0, 0.75, 0, 3, 0}},
          {"Source, faint in two", {3, 0, 0.75, 0, 0.75, 0}},
          {"Source beside a carrier", {3, 0}, 0, {10}},
          {"Source beside a faint carrier", {3, 0}, 0, {0.75}},
          {"Source beside a carrier at 0.5 times", {3, 0}, 0, {0.5}},
          {"Source beside a faint, slanted carrier", {3, 0}, 0, {0.75}, Course::kSlanted},
          {"Source beside a one-off", {3, 0}, 0, {0, 0, 0, 3, 0, 0}},
          {"Source beside a faint one-off", {3, 0}, 0, {0, 0, 0, 0.75, 0, 0}},
          {"Source that a carrier crosses", {3, 0}, 0, {2}, Course::kCrossing},
          {"One-off", {0, 0, 3, 0, 0, 0}},
          {"In two on-target scans", {3, 0, 0, 0, 3, 0}},
          {"In all scans", {3}},
          {"Faint off target", {3, 0.75}},
          {"At 0.5 times off target", {3, 0.5}},
          {"Faint in one off-target scan", {3, 0, 3, 0.75, 3, 0}},
          {"Up to 150 Hz away off target", {3}, 150},
          {"Up to 50 Hz away, and faint", {3, 0.75}, 50}};
}

void plant(const Case& kind, double middle_hz, double depth_hz, std::mt19937_64& random,
           MadeUpCadence& cadence) {
  const auto within = [&](double least, double most) {
    return (random() % 2 == 0 ? 1 : -1) * std::uniform_real_distribution(least, most)(random);
  };
  const auto line = [&](double hz, double drift_hz_per_s, std::vector<double> strengths) {
    for (double& one : strengths) one *= depth_hz;
    return on_a_line(hz, cadence.middle_s(), drift_hz_per_s, std::move(strengths));
  };
  const double drift = within(0.1, kMostDriftHzPerS);
  const Transmitter own = line(middle_hz, drift, kind.strengths);
  const auto offset = [&] { return within(0, kind.wander_hz); };
  cadence.transmitters.push_back(shifted(own, {0, offset(), 0, offset(), 0, offset()}));
  if (kind.neighbour.empty()) return;
  const double crossing_hz = own.frequency_hz(cadence.start_of(3) + cadence.scan_s / 2, 3);
  const double slant = kind.course == Course::kSlanted ? within(0, 0.1) : 0;
  cadence.transmitters.push_back(
      kind.course == Course::kCrossing
          ? line(crossing_hz, 0, kind.neighbour)
          : line(middle_hz + within(30, 120), drift * (1 + slant), kind.neighbour));
}

// As the search states it for the fastest drift.
double depth_hz_of(const MadeUpCadence& cadence) {
  const TempFolder folder;
  const std::string text =
      run_process({built_program("gpuclient"), "search", cadence.write(folder.path()).front(),
                   "--max-drift", "0.3", "--searches", "spikes", "--dry-run"})
          .err;
  const size_t end = text.find(" dB-Hz");
  return std::pow(10, std::stod(text.substr(text.rfind(' ', end - 1))) / 10);
}

// The kinds take turns, so each gets about the same number of cases.
void bench_verdicts(MadeUpCadence cadence, int cadences, const std::vector<Case>& kinds) {
  cadence.width_hz = kSpacingHz * (kCasesACadence + 1);
  const double depth_hz = depth_hz_of(cadence);
  std::mt19937_64 random(cadence.seed);
  std::vector<int> cases(kinds.size());
  std::vector<int> events(kinds.size());
  for (int round = 0; round < cadences; ++round, ++cadence.seed) {
    const auto kind_in = [&](int64_t slot) {
      return static_cast<size_t>(int64_t{round} * kCasesACadence + slot) % kinds.size();
    };
    cadence.transmitters.clear();
    for (int slot = 0; slot < kCasesACadence; ++slot) {
      plant(kinds[kind_in(slot)], kSpacingHz * (slot + 1), depth_hz, random, cadence);
      ++cases[kind_in(slot)];
    }
    const TempFolder folder;
    cadence.write(folder / "scans");
    for (const Json& event : search_for(folder, {"--events"})) {
      const double hz = event["scans"][3]["frequency_hz"].get<double>() - cadence.low_hz;
      ++events[kind_in(std::lround(hz / kSpacingHz) - 1)];
    }
  }
  fmt::print("Events. The depth is {:.2f} Hz.\n", depth_hz);
  for (size_t i = 0; i < kinds.size(); ++i)
    fmt::print("{:5} of {}  {}\n", events[i], cases[i], kinds[i].name);
}

std::vector<Case> cases_named(const std::vector<std::string>& names) {
  std::vector<Case> kinds = all_cases();
  if (!names.empty())
    std::erase_if(kinds,
                  [&](const Case& kind) { return std::ranges::count(names, kind.name) == 0; });
  if (kinds.size() < names.size()) throw CLI::ValidationError("--only", "no such kind of case");
  return kinds;
}

double seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

void print_cost(std::string_view name, const std::function<size_t()>& work) {
  const double start_s = seconds_of_children();
  const size_t rows = work();
  fmt::print("  {:7.2f} s, {:5} rows: {}\n", seconds_of_children() - start_s, rows, name);
  std::fflush(stdout);
}

void search_on_server(const Command& server, const TempFolder& folder) {
  constexpr std::string_view kListening = "listening on ";
  Command serve = server;
  serve.insert(serve.end(), {"--listen", "127.0.0.1:0"});
  TestProcess running(serve);
  std::string address = running.wait_for_log(kListening);
  address.erase(0, address.find(kListening) + kListening.size());
  output_of({built_program("gpuclient"), "--project", "seti-like", "--name", "Jo", "--data-dir",
             folder / "client", "--server", address.substr(0, address.find_first_of(" ,;")),
             "--device", "cpu", "--exit-when-idle"});
  running.signal(SIGTERM);
  running.wait();
}

// Each cadence has a source, steady and faint interference, and a one-off in every scan.
void bench_growth(int cadences, int scans) {
  const TempFolder folder;
  for (int i = 0; i < cadences; ++i) {
    MadeUpCadence cadence{.scans = scans, .width_hz = 3000, .target = fmt::format("T{}_", i)};
    cadence.start_s = cadence.start_of(i * scans);
    cadence.seed = i;
    const auto sways = [](double hz) {
      return [hz](double time_s, int) { return hz + 200 * std::sin(time_s / 13700); };
    };
    cadence.transmitters = {{sways(300), {2, 0}},
                            {sways(900), {2, 0.35}},
                            on_a_line(1400, 0, 0, {2}),
                            {[&](double time_s, int scan) {
                               return 1800 + scan * 617 % 1000 +
                                      0.03 * (scan % 7 - 3) * (time_s - cadence.start_of(scan));
                             },
                             {2}}};
    cadence.write(folder / "scans");
  }
  fmt::print("{} cadences of {} scans\n", cadences, scans);
  print_cost("search --events", [&] { return search_for(folder, {"--events"}).size(); });
  const Command server{built_program("gpuserver"), "--data-dir", folder / "server"};
  const auto ask = [&](Command words) {
    words.insert(words.begin(), server.begin(), server.end());
    return parse_json(output_of(words));
  };
  print_cost("add", [&] {
    return ask({"add", folder / "scans", "--max-drift", "0.5", "--json"})["recordings"].size();
  });
  search_on_server(server, folder);
  print_cost("export", [&] { return ask({"export", "--json"}).size(); });
  print_cost("export --events", [&] { return ask({"export", "--events", "--json"}).size(); });
  print_cost("export --events --min-scans 1", [&] {
    return ask({"export", "--events", "--min-scans", "1", "--json"}).size();
  });
}

int run_cadence_bench(int argc, char** argv) {
  CLI::App app("Measures events on made-up cadences");
  MadeUpCadence cadence;
  int cadences = 10;
  int scans = 6;
  CLI::App* verdicts = app.add_subcommand("verdicts", "Which kinds of signal become events");
  verdicts->add_flag("--voltages", cadence.of_voltages);
  verdicts->add_option("--scan", cadence.scan_s, "Seconds");
  verdicts->add_option("--gap", cadence.gap_s, "Seconds");
  verdicts->add_option("--seed", cadence.seed);
  verdicts->add_option("--cadences", cadences);
  std::vector<std::string> only;
  verdicts->add_option("--only", only, "The kinds of case, as it prints them");
  verdicts->callback([&] { bench_verdicts(cadence, cadences, cases_named(only)); });
  CLI::App* growth = app.add_subcommand("growth", "The processor's time for each command");
  growth->add_option("cadences", cadences)->required();
  growth->add_option("scans", scans, "Of each")->required();
  growth->callback([&] { bench_growth(cadences, scans); });
  app.require_subcommand(1);
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) { return chirpgrid::run_cadence_bench(argc, argv); }
