// Joining a server, an account's keys, and a server that goes back to a backup.

#include <nlohmann/json.hpp>

#include "common/crypto.h"
#include "common/files.h"
#include "common/text.h"
#include "tests/client/daemon_fixture.h"

namespace chirpgrid {
namespace {

class Joining : public testing::Test {
 protected:
  using Arguments = std::vector<std::string>;

  ProcessResult run(const std::string& rig, Arguments words, const Arguments& variables = {}) {
    words.insert(words.begin(), built_program("gpuclient"));
    words.insert(words.end(), {"--data-dir", rigs / rig, "--server", server.address});
    return run_process(words, variables);
  }

  ProcessResult work(const std::string& rig, Arguments words, const Arguments& variables = {}) {
    words.insert(words.end(), {"--device", "cpu", "--threads", "1", "--exit-when-idle"});
    return run(rig, words, variables);
  }

  void open_account() {
    const ProcessResult joined = work("first", {"--invitation", server.run({"invite"})});
    ASSERT_EQ(joined.exit_code, 0) << joined.err;
  }

  std::string key(const std::string& file) { return system_file(rigs / "first" / file); }

  static void expect_exit(const ProcessResult& result, int code, const std::string& words = "") {
    EXPECT_EQ(result.exit_code, code) << result.err;
    EXPECT_THAT(result.err, testing::HasSubstr(words));
  }

  TestServer server{{"--limit-loopback"}};
  TempFolder rigs;
};

TEST_F(Joining, R18R21ThePrintedCommandAloneGetsTheWorkOfAnyProject) {
  server.add_tiny(1, "survey");
  expect_exit(work("stranger", {}), 1, "by invitation");
  const std::string flags = first_match(server.join_line(), "Join with: gpuclient(.*)");
  expect_exit(run_process({"sh", "-c", "exec \"$0\"" + flags + " --device cpu --exit-when-idle",
                           built_program("gpuclient")}),
              0, "accepted");
}

TEST_F(Joining, R25WhatWasPastedIsTrimmedOrRefusedWithTheCause) {
  for (const char* flag : {"--name", "--team", "--project"}) {
    expect_exit(work("first", {flag, "Zo\xeb"}), 2, "must be UTF-8");
    expect_exit(work("first", {flag, "\u200b"}), 2, "is blank");
  }
  expect_exit(work("first", {"--rig-key", "ab cd"}), 2, "copy it again");
  open_account();
  expect_exit(work("second", {}, {"CHIRPGRID_RIG_KEY=" + key("rig-key") + "\r"}), 0);
  rigs.write("first/account-key", "\ufeff" + key("account-key") + "\r\n");
  expect_exit(run("first", {"account", "--set-name", "\xff"}), 2, "must be UTF-8");
  const ProcessResult account = run("first", {"account", "--set-team", "lyra ", "--json"});
  EXPECT_EQ(nlohmann::json::parse(account.out)["team"], "lyra");
  EXPECT_EQ(JoinAddress(" " + server.address + "\r").text(), server.address);
}

TEST_F(Joining, R26ARigCannotDeleteTheAccountAndItsOwnerMustMeanIt) {
  open_account();
  expect_exit(work("second", {"--rig-key", key("rig-key")}), 0, "joined as host 2");
  const Arguments deletion{"account", "--delete-for-good", "--yes"};
  expect_exit(run("second", deletion), 1, "give --account-key");
  expect_exit(run("second", deletion, {"CHIRPGRID_ACCOUNT_KEY=" + key("rig-key")}), 1,
              "can only join");
  expect_exit(run("first", {"account", "--delete-for-good"}), 1, "add --yes");
  EXPECT_EQ(server.hosts(), 2);
  expect_exit(run("first", deletion), 0);
  EXPECT_EQ(server.hosts(), 0);
}

TEST_F(Joining, R26KeysAreReplacedEvenIfTheReplyIsLost) {
  open_account();
  const std::string old_key = key("account-key");
  const std::string old_rig_key = key("rig-key");
  expect_exit(run("first", {"account", "--new-account-key", "--new-rig-key"}), 0);
  expect_exit(run("other", {"account", "--account-key", old_key}), 1, "replaced");
  expect_exit(work("other", {"--rig-key", old_rig_key}), 1, "replaced");
  expect_exit(work("other", {"--rig-key", key("rig-key")}), 0);

  // The folder as it is when the server has taken a new key, and the command never heard so.
  const std::string new_key = key("account-key");
  rigs.write("first/account-key.new", new_key);
  rigs.write("first/account-key", old_key);
  expect_exit(run("first", {"account"}), 0);
  EXPECT_EQ(key("account-key"), new_key);
  // And when the server never got it.
  rigs.write("first/account-key.new", random_hex(32));
  expect_exit(run("first", {"account"}), 0);
  EXPECT_EQ(key("account-key"), new_key);
}

using Restored = DaemonTest;

TEST_F(Restored, R19ARigThatJoinedLaterGoesOnAndIsPaidForWhatItHolds) {
  server.add_tiny(1);
  const TempFolder backups;
  server.run({"backup", backups / "before"});
  settings.account_name = "Ada";
  line->reports_to_refuse = 1'000'000;
  start();
  ASSERT_TRUE(eventually([&] { return daemon->status().unsent_results() == 1; }));
  daemon.reset();

  server.restore(backups / "before");
  line->reports_to_refuse = 0;
  rig.script(kCardA, "refuse");  // So it cannot search the unit again.
  settings.preferences.devices = "gpu";
  start();
  ASSERT_TRUE(accepts(1));
  EXPECT_FALSE(daemon->ending());
  EXPECT_EQ(server.json({"leaderboard"}).at(0)["name"], "Ada");
  EXPECT_NE(server.json({"hosts"}).at(0)["host_name"], "");
}

}  // namespace
}  // namespace chirpgrid
