// Lease-and-report cycles a second against gpuserver itself, over gRPC on loopback, beside a bare
// gRPC service that commits one SQLite row a call. The units are tiny, so that checking them does
// not hide the scheduler; they are checked all the same. With MORE_ACCOUNTS, that many have credit
// too, and a last run has the leaderboards asked their hardest queries meanwhile. Runs with HISTORY
// and with ten times as much take turns, since a machine's speed drifts by more than they differ.
//
//   server_load_bench [SECONDS [HOSTS [QUEUED_UNITS [HISTORY [MORE_ACCOUNTS]]]]]

#include <fmt/core.h>
#include <google/protobuf/text_format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <thread>

#include "server/signals/upkeep.h"
#include "server/store/committer.h"
#include "server/store/credit/history.h"
#include "server/validation/settlement.h"
#include "tests/server/bench/crowd.h"
#include "tests/server/live_server.h"
#include "tests/server/test_bed.h"
#include "workunits/seti/check/recheck.h"

namespace chirpgrid::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kCallers = 48;  // Cycles under way at once.
constexpr int kConnections = 4;
constexpr int kRounds = 8;
constexpr std::chrono::milliseconds kQueryInterval{50};

struct Load {
  std::vector<double> cycle_ms;  // Sorted.
  int64_t turned_away = 0;

  [[nodiscard]] double cycles_per_s(Seconds duration) const {
    return static_cast<double>(cycle_ms.size()) / duration.count();
  }
};

// A server's data and its hosts as they were at one moment, so that every run starts alike.
struct Snapshot {
  Snapshot(TestBed& bed, std::vector<TestHost> hosts)
      : fleet(std::move(hosts)),
        name(fmt::format("gpuserver, {} hosts, {} queued, {} earlier results", fleet.size(),
                         bed.units().queued(), bed.count("SELECT count(*) FROM results"))) {
    bed.db().execute("PRAGMA wal_checkpoint(TRUNCATE)");
    copy(bed.folder.root(), data.path(), std::filesystem::copy_options::recursive);
  }

  std::vector<TestHost> fleet;
  std::string name;
  TempFolder data;
};

Load drive(const std::string& address, std::vector<TestHost>& fleet, Seconds duration) {
  std::vector<Connection> connections;
  while (connections.size() < kConnections) connections.emplace_back(address);
  Load load;
  std::mutex mutex;
  const auto end = Clock::now() + duration;
  std::vector<std::jthread> callers;
  for (size_t caller = 0; caller < kCallers; ++caller) {
    callers.emplace_back([&, caller] {
      const Connection& connection = connections[caller % kConnections];
      for (size_t host = caller; Clock::now() < end;) {
        const auto start = Clock::now();
        const bool done = connection.lease_and_report(fleet[host], tiny_result()).has_value();
        const Seconds taken = Clock::now() - start;
        host = host + kCallers < fleet.size() ? host + kCallers : caller;
        const std::scoped_lock lock(mutex);
        done ? load.cycle_ms.push_back(1e3 * taken.count()) : void(++load.turned_away);
      }
    });
  }
  callers.clear();
  std::ranges::sort(load.cycle_ms);
  return load;
}

void print_load(const std::string& name, const Load& load, Seconds duration) {
  const std::vector<double>& ms = load.cycle_ms;
  double load_average = 0;
  getloadavg(&load_average, 1);
  fmt::print("{}: {:.0f} cycles/s, median {:.1f} ms, p99 {:.1f} ms, {} turned away, load {:.1f}\n",
             name, load.cycles_per_s(duration), ms.at(ms.size() / 2), ms.at(ms.size() * 99 / 100),
             load.turned_away, load_average);
  std::fflush(stdout);
}

class BareService final : public v1::Work::CallbackService {
 public:
  explicit BareService(const store::DataFolder& folder) : committer_(folder) {
    folder.open().execute("CREATE TABLE calls (request BLOB)");
  }

  grpc::ServerUnaryReactor* Sync(grpc::CallbackServerContext* context,
                                 const v1::SyncRequest* request,
                                 v1::SyncResponse* response) override {
    response->add_leases()->set_id(1);
    return commit(*context, request->SerializeAsString());
  }

  grpc::ServerUnaryReactor* Report(grpc::CallbackServerContext* context,
                                   const v1::ReportRequest* request,
                                   v1::ReportResponse* /*response*/) override {
    return commit(*context, request->result());
  }

 private:
  grpc::ServerUnaryReactor* commit(grpc::CallbackServerContext& context, const std::string& bytes) {
    grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
    committer_.submit({[bytes](const Context& step, store::UploadSpool&) {
                         step.db.run("INSERT INTO calls VALUES (?)", sqlite::Blob{bytes});
                       },
                       [reactor](const std::exception_ptr& failure) {
                         reactor->Finish(failure ? grpc::Status::CANCELLED : grpc::Status::OK);
                       }});
    return reactor;
  }

  store::Committer committer_;
};

void measure_baseline(std::vector<TestHost>& fleet, Seconds duration) {
  const TempFolder root;
  BareService service{store::DataFolder(root.path())};
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&service)
                          .BuildAndStart();
  print_load("bare gRPC and SQLite", drive(fmt::format("127.0.0.1:{}", port), fleet, duration),
             duration);
}

double peak_memory_mib(pid_t pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib / 1024;
}

double cpu_seconds(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  clock_getcpuclockid(pid, &clock);
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// Through the real scheduler, but with the arithmetic done once for all.
void make_history(TestBed& bed, std::vector<TestHost>& fleet, int64_t results) {
  const PreparedUnit unit = prepare_unit(tiny_unit());
  CheckOutcome outcome;
  outcome.kind = CheckOutcome::Kind::kCorrect;
  outcome.operations = unit.plan.total_operations();
  outcome.records = recheck_result(unit, parse_untrusted_result(unit.plan, tiny_result()).value())
                        .exact.SerializeAsString();
  for (int64_t done = bed.count("SELECT count(*) FROM results"); done < results;) {
    bed.now = std::chrono::system_clock::now();
    bed.step([&](const Context& context) {
      for (int i = 0; i < 10'000 && done < results; ++i, ++done) {
        TestHost& host = fleet[bed.random() % fleet.size()];
        bed.report(host, bed.lease_one(host));
        for (const CheckJob& job : next_check_jobs(context, {}, 1)) {
          outcome.comparisons.clear();
          for (const CheckJob::Peer& peer : job.peers)
            outcome.comparisons.emplace_back().peer = peer.id;
          settle_check(context, job.waiting.result, outcome);
        }
        if (i % 1000 == 999) store::extend_history(context.db);
      }
    });
  }
  update_signals(bed.folder);  // Or the server would catch up on all of it while it is timed.
}

// Each query's time, sorted.
std::vector<double> ask_leaderboards(const Connection& connection,
                                     const std::vector<std::string>& queries, Seconds duration) {
  std::vector<double> ms;
  for (const auto end = Clock::now() + duration; !queries.empty() && Clock::now() < end;) {
    v1::GetLeaderboardRequest request;
    google::protobuf::TextFormat::ParseFromString(queries[ms.size() % queries.size()], &request);
    v1::GetLeaderboardResponse page;
    const auto start = Clock::now();
    if (!connection.call(request, page).ok()) throw std::runtime_error("a query failed");
    ms.push_back(1e3 * Seconds(Clock::now() - start).count());
    std::this_thread::sleep_until(start + kQueryInterval);
  }
  std::ranges::sort(ms);
  return ms;
}

// Returns cycles a second.
double measure_server(const Snapshot& start, Seconds duration,
                      const std::vector<std::string>& queries = {}) {
  const TempFolder data;
  copy(start.data.path(), data.path(), std::filesystem::copy_options::recursive);
  std::vector<TestHost> fleet = start.fleet;
  ::sync();  // The set-up's own writes must not be paid for by the server's.
  const LiveServer server(data.path());
  const Connection connection(server.address);
  ask_leaderboards(connection, {"board: USER"}, kQueryInterval);  // Waits until they are loaded.
  const double starting_cpu_s = cpu_seconds(server.process.pid());
  auto asked = std::async(ask_leaderboards, std::cref(connection), queries, duration);
  const Load load = drive(server.address, fleet, duration);
  const uint64_t unchecked = connection.status().unchecked_results();
  connection.wait_until_all_is_checked();
  const double cpu_s = cpu_seconds(server.process.pid()) - starting_cpu_s;
  print_load(start.name, load, duration);
  sqlite::Database db = store::DataFolder(data.path()).open();
  fmt::print(
      "  {} unchecked at the end, {} rejected, peak memory {:.0f} MiB, {:.2f} ms of CPU a cycle, "
      "{:.1f} s to start\n",
      unchecked, db.integer("SELECT count(*) FROM results WHERE state != 1").value_or(0),
      peak_memory_mib(server.process.pid()),
      1e3 * cpu_s / static_cast<double>(load.cycle_ms.size()), starting_cpu_s);
  if (const std::vector<double> ms = asked.get(); !ms.empty()) {
    fmt::print("  meanwhile {} leaderboard queries: median {:.1f} ms, p99 {:.1f} ms\n", ms.size(),
               ms[ms.size() / 2], ms[ms.size() * 99 / 100]);
  }
  return load.cycles_per_s(duration);
}

void compare_histories(const Snapshot& brief, const Snapshot& tenfold, Seconds duration) {
  double brief_sum = 0;
  double tenfold_sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    const bool brief_first = round % 2 == 0;
    if (brief_first) brief_sum += measure_server(brief, duration);
    tenfold_sum += measure_server(tenfold, duration);
    if (!brief_first) brief_sum += measure_server(brief, duration);
  }
  fmt::print("mean of {} runs: {:.0f} cycles/s, and {:.0f} with ten times the history\n", kRounds,
             brief_sum / kRounds, tenfold_sum / kRounds);
}

void run_load_bench(Seconds duration, size_t hosts, int queued, int history, int crowd) {
  store::lighten_sqlite();
  TestBed bed;
  bed.now = std::chrono::system_clock::now();
  if (crowd > 0) add_crowd(bed, crowd);
  std::vector<TestHost> fleet;
  bed.step([&](const Context&) {
    while (fleet.size() < std::max<size_t>(hosts, kCallers)) {
      fleet.push_back(bed.join("rig", fmt::format("Model {}", fleet.size() % 7)));
    }
  });
  // Hosts that called in the order of their ids would share pages, as real ones do not.
  std::ranges::shuffle(fleet, bed.random);
  measure_baseline(fleet, duration);
  const auto snapshot_after = [&](int results) {
    bed.add_units(std::max(results - static_cast<int>(bed.units().queued()), 0));
    make_history(bed, fleet, results);
    bed.add_units(queued - static_cast<int>(bed.units().queued()));
    return Snapshot(bed, fleet);
  };
  const Snapshot brief = snapshot_after(history);
  const Snapshot tenfold = snapshot_after(10 * history);
  compare_histories(brief, tenfold, duration);
  if (crowd > 0) measure_server(tenfold, duration, crowd_queries(crowd));
}

}  // namespace
}  // namespace chirpgrid::server

int main(int argc, char** argv) {
  const auto argument = [&](int index, int otherwise) {
    return index < argc ? std::stoi(argv[index]) : otherwise;
  };
  chirpgrid::server::run_load_bench(std::chrono::seconds(argument(1, 20)), argument(2, 10'000),
                                    argument(3, 1'000'000), argument(4, 100'000), argument(5, 0));
}
