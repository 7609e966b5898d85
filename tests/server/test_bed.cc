#include "tests/server/test_bed.h"

#include "server/accounts/accounts.h"
#include "server/credit/credit.h"
#include "server/leaderboard/leaderboards.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/report.h"
#include "server/scheduler/sync.h"
#include "server/store/credit/history.h"
#include "server/store/recordings/recordings.h"
#include "server/store/recordings/searches.h"
#include "server/store/trust/test_units.h"
#include "server/store/work/projects.h"
#include "server/validation/settlement.h"

namespace chirpgrid::server {

TestBed::TestBed(uint64_t seed) : random(seed) {
  writer_.tune_for_serving();
  db().execute("PRAGMA synchronous=OFF");
}

void TestBed::step(const std::function<void(const Context&)>& work) {
  sqlite::Transaction transaction(db());
  work({db(), policy, now, [&] { return std::uniform_real_distribution<>()(random); }});
  transaction.commit();
}

void TestBed::add_units(int count, const v1::Unit& unit, const std::string& project) {
  add_copies(folder, writer_, unit, count, project);
}

void TestBed::put_units_in_a_recording() {
  step([&](const Context& context) {
    store::RecordingRow row;
    row.project = ProjectId{1};
    const RecordingId recording = store::save_recording(context.db, row, context.now);
    const StreamId stream = store::save_stream(context.db, recording, {});
    const SearchId search = store::save_search(context.db, recording, "{}", false, context.now);
    for (int64_t unit = count("SELECT count(*) FROM units"); unit > 0; --unit) {
      store::save_recording_unit(context.db, {UnitId{unit}, search, stream});
    }
  });
}

TestHost TestBed::join(const v1::RegisterRequest& request, const std::string& model) {
  TestHost host;
  step([&](const Context& context) {
    host = TestHost(register_host(context, request, Caller::kLocal), model);
  });
  return host;
}

TestHost TestBed::join(const std::string& name, const std::string& model) {
  return join(register_request(name), model);
}

TestHost TestBed::join_account_of(const TestHost& other, const std::string& model) {
  v1::RegisterRequest request = register_request("");
  request.set_account_key(other.key);
  return join(request, model);
}

Host TestBed::authenticate(const TestHost& host) {
  Host known = authenticate_host(db(), host.token);
  known.is_local = host.is_local;
  return known;
}

v1::SyncResponse TestBed::send(const TestHost& host, const v1::SyncRequest& request) {
  require_well_formed(request);
  v1::SyncResponse response;
  step([&](const Context& context) { response = sync_host(context, authenticate(host), request); });
  return response;
}

v1::SyncResponse TestBed::sync(TestHost& host, uint32_t wanted) {
  v1::SyncResponse response = send(host, host.sync_request(wanted));
  host.take(response);
  return response;
}

uint64_t TestBed::lease_one(TestHost& host) {
  const v1::SyncResponse response = sync(host);
  if (response.leases().empty()) throw std::runtime_error("no lease: " + response.DebugString());
  return response.leases(0).id();
}

void TestBed::give_back(TestHost& host, uint64_t lease, v1::ReturnedLease::Cause cause) {
  host.held.erase(lease);
  v1::SyncRequest request = host.sync_request(0);
  v1::ReturnedLease& returned = *request.add_returned();
  returned.set_lease_id(lease);
  returned.set_cause(cause);
  returned.set_message("out of memory");
  host.take(send(host, request));
}

v1::Verdict TestBed::report(TestHost& host, uint64_t lease, const std::string& result) {
  return report(host, host.finish(lease, result));
}

v1::Verdict TestBed::report(const TestHost& host, const v1::ReportRequest& request) {
  v1::Verdict verdict;
  step([&](const Context& context) {
    verdict = receive_report(context, spool_, authenticate(host), request).verdict();
  });
  return verdict;
}

void TestBed::check_all() {
  for (bool more = true; more;) {
    step([&](const Context& context) {
      const std::vector<CheckJob> jobs = next_check_jobs(context, {}, 16);
      for (const CheckJob& job : jobs) {
        settle_check(context, job.waiting.result, run_check(folder, job, random()));
      }
      more = !jobs.empty();
    });
  }
}

v1::Verdict TestBed::verdict(const TestHost& host, uint64_t lease) {
  return verdict_on(db(), host.id, static_cast<LeaseId>(lease));
}

uint64_t TestBed::complete_one(TestHost& host, const std::string& result) {
  const uint64_t lease = host.held.empty() ? lease_one(host) : host.held.begin()->first;
  now += Seconds(1);
  report(host, lease, result);
  check_all();
  return lease;
}

void TestBed::stock_blank_tests() {
  constexpr size_t kStock = 3;
  for (const Project& project : store::all_projects(db())) {
    for (const store::Queue& queue : store::queues_with_units(db(), project.id)) {
      for (size_t i = store::tests_in_stock(db(), queue).size(); i < kStock; ++i) {
        const auto units = store::units_to_make_tests_of(db(), queue, policy.shuffled_units);
        if (units.empty()) break;
        store::TestUnit test;
        test.unit = units[random() % units.size()];
        test.state = store::TestState::kInStock;
        test.has_every_type = true;
        test.samples_sha256 = store::unit_input(db(), test.unit).samples_sha256;
        store::insert_test(db(), test);
      }
    }
  }
}

void TestBed::wait(Seconds span) {
  now += span;
  step([](const Context& context) {
    expire_leases(context);
    purge_history(context);
    withdraw_doubtful_results(context);
    store::extend_history(context.db);
  });
}

v1::UnitCounts TestBed::units() { return read_status(db(), now).projects(0).units(); }

double TestBed::credit(const TestHost& host) {
  return credit_of(db(), store::Board::kAccount, number(host.account), now).total;
}

}  // namespace chirpgrid::server
