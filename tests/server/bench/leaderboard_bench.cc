// Leaderboard queries with a million accounts, each with a host, and with credit from the last two
// months in one or two projects. The baseline is the first page by plain SQL.
//
//   server_leaderboard_bench [ACCOUNTS]

#include <fmt/core.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <ctime>

#include "server/leaderboard/leaderboards.h"
#include "tests/server/bench/crowd.h"

namespace chirpgrid::server {
namespace {

constexpr int kRuns = 9;

double thread_ms() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
}

double cpu_ms_of(const std::function<void()>& work) {
  const double start = thread_ms();
  work();
  return thread_ms() - start;
}

// Before each run a host earns credit, so nothing can be answered from an earlier one.
void measure(TestBed& bed, TestHost& host, const std::string& name,
             const std::function<size_t()>& query) {
  size_t rows = 0;
  const double first_ms = cpu_ms_of([&] { rows = query(); });
  std::vector<double> ms;
  while (ms.size() < kRuns) {
    bed.complete_one(host);
    ms.push_back(cpu_ms_of(query));
  }
  std::ranges::sort(ms);
  fmt::print("{:6.2f} {:6.2f} {:6.0f} {:8}  {}\n", ms[kRuns / 2], ms.back(), first_ms, rows, name);
  std::fflush(stdout);
}

void run_leaderboard_bench(int64_t accounts) {
  store::lighten_sqlite();
  TestBed bed;
  bed.now = std::chrono::system_clock::now();
  bed.policy.probation_replicas = 0;
  bed.add_units(1000);
  add_crowd(bed, accounts);
  TestHost host = bed.join("newcomer");
  fmt::print("{} accounts. The first page by plain SQL: {:.0f} ms\n", accounts, cpu_ms_of([&] {
               bed.count(
                   "SELECT subject_id FROM totals WHERE board = 1 GROUP BY subject_id "
                   "ORDER BY sum(credit) DESC LIMIT 100");
             }));
  fmt::print("CPU ms: median, worst, and the first run, which loads what a server keeps loaded.\n");
  fmt::print("median  worst  first     rows  query\n");
  Leaderboards boards(bed.folder);
  for (const std::string& text : crowd_queries(accounts)) {
    v1::GetLeaderboardRequest request;
    google::protobuf::TextFormat::ParseFromString(text, &request);
    measure(bed, host, text, [&] { return boards.read(request, bed.now).total_rows(); });
  }
  for (const char* text : {"steps: 750", "step: HOUR steps: 750", "id: 77 steps: 750",
                           "board: TEAM id: 1 step: HOUR steps: 750"}) {
    v1::GetHistoryRequest request;
    google::protobuf::TextFormat::ParseFromString(text, &request);
    measure(bed, host, fmt::format("history, {}", text),
            [&] { return boards.history(request, bed.now).points().size(); });
  }
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) {
  chirpgrid::server::run_leaderboard_bench(argc > 1 ? std::stoi(argv[1]) : 1'000'000);
}
