// What cancelling a recording, and freeing its samples, do to the leases that are out.

#include "tests/server/expectations.h"
#include "tests/server/live_server.h"

namespace chirpgrid::server {
namespace {

class CancelledRecording : public BedTest {
 protected:
  // Two units, of which `host` holds one when they are cancelled.
  CancelledRecording() {
    add_units(2);
    put_units_in_a_recording();
    lease = lease_one(host);
    EXPECT_EQ(command("cancel").out, "Units cancelled: 2.\n");
  }

  ProcessResult command(const std::string& action) {
    return run_command(folder.root(), {"recording", action, "1"});
  }

  TestHost host = join("a");
  uint64_t lease = 0;
};

TEST_F(CancelledRecording, StillPaysForWorkThatWasDoneAndWantsNoMore) {
  report(host, lease);
  EXPECT_THAT(command("free").err, HasSubstr("still to be searched or checked"));
  check_all();
  EXPECT_GT(credit(host), 0);
  EXPECT_EQ(count("SELECT count(*) FROM wanted_replicas"), 0);
  EXPECT_THAT(sync(host).leases(), IsEmpty());
  EXPECT_EQ(command("free").exit_code, 0);
}

TEST_F(CancelledRecording, TellsAHostThatHasNotBegunToDropItsUnit) {
  EXPECT_THAT(sync(host).cancelled_leases(), testing::ElementsAre(lease));
}

TEST_F(CancelledRecording, TakesNoResultOnceItsSamplesAreFreed) {
  EXPECT_EQ(command("free").exit_code, 0);
  EXPECT_THAT([&] { report(host, lease); }, is_refused(Refusal::Kind::kNotFound));
  EXPECT_THAT(store::all_faults(folder), IsEmpty());
}

}  // namespace
}  // namespace chirpgrid::server
