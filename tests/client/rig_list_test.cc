// What an owner learns of a rig from another machine.

#include "client/commands/commands.h"
#include "tests/client/daemon_fixture.h"
#include "tests/end_to_end/programs.h"

namespace chirpgrid {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

struct Rigs : DaemonTest {
  ProcessResult account(std::vector<std::string> words) {
    words.insert(words.begin(),
                 {"gpuclient", "account", "--server", server.address, "--data-dir", data.path()});
    return run_ours(std::move(words));
  }

  bool lists(const std::string& pattern) {
    std::string text;
    const bool found = eventually([&] {
      text = account({}).out;
      return testing::Matches(ContainsRegex(pattern))(text);
    });
    if (!found) ADD_FAILURE() << text;
    return found;
  }
};

TEST_F(Rigs, TheOwnerSeesWhichCardIsSickAndWhy) {
  rig.set({.gpus = {kCardA, kCardB}});
  rig.script(kCardB, "refuse");
  server.add_tiny(1);
  start();
  ASSERT_TRUE(accepts(1));
  ASSERT_TRUE(
      lists("benched +Fake 1650, Fake H200 +[0-9.]+ .*GPU-22222222 benched: [^\n]*out of memory"));
  const nlohmann::json host = nlohmann::json::parse(account({"--json"}).out)["hosts"].at(0);
  EXPECT_EQ(host["state"], "benched");
  EXPECT_THAT(host["last_trouble"].get<std::string>(),
              HasSubstr("Fake 1650 (GPU-22222222) failed"));
  EXPECT_GT(host["recent_credit"], 0);
  EXPECT_EQ(host["devices"].at(0)["uuid"], kCardA.uuid());
  EXPECT_GT(host["devices"][0]["units_per_hour"], 0);
}

TEST_F(Rigs, ACardThatARebootTookAwayIsATroubleAndANameLasts) {
  start();
  ASSERT_TRUE(lists("idle +Fake H200 "));
  EXPECT_THAT(account({"--rename-host", "1", "Åttic <b>"}).out, HasSubstr("Åttic <b>"));
  expect_refusal(account({"--rename-host", "2", "cellar"}), 1, "has no host 2");
  expect_refusal(account({"--rename-host", "1", "caf\xe9"}), 1, "UTF-8");
  daemon.reset();
  rig.set({.cuda_status = 803});
  start();
  EXPECT_TRUE(lists("Åttic <b> +idle +CPU .*GPU-11111111 is gone; now using the CPU.*error 803"));
  daemon->pause();
  EXPECT_TRUE(lists("Åttic <b> +paused "));
  date_shift_h = 3;
  start();
  EXPECT_NEAR(daemon->status().last_trouble_age_s(), 3 * 3600, 300);
  EXPECT_THAT(account({"--rename-host", "1", ""}).out, testing::Not(HasSubstr("ttic")));
}

TEST_F(Rigs, ARigThatHasExitedShowsAsStoppedUntilItStartsAgain) {
  start();
  ASSERT_TRUE(lists("idle +Fake H200 "));
  daemon->stop_and_tell_server();
  EXPECT_THAT(account({}).out, ContainsRegex("stopped +Fake H200 "));
  start();
  EXPECT_TRUE(lists("idle +Fake H200 "));
}

TEST(RigListText, ASilentRigHasNoRateAndAServersTextStaysText) {
  v1::ManageAccountResponse response;
  v1::ManageAccountResponse::Host& host = *response.add_hosts();
  host.set_name("attic\x1b[2J");
  host.mutable_health()->set_last_trouble("bad\x1b[2J");
  for (const char* uuid : {"GPU-1", "GPU-2", "GPU-2"}) {
    v1::HostHealth::Device& device = *host.mutable_health()->add_devices();
    device.set_uuid(uuid);
    device.set_model("H100");
    device.set_state("working");
    device.set_units_per_hour(500);
  }
  EXPECT_THAT(rig_list_text(response), ContainsRegex("working +2 x H100 +1500 "));
  host.set_silent_s(5 * 86400);
  EXPECT_THAT(rig_list_text(response), ContainsRegex("silent +2 x H100 +- .* 5 days ago"));
  EXPECT_THAT(rig_list_text(response), testing::Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace chirpgrid
