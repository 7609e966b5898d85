#pragma once

#include <functional>
#include <random>
#include <string>

#include "chirpgrid/v1/stats.pb.h"
#include "server/base/context.h"
#include "server/store/folder/upload_spool.h"
#include "tests/server/test_host.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid::server {

// The real store, scheduler and checker on one thread, with a clock and chance that the test owns.
class TestBed {
 public:
  explicit TestBed(uint64_t seed = 1);

  // In a transaction, which an exception rolls back.
  void step(const std::function<void(const Context&)>& work);

  void add_units(int count, const v1::Unit& unit = tiny_unit(),
                 const std::string& project = "seti-like");
  // Makes all the units so far those of recording 1, in the first project.
  void put_units_in_a_recording();
  TestHost join(const v1::RegisterRequest& request, const std::string& model = "Model A");
  TestHost join(const std::string& name, const std::string& model = "Model A");
  TestHost join_account_of(const TestHost& other, const std::string& model = "Model A");

  // The host does not see the reply.
  v1::SyncResponse send(const TestHost& host, const v1::SyncRequest& request);
  v1::SyncResponse sync(TestHost& host, uint32_t wanted = 1);
  uint64_t lease_one(TestHost& host);  // Throws if there is none.
  void give_back(TestHost& host, uint64_t lease, v1::ReturnedLease::Cause cause);
  v1::Verdict report(TestHost& host, uint64_t lease, const std::string& result = tiny_result());
  v1::Verdict report(const TestHost& host, const v1::ReportRequest& request);
  void check_all();
  v1::Verdict verdict(const TestHost& host, uint64_t lease);
  // Leases, reports and checks. Returns the lease.
  uint64_t complete_one(TestHost& host, const std::string& result = tiny_result());

  // Fills the stock with test units that have their units' own samples and nothing planted, so that
  // an ordinary result fits them.
  void stock_blank_tests();

  // Moves the clock, and expires and purges what is due.
  void wait(Seconds span);

  v1::UnitCounts units();               // Of the first project.
  double credit(const TestHost& host);  // Its account's.
  int64_t count(const std::string& sql) { return db().integer(sql).value_or(0); }
  sqlite::Database& db() { return writer_.db(); }

  TempFolder root;
  store::DataFolder folder{root / "data"};
  Policy policy;
  Time now{Seconds(1.8e9)};
  std::mt19937_64 random;

 private:
  Host authenticate(const TestHost& host);

  store::Writer writer_{folder};
  store::UploadSpool spool_{folder.uploads()};
};

}  // namespace chirpgrid::server
