// The commands and settings with which an owner looks after a rig.

#include <csignal>

#include "client/service/control_socket.h"
#include "common/files.h"
#include "tests/client/daemon_fixture.h"
#include "tests/end_to_end/programs.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;

struct Owner : testing::Test {
  std::vector<std::string> client(std::vector<std::string> words) {
    words.insert(words.begin(), built_program("gpuclient"));
    words.insert(words.end(),
                 {"--config", config, "--data-dir", data_dir, "--server", server.address});
    return words;
  }
  ProcessResult run(std::vector<std::string> words) {
    return run_process(client(std::move(words)));
  }

  // The doctor's only finding.
  std::string problem() {
    const ProcessResult doctor = run({"doctor", "--json"});
    EXPECT_EQ(doctor.exit_code, 1);
    const nlohmann::json findings = nlohmann::json::parse(doctor.out)["findings"];
    EXPECT_EQ(findings.size(), 1);
    return findings.at(0)["id"].get<std::string>() + ": " + findings[0]["cause"].get<std::string>();
  }

  TestServer server;
  TempFolder folder;
  std::filesystem::path config = folder.write("c.toml", "device = 'CPU'\nthreads = 1\n");
  std::filesystem::path data_dir = folder / "data";
};

TEST_F(Owner, R28APauseIsOnDiskOnceItIsAnswered) {
  {
    TestProcess daemon(client({}));
    daemon.wait_for_log("using the CPU");
    expect_refusal(run({"pause", "--for", "2"}), 2, "with its unit");
    expect_refusal(run({"pause", "--device", "GPU-1111"}), 1, "uses no device GPU-1111");
    EXPECT_THAT(run({"pause", "--device", "cpu", "--for", "2h"}).out,
                HasSubstr("paused for 2.0 h"));
    EXPECT_EQ(daemon_status(data_dir).state(), "running");
    daemon.signal(SIGKILL);
    daemon.wait();
  }
  TestProcess daemon(client({}));
  daemon.wait_for_log("the CPU rests: paused");
  ASSERT_TRUE(eventually(
      [&] { return testing::Matches(HasSubstr("cpu: paused for another"))(run({"status"}).out); }));
  EXPECT_EQ(run({"resume", "--device", "cpu"}).exit_code, 0);
  EXPECT_FALSE(daemon_status(data_dir).devices(0).paused());
}

TEST_F(Owner, R27AListOfDaysInTheSettingsKeepsItsTimes) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  const int later = (localtime_r(&now, &local)->tm_hour + 12) % 24;
  folder.write("c.toml", "device = 'cpu'\nhours = ['mon,tue,wed,thu,fri,sat,sun,mon " +
                             std::to_string(later) + ":00-" + std::to_string(later) + ":30']\n");
  TestProcess daemon(client({}));
  EXPECT_THAT(daemon.wait_for_log("the CPU rests"), HasSubstr("outside the hours"));
}

TEST_F(Owner, R29ZeroAndUnlimitedAreNoLimit) {
  for (int units = 0; const char* limit : {"0", "Unlimited"}) {
    server.add_tiny(1);
    EXPECT_EQ(
        run({"--exit-when-idle", "--daily-traffic-mb", limit, "--max-disk-mb", limit}).exit_code,
        0);
    EXPECT_EQ(server.units("done"), ++units);
  }
  for (const char* wrong : {"-1", "nan", "5GB"}) {
    expect_refusal(run({std::string("--daily-traffic-mb=") + wrong}), 2, "number of MB");
  }
}

TEST_F(Owner, R33DoctorNamesWhatKeepsTheRigFromItsServer) {
  ASSERT_EQ(run({"--exit-when-idle"}).exit_code, 0);
  EXPECT_THAT(run({"doctor"}).out, HasSubstr("All is well"));
  ASSERT_EQ(run({"account", "--revoke-host", "1"}).exit_code, 0);
  EXPECT_THAT(problem(), testing::ContainsRegex("^server_refused: .*revoked"));
  server.kill();
  EXPECT_THAT(problem(), testing::ContainsRegex("^server_unreachable: .*" + server.address +
                                                ".*Connection refused"));
}

TEST_F(Owner, R33ADataFolderOnAMissingDiskIsNamed) {
  std::filesystem::create_directory_symlink(folder / "disk/chirpgrid", folder / "link");
  const std::string cause =
      "link to " + (folder / "disk/chirpgrid").string() + ", which is not there";
  for (const char* path : {"link", "link/", "link/deeper"}) {
    data_dir = folder / path;
    expect_refusal(run({}), 1, cause);
  }
  EXPECT_THAT(problem(), HasSubstr(cause));
  data_dir = config / "data";
  expect_refusal(run({}), 1, "c.toml is not a folder");
}

TEST_F(Owner, OtherUsersSeeNoSecretInTheProcessList) {
  ASSERT_EQ(run({"--exit-when-idle"}).exit_code, 0);
  const std::string key = system_file(data_dir / "account-key");
  data_dir = folder / "second";
  TestProcess daemon(client({"--account-key", key, "--invitation=sesame"}));
  daemon.wait_for_log("joined as host 2");
  const std::string shown = system_file("/proc/" + std::to_string(daemon.pid()) + "/cmdline");
  EXPECT_THAT(shown, HasSubstr("--invitation=xxxxxx"));
  EXPECT_THAT(shown, testing::Not(HasSubstr(key)));
}

TEST(SampleFolder, OtherUsersCannotReadTheSamples) {
  const TempFolder root;
  SampleFolder(root.path()).write(1, "unpublished");
  EXPECT_EQ(std::filesystem::status(root / "lease-1").permissions(), std::filesystem::perms(0600));
}

}  // namespace
}  // namespace chirpgrid
