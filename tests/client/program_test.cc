// gpuclient as its owner and systemd meet it.

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "client/service/control_socket.h"
#include "common/files.h"
#include "common/text.h"
#include "tests/client/daemon_fixture.h"
#include "tests/end_to_end/programs.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;
using namespace std::chrono_literals;

class Program : public testing::Test {
 protected:
  explicit Program(Words server_flags = {}) : server(std::move(server_flags)) {}

  Words client(const Words& words, Words command = {built_program("gpuclient")}) {
    command.insert(command.end(), words.begin(), words.end());
    command.insert(command.end(), {"--data-dir", data_dir});
    if (std::ranges::count(words, "--server") == 0)
      command.insert(command.end(), {"--server", server.address});
    return command;
  }
  ProcessResult run(const Words& words) { return run_process(client(words)); }
  ProcessResult work_until_idle(Words words = {}) {
    words.insert(words.end(), {"--device", "cpu", "--threads", "1", "--exit-when-idle"});
    return run(words);
  }
  v1::ClientStatus status() { return daemon_status(data_dir); }

  TestServer server;
  TempFolder folder;
  std::filesystem::path data_dir = folder / "data";
};

TEST_F(Program, WorksUntilIdleAndGetsItsCredit) {
  server.add_tiny(3);
  const ProcessResult work =
      work_until_idle({"--project", "seti-like", "--name", "Åda <b>", "--team", "Lyra"});
  ASSERT_EQ(work.exit_code, 0) << work.err;
  EXPECT_EQ(server.units("done"), 3);
  const auto board = nlohmann::json::parse(run({"leaderboard", "--json"}).out);
  EXPECT_EQ(board.at(0)["name"], "Åda <b>");
  EXPECT_GT(board.at(0)["credit"], 0);
  EXPECT_EQ(board.at(0)["credit"], server.json({"leaderboard"}).at(0)["credit"]);
  EXPECT_THAT(run({"leaderboard", "--by", "team"}).out, HasSubstr("Lyra"));
  for (const char* by : {"user", "team", "host", "device"}) {
    const auto own = run({"leaderboard", "--by", by, "--period", "day", "--me", "--json"});
    EXPECT_EQ(nlohmann::json::parse(own.out).at(0)["period_credit"], board.at(0)["credit"]) << by;
  }
  EXPECT_THAT(run({"account"}).out, HasSubstr(", not shared with BOINC"));
  EXPECT_THAT(run({"account", "--set-share-stats", "true"}).out, HasSubstr(", shared with BOINC"));
}

TEST_F(Program, RefusesWhatCannotWork) {
  const ProcessResult unknown = work_until_idle({"--project", "nosuch"});
  EXPECT_EQ(unknown.exit_code, 1);
  EXPECT_THAT(unknown.err, HasSubstr("nosuch"));
  expect_refusal(run({"--device", "cuda"}), 2, "\"cuda\" is not auto");
  expect_refusal(run({"--time-share", "nan"}), 2, "--time-share");
  expect_refusal(run({"--server", "nowhere"}), 2, "HOST:PORT");
  expect_refusal(run({"status"}), 1, "no daemon is running");
  expect_refusal(run({"--config", folder.write("c.toml", "\nhours = ['noon']\n")}), 2,
                 "line 2: hours");
}

struct RemoteProgram : Program {
  RemoteProgram() : Program({"--public-address", "localhost:1", "--open-sign-up"}) {}
};

TEST_F(RemoteProgram, TrustsOnlyThePinnedCertificate) {
  server.add_tiny(1);
  const ProcessResult wrong =
      work_until_idle({"--server", server.address + "#sha256=" + std::string(64, '0')});
  EXPECT_EQ(wrong.exit_code, 1);
  EXPECT_THAT(wrong.err, HasSubstr("certificate"));
  EXPECT_EQ(server.hosts(), 0);

  const std::string pin = first_match(server.join_line(), "(#sha256=[0-9a-f]+)");
  ASSERT_NE(pin, "") << server.join_line();
  EXPECT_EQ(work_until_idle({"--server", server.address + pin}).exit_code, 0);
  EXPECT_EQ(server.units("done"), 1);
  EXPECT_THAT(work_until_idle({"--server", server.address + "#sha256=" + std::string(64, '0')}).err,
              HasSubstr("belongs to the server"));
}

TEST_F(Program, ASecondRigJoinsWithTheKeyAndCanBeRevoked) {
  ASSERT_EQ(work_until_idle().exit_code, 0);
  using std::filesystem::perms;
  for (const char* secret : {"account-key", "rig-key", "identity", "state.sqlite"}) {
    EXPECT_EQ(std::filesystem::status(data_dir / secret).permissions(),
              perms::owner_read | perms::owner_write);
  }
  const std::string key = system_file(data_dir / "account-key");
  EXPECT_THAT(work_until_idle({"--account-key", "other"}).err, HasSubstr("is not used"));
  EXPECT_THAT(work_until_idle({"--account-key", key}).err, testing::Not(HasSubstr("is not used")));
  data_dir = folder / "second";
  EXPECT_EQ(work_until_idle({"--account-key", "wrong"}).exit_code, 1);
  ASSERT_EQ(work_until_idle({"--account-key", key}).exit_code, 0);
  const auto account = nlohmann::json::parse(
      run({"account", "--account-key", key, "--revoke-host", "2", "--set-name", "Grace", "--json"})
          .out);
  EXPECT_EQ(account["name"], "Grace");
  EXPECT_EQ(account["hosts"].size(), 2);
  const ProcessResult revoked = work_until_idle();
  EXPECT_EQ(revoked.exit_code, 1);
  EXPECT_THAT(revoked.err, HasSubstr("To join afresh"));
}

TEST_F(Program, ANewAccountDoesNotOverwriteTheKeyOfAnEarlierOne) {
  std::filesystem::create_directories(data_dir);
  std::filesystem::rename(folder.write("key", "earlier\n"), data_dir / "account-key");
  const ProcessResult joined = work_until_idle();
  EXPECT_EQ(system_file(data_dir / first_match(joined.err, "(account-key.old-[0-9a-f]+)")),
            "earlier");
  EXPECT_EQ(run({"account"}).exit_code, 0);
}

TEST_F(Program, OfflineCommandsTakeTheDaemonsListOfDevices) {
  const auto config = folder.write("c.toml", "device = ['gpu', 'cpu']\n");
  expect_refusal(run({"--config", config, "analyze", folder / "missing.sah"}), 1, "missing.sah");
}

TEST_F(Program, OneDaemonHasAFolderAndObeysItsSocket) {
  data_dir = folder / std::string(120, 'd');  // Longer than a socket's address can be.
  TestProcess daemon(client({"--device", "cpu"}));
  daemon.wait_for_log("waiting for work");
  expect_refusal(run({}), 1, "already running");
  EXPECT_EQ(std::filesystem::status(data_dir / "control.sock").permissions(),
            std::filesystem::perms(0660));
  EXPECT_EQ(nlohmann::json::parse(run({"pause", "--json"}).out)["state"], "paused");
  ASSERT_TRUE(eventually([&] { return status().devices(0).state() == "resting"; }));
  EXPECT_THAT(run({"status"}).out, HasSubstr("cpu: paused"));
  TestProcess watcher(client({"status", "--watch", "--json"}));
  ASSERT_TRUE(eventually([&] { return !watcher.out().empty(); }));
  EXPECT_EQ(run({"resume"}).exit_code, 0);
  EXPECT_TRUE(eventually([&] { return watcher.out().find("running") != std::string::npos; }));
  EXPECT_EQ(run({"finish"}).exit_code, 0);
  EXPECT_EQ(daemon.wait().exit_code, 0);
}

TEST_F(Program, ReloadsItsPreferencesOnSighupButNotBadOnes) {
  const auto config = folder.write("c.toml", "device = 'cpu'\nthreads = 1\n");
  TestProcess daemon(client({"--config", config, "--device", "cpu"}));
  daemon.wait_for_log("(1 thread,");
  folder.write("c.toml", "threads = 2\nmax_temperature = 900\n");
  daemon.signal(SIGHUP);
  EXPECT_THAT(daemon.wait_for_log("stay as they were"), HasSubstr("line 2: max_temperature"));
  EXPECT_THAT(status().device_choice(), HasSubstr("(1 thread,"));
  folder.write("c.toml",
               "\xEF\xBB\xBFthreads = 3\r\ndevice = ['gpu']\r\nrest_on_battery = false\r\n");
  daemon.signal(SIGHUP);
  EXPECT_THAT(daemon.wait_for_log("(3 threads,"), HasSubstr("using the CPU"));  // The flag wins.
}

TEST_F(Program, StopsOnSigtermWithItsWorkSavedThoughAWorkerHangs) {
  FakeRig rig({.gpus = {kCardA}});
  server.add_tiny(1);
  const Words command = client({"--checkpoint-seconds", "0", "--exit-when-idle"}, rig.gpuclient());
  server.run({"project", "pause", "seti-like"});
  ASSERT_EQ(run_process(command).exit_code, 0);  // The known answer, while the card is well.
  server.run({"project", "resume", "seti-like"});
  rig.script(kCardA, "stall");
  TestProcess daemon(command);
  ASSERT_TRUE(eventually(
      [&] { return !rig.pids(kCardA, "stall").empty() && status().devices(0).progress() > 0; }));
  EXPECT_THAT(run({"status"}).out,
              testing::ContainsRegex("Fake H200 +working +tiny-1 .* 50 C +25. W"));
  daemon.signal(SIGTERM);
  EXPECT_EQ(daemon.wait(5s).exit_code, 0);
  EXPECT_TRUE(eventually([&] { return !is_alive(rig.pids(kCardA, "stall").back()); }));

  rig.script(kCardA, "");
  EXPECT_EQ(run_process(command).exit_code, 0);
  EXPECT_EQ(rig.pids(kCardA, "resume").size(), 1);
  EXPECT_EQ(server.units("done"), 1);
}

TEST_F(Program, TellsSystemdThatItIsReadyAndAlive) {
  const OwnedDescriptor systemd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::string path = folder / "notify";
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(systemd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const auto is_told = [&](const char* news) {
    return eventually([&] {
      std::array<char, 256> message{};
      return recv(systemd.get(), message.data(), message.size() - 1, 0) > 0 &&
             std::string(message.data()).starts_with(news);
    });
  };
  TestProcess daemon(client({"--device", "cpu"}),
                     {"NOTIFY_SOCKET=" + path, "WATCHDOG_USEC=900000"});
  for (const char* news : {"READY=1", "WATCHDOG=1", "WATCHDOG=1"})
    EXPECT_TRUE(is_told(news)) << news;
  daemon.signal(SIGTERM);
  EXPECT_TRUE(is_told("STOPPING=1"));
  EXPECT_EQ(daemon.wait().exit_code, 0);
}

TEST_F(Program, ServesMetricsOnRequest) {
  server.add_tiny(1);
  TestProcess daemon(client({"--device", "cpu", "--metrics", "127.0.0.1:0"}));
  const int port =
      leading_number(first_match(daemon.wait_for_log("metrics are at"), ":([0-9]+)/metrics"));
  daemon.wait_for_log("accepted");
  const OwnedDescriptor http(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  ASSERT_EQ(connect(http.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
  send(http.get(), request.data(), request.size(), 0);
  std::string page(1 << 16, '\0');
  ASSERT_GT(recv(http.get(), page.data(), page.size(), MSG_WAITALL), 0);
  EXPECT_THAT(page.c_str(), HasSubstr("\nchirpgrid_client_accepted_results_total 1\n"));
  EXPECT_THAT(page.c_str(), HasSubstr("\nchirpgrid_client_device_failures_total{uuid=\"cpu\""));
}

TEST_F(Program, KilledFiftyTimesItReturnsTheSameResults) {
  std::vector<UnitRecipe> recipes;
  for (int number = 1; number <= 24; ++number) {
    recipes.push_back({.name = "unit-" + std::to_string(number),
                       .seed = static_cast<uint64_t>(number),
                       .max_chirp_hz_per_s = 0.02});
  }
  TestServer undisturbed;
  undisturbed.add(recipes);
  const Instant start = instant_now();
  ASSERT_EQ(run_ours({"gpuclient", "--server", undisturbed.address, "--device", "cpu",
                      "--exit-when-idle"})
                .exit_code,
            0);
  // So that the kills fall all through the work, on any machine.
  const Duration longest_life = (instant_now() - start) / 24;

  std::mt19937 random(50);
  const Words command =
      client({"--device", "cpu", "--checkpoint-seconds", "0", "--log-level", "debug"});
  int resumed = 0;
  for (int life = 0; life < 50; ++life) {
    if (life == 10) server.add(recipes);
    TestProcess daemon(command);
    // The first lives end while it starts, joins and proves its device, and the rest in its work.
    if (life == 10) daemon.wait_for_log("accepted");
    if (life > 10) daemon.wait_for_log("using the CPU");
    std::this_thread::sleep_for(longest_life * std::uniform_real_distribution()(random));
    daemon.signal(SIGKILL);
    const ProcessResult end = daemon.wait();
    ASSERT_EQ(end.exit_code, 128 + SIGKILL) << end.err;
    resumed += end.err.find("resumes at") == std::string::npos ? 0 : 1;
  }
  EXPECT_GT(resumed, 0);
  RecordProperty("lives_that_resumed", resumed);
  RecordProperty("units_done_between_kills", server.units("done"));
  ASSERT_EQ(work_until_idle().exit_code, 0);
  EXPECT_EQ(server.hosts(), 1);
  const auto signals = [](TestServer& from) {
    auto rows = nlohmann::json::parse(from.run({"export", "--detections", "--json"}));
    for (nlohmann::json& row : rows) row.erase("signal_id");  // Ids follow the order of arrival.
    return std::multiset<nlohmann::json>(rows.begin(), rows.end());
  };
  EXPECT_GT(signals(server).size(), 100);
  EXPECT_TRUE(signals(server) == signals(undisturbed));
  EXPECT_EQ(server.json({"leaderboard"}).at(0)["credit"],
            undisturbed.json({"leaderboard"}).at(0)["credit"]);
}

TEST_F(Program, AThousandUnitsLeaveMemoryAndOpenFilesFlat) {
  // Results wait in memory while uploads lag behind the search. The disk's limit keeps that queue
  // short enough for the first 200 units to fill it, so that any later growth is a leak.
  TestProcess daemon(client(
      {"--device", "cpu", "--threads", "1", "--buffer-minutes", "0.01", "--max-disk-mb", "1"}));
  daemon.wait_for_log("joined");
  const std::string process = "/proc/" + std::to_string(daemon.pid());
  const auto use_after = [&](int more, uint32_t in_all) {
    server.add_tiny(more);
    EXPECT_TRUE(eventually(
        [&] {
          std::this_thread::sleep_for(100ms);
          return status().accepted_results() == in_all;
        },
        400s));
    return std::pair(
        leading_number(first_match(system_file(process + "/status"), "^VmRSS:[ \t]*([0-9]+)")),
        folder_entries(process + "/fd").size());
  };
  const auto [warm_kib, warm_files] = use_after(200, 200);
  const auto [kib, files] = use_after(1000, 1200);
  RecordProperty("kib", std::to_string(warm_kib) + " to " + std::to_string(kib));
// A sanitizer's own records grow, and count as the program's memory.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
  EXPECT_LT(kib, warm_kib + 6000);  // The samples alone of 1000 units take 8000 KiB.
#endif
  EXPECT_LE(files, warm_files + 1);  // Our own question may still be open.
  EXPECT_TRUE(folder_entries(data_dir / "samples").empty());
}

TEST(ProbeCommand, ListsGpusAndTheCpu) {
  FakeRig rig({.gpus = {kCardA, {.number = 3, .name = "Old\x1b[2J", .architecture = 61}}});
  Words command = rig.gpuclient();
  command.emplace_back("probe");
  const std::string text = run_process(command).out;
  EXPECT_THAT(text, testing::ContainsRegex("Memory +144384 MiB"));
  EXPECT_THAT(text, testing::ContainsRegex("Usable +no: its compute capability is 6.1"));
  EXPECT_THAT(text, testing::Not(HasSubstr("\x1b")));
  command.emplace_back("--json");
  const auto report = nlohmann::json::parse(run_process(command).out);
  EXPECT_EQ(report["gpus"][0]["memory_bus_bits"], 5120);
  EXPECT_EQ(report["gpus"][0]["usable"], true);
  EXPECT_GE(json_from({"gpuclient", "probe", "--json"})["cpu"]["cores"], 1);
}

TEST(DoctorCommand, ExitsWithOneOnlyIfSomethingNeedsMending) {
  const auto sound = json_from({"gpuclient", "doctor", "--device", "cpu", "--json"});
  EXPECT_EQ(sound["known_answer"].at(0)["passed"], true);
  FakeRig rig({.gpus = {kCardA}});
  rig.script(kCardA, "refuse");
  Words command = rig.gpuclient();
  command.emplace_back("doctor");
  const ProcessResult sick = run_process(command);
  EXPECT_EQ(sick.exit_code, 1);
  EXPECT_THAT(sick.out, testing::ContainsRegex("Fake H200 .*FAILED: .*out of memory"));
}

}  // namespace
}  // namespace chirpgrid
