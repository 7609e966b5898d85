// Recordings, as an operator adds and manages them.

#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <random>
#include <thread>

#include "common/sqlite.h"
#include "tests/end_to_end/programs.h"
#include "tests/support/test_data.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "tests/workunits/recordings/made_up_filterbanks.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;

std::string noise_bytes(size_t count, unsigned seed = 1) {
  std::minstd_rand random(seed);
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(static_cast<int>(random() % 63) - 31);
  return bytes;
}

struct Recordings : testing::Test {
  [[nodiscard]] std::vector<std::string> command(std::vector<std::string> words) const {
    words.insert(words.begin(), {built_program("gpuserver"), "--data-dir", folder / "server"});
    return words;
  }
  ProcessResult run(const std::vector<std::string>& words) const {
    return run_process(command(words));
  }
  void ok(const std::vector<std::string>& words) const {
    const ProcessResult result = run(words);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  }
  nlohmann::json json(std::vector<std::string> words) const {
    words.emplace_back("--json");
    const ProcessResult result = run(words);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return nlohmann::json::parse(result.out);
  }
  [[nodiscard]] nlohmann::json units() const { return json({"status"})["projects"][0]["units"]; }
  [[nodiscard]] nlohmann::json searches() const {
    return json({"recording", "list"})[0]["searches"];
  }

  [[nodiscard]] int sample_files() const {
    int files = 0;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(folder / "server/samples"))
      files += entry.is_regular_file() ? 1 : 0;
    return files;
  }

  // The step runs while the server does, and then a client does all the work.
  void serve(const std::function<void()>& step = [] {}) const {
    constexpr std::string_view kListening = "listening on ";
    TestProcess server(command({"--listen", "127.0.0.1:0"}));
    const std::string line = server.wait_for_log(kListening);
    const std::string rest = line.substr(line.find(kListening) + kListening.size());
    step();
    const ProcessResult client = run_ours(
        {"gpuclient", "--project", "seti-like", "--data-dir", folder / "client", "--device", "cpu",
         "--server", rest.substr(0, rest.find_first_of(" ,;")), "--exit-when-idle"});
    EXPECT_EQ(client.exit_code, 0) << client.err;
    server.signal(SIGTERM);
    EXPECT_EQ(server.wait().exit_code, 0) << server.err();
  }

  TempFolder folder;
  const std::string narrow = folder.write("narrow_100MHz_4096sps.cs8", noise_bytes(2 * 8192));
  const std::string wide = folder.write("wide_100MHz_60ksps.cs8", noise_bytes(2 * 120000));
};

TEST_F(Recordings, InfoGivesAFilterbanksResolutionAndSaysIfNoDriftCanShow) {
  const std::string data = bytes_of<float>({1, 2, std::nanf(""), 4, 5, 6});
  const std::string fine = folder.write("fine.fil", sigproc_header({{"nchans", 3}}) + data);
  const nlohmann::json info = json({"info", fine, "--verify"});
  EXPECT_EQ(info["format"], "sigproc");
  EXPECT_EQ(info["channels"], 3);
  EXPECT_EQ(info["spectra"], 2);
  EXPECT_DOUBLE_EQ(info["channel_hz"], 2);
  EXPECT_DOUBLE_EQ(info["drift_step_hz_per_s"], 2);
  EXPECT_EQ(info["masked_samples"], 1);
  EXPECT_EQ(info["warnings"].size(), 0);
  const std::string coarse =
      folder.write("coarse.fil", sigproc_header({{"nchans", 3}, {"foff", 1.0}}) + data);
  EXPECT_THAT(run({"info", coarse}).out, HasSubstr("too wide to show any drift"));
}

TEST_F(Recordings, InfoSaysWhatWasReadAndInferred) {
  const nlohmann::json info = json({"info", wide});
  EXPECT_EQ(info["format"], "cs8");
  EXPECT_EQ(info["sample_rate_hz"], 60000);
  EXPECT_EQ(info["center_frequency_hz"], 100e6);
  EXPECT_EQ(info.at("start_utc"), nullptr);
  EXPECT_EQ(info["samples"], 120000);
  EXPECT_EQ(info["inferred"].size(), 3);
  EXPECT_THAT(run({"info", wide}).out, HasSubstr("sample rate: from the file's name"));

  const std::string bare =
      folder.write("\xff\x1b[2J.bin", noise_bytes(400) + std::string(2000, '\0'));
  EXPECT_THAT(run({"add", bare, "--dry-run"}).err, HasSubstr("give --format"));
  expect_refusal(run({"info", bare, "--format", "cs16"}), 1, "--sample-rate");
  const nlohmann::json told =
      json({"info", bare, "--format", "cs16", "--sample-rate", "2.4M", "--center-frequency",
            "1420405751.768", "--start", "2024-05-01T12:00:00.5Z", "--verify"});
  EXPECT_EQ(told["name"], "\\xff\\x1b[2J");
  EXPECT_EQ(told["center_frequency_hz"], 1420405751.768);
  EXPECT_EQ(told["start_utc"], "2024-05-01T12:00:00.5Z");
  EXPECT_EQ(told["masked_samples"], 500);
  EXPECT_FALSE(std::filesystem::exists(folder / "server"));
}

TEST_F(Recordings, WrongFlagsAreWrongUsage) {
  for (const auto& [flag, value] : std::map<std::string, std::string>{{"--format", "mp3"},
                                                                      {"--sample-rate", "nan"},
                                                                      {"--start", "noon"},
                                                                      {"--max-drift", "1e9"},
                                                                      {"--false-alarms", "0,1"},
                                                                      {"--searches", "aliens"},
                                                                      {"--to", "0"},
                                                                      {"--ra", "5"}}) {
    const ProcessResult result = run({"add", wide, flag, value});
    EXPECT_EQ(result.exit_code, 2) << flag << ": " << result.err;
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "server"));
}

TEST_F(Recordings, ADryRunEstimatesWhatAddingThenMakes) {
  const nlohmann::json estimate = json({"add", wide, "--dry-run"})["recordings"][0];
  EXPECT_FALSE(std::filesystem::exists(folder / "server"));
  const ProcessResult added = run({"add", wide});
  EXPECT_THAT(added.err, testing::ContainsRegex("units, .* of disk.*operations"));
  EXPECT_GT(estimate["units"], 6);
  EXPECT_EQ(units()["queued"], estimate["units"]);
  EXPECT_NEAR(searches()[0]["size_bytes"].get<double>() / estimate["size_bytes"].get<double>(), 1,
              0.05);

  std::filesystem::copy(wide, folder / "copy_100MHz_60ksps.cs8");
  EXPECT_EQ(json({"add", folder / "copy_100MHz_60ksps.cs8"})["duplicates"], estimate["units"]);
  EXPECT_EQ(units()["total"], estimate["units"]);
}

TEST_F(Recordings, EachRecordingInAFolderGoesInOnceDespiteBadFiles) {
  const std::string rate = R"("core:sample_rate": 1000)";
  folder.write("in/Été 1.SIGMF-META", sigmf_metadata("ci8", rate));
  folder.write("in/Été 1.SIGMF-DATA", noise_bytes(4000, 2));
  folder.write("in/z.sigmf-meta",
               sigmf_metadata("ci8", rate + R"(, "core:dataset": "a_1ksps.cs8")"));
  folder.write("in/a_1ksps.cs8", noise_bytes(4000, 3));
  folder.write("in/deep/scan.0000.raw",
               guppi_block({{"PKTIDX", "0"}, {"SRC_NAME", "'HIP 1'"}, {"RA", "30"}, {"DEC", "-5"}},
                           noise_bytes(8000, 4)));
  folder.write("in/deep/scan.0001.raw", guppi_block({{"PKTIDX", "1"}}, noise_bytes(8000, 5)));
  folder.write("in/broken.sigmf-meta", "{");
  folder.write("in/broken.sigmf-data", "1234");
  folder.write("in/power.fil", "1234");
  folder.write("in/silent_1ksps.cs8", std::string(4000, '\0'));
  folder.write("in/._silent.wav", "macOS");
  write_unit_file(folder / "in/one.unit", make_up_unit({}, {}));

  const ProcessResult result = run({"add", folder / "in", "--json"});
  EXPECT_EQ(result.exit_code, 1);
  for (const char* cause : {"broken.sigmf-meta: ", "HEADER_START", "2000 samples are masked"})
    EXPECT_THAT(result.err, HasSubstr(cause));
  const nlohmann::json summary = nlohmann::json::parse(result.out);
  EXPECT_EQ(summary["failed"], 3) << result.err;
  EXPECT_EQ(summary["added"], 2 + 2 + 6 + 1);
  EXPECT_EQ(summary["duplicates"], 0);
  const nlohmann::json scan = json({"recording", "list"}).at(2);
  EXPECT_EQ(scan["name"], "scan");
  EXPECT_EQ(scan["duration_s"], 2);
  EXPECT_EQ(scan["source_name"], "HIP 1");
  EXPECT_EQ(scan["right_ascension_hours"], 2);
}

TEST_F(Recordings, AFolderThatCannotBeReadKeepsNoOtherOut) {
  folder.write("disk/a_1ksps.cs8", noise_bytes(4000, 2));
  const std::filesystem::path locked = folder / "disk/lost+found";
  std::filesystem::create_directory(locked);
  std::filesystem::permissions(locked, std::filesystem::perms::none);
  // Root could read it, so the program is started from a thread that has given that right up.
  const ProcessResult result = std::async(std::launch::async, [&] {
                                 prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                                 prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH);
                                 return run({"add", folder / "disk"});
                               }).get();
  std::filesystem::permissions(locked, std::filesystem::perms::owner_all);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("lost+found: Permission denied"));
  EXPECT_EQ(units()["total"], 2);
}

TEST_F(Recordings, ABeamThatFitsNoUnitIsNamed) {
  const auto add = [&](const char* beam_s, const char* searches) {
    return run({"add", wide, "--dry-run", "--beam-crossing", beam_s, "--searches", searches});
  };
  EXPECT_EQ(add("0.2", "gaussians").exit_code, 0);
  EXPECT_EQ(add("100", "gaussians").exit_code, 1);
  const ProcessResult with_spikes = add("100", "gaussians,spikes");
  EXPECT_EQ(with_spikes.exit_code, 0);
  EXPECT_THAT(with_spikes.err, HasSubstr("warning: Gaussians cannot be sought"));
}

TEST_F(Recordings, RangesOfFrequencyAndTimeAreKeptForTheNextSearch) {
  ok({"add", wide, "--min-frequency", "100.01M", "--max-frequency", "100.012M", "--from", "5e-1",
      "--to", "1.5"});
  ok({"recording", "search", "1", "--max-drift", "20"});
  const nlohmann::json listed = json({"recording", "units", "1"});
  EXPECT_EQ(listed.back()["search"], 2);
  for (const nlohmann::json& unit : listed) {
    EXPECT_GE(unit["low_hz"], 100.01e6);
    EXPECT_LE(unit["high_hz"], 100.012e6);
    EXPECT_GE(unit["start_s"], 0.5);
    EXPECT_LE(unit["start_s"].get<double>() + unit["duration_s"].get<double>(), 1.5);
  }
  EXPECT_THAT(run({"add", wide, "--min-frequency", "1G"}).err, HasSubstr("it covers 99970000 to"));
  EXPECT_THAT(run({"add", wide, "--from", "3"}).err, HasSubstr("it lasts 2 s"));
}

TEST_F(Recordings, AKilledAddIsRepeatedWithoutDuplicates) {
  // Many channels, so that it commits several times. Each has two narrowband units, and one of
  // the tone search.
  const std::string many = folder.write(
      "many.raw", guppi_block({{"OBSNCHAN", "300"}, {"OBSBW", "0.3"}}, noise_bytes(300 * 4 * 256)));
  ok({"settings", "--searches", "spikes"});
  TestProcess first(command({"add", many}));
  while (first.running() && units()["total"] == 0) std::this_thread::yield();
  if (first.running()) first.signal(SIGKILL);
  first.wait();
  const int before = units()["total"];
  EXPECT_GT(before, 0);
  const nlohmann::json second = json({"add", many});
  EXPECT_EQ(second["added"], 900 - before);
  EXPECT_EQ(second["duplicates"], before);
  EXPECT_EQ(units()["total"], 900);
  EXPECT_EQ(sample_files(), 900);
  ok({"check"});
}

TEST_F(Recordings, FlagsGoOverTheProjectsSettingsAndReachTheUnits) {
  ok({"settings", "--max-drift", "50", "--searches", "spikes, triplets", "--spike-threshold",
      "40"});
  EXPECT_EQ(run({"settings", "--false-alarms", "-1"}).exit_code, 2);
  EXPECT_EQ(json({"settings", "--spike-threshold", "default"}).at("spike_threshold"), nullptr);
  ok({"add", narrow, "--spike-threshold", "33", "--source", "Vega", "--ra", "18:30", "--dec",
      "-38:45"});
  EXPECT_EQ(searches()[0]["settings"]["searches"], nlohmann::json({"spikes", "triplets"}));

  ok({"unit", "1", "-o", folder / "1.unit"});
  const v1::Unit unit = read_unit_file(folder / "1.unit");
  EXPECT_EQ(unit.narrowband().spikes().threshold(), 33);
  EXPECT_EQ(unit.narrowband().chirp_ranges().rbegin()->limit_hz_per_s(), 50);
  EXPECT_EQ(unit.pointings(0).declination_degrees(), -38.75);
  EXPECT_EQ(run_ours({"gpuclient", "analyze", folder / "1.unit", "--device", "cpu"}).exit_code, 0);
  expect_refusal(run({"unit", "99", "-o", folder / "1.unit"}), 1, "no unit 99");
}

TEST_F(Recordings, LabelsOutlastAddingAgainAndMasksComeAndGo) {
  ok({"add", narrow, "--off-target"});
  ok({"recording", "label", "narrow_100MHz_4096sps", "--source", "Vega"});
  ok({"add", narrow});
  EXPECT_EQ(json({"recording", "list"})[0]["off_target"], true);
  EXPECT_EQ(json({"recording", "list"})[0]["source_name"], "Vega");
  ok({"recording", "label", "1", "--on-target"});
  EXPECT_EQ(json({"recording", "list"})[0]["off_target"], false);

  ok({"mask", "add", "1574.42M", "1576.42MHz", "--note", "GPS"});
  ok({"mask", "add", "-5", "5"});
  EXPECT_EQ(run({"mask", "add", "2", "1"}).exit_code, 2);
  ok({"mask", "remove", "2"});
  expect_refusal(run({"mask", "remove", "2"}), 1, "no mask 2");
  EXPECT_EQ(
      json({"mask", "list"}),
      nlohmann::json::parse(
          R"([{"id": 1, "project": "seti-like", "low_hz": 1574.42e6, "high_hz": 1576.42e6, "note": "GPS"}])"));
}

TEST_F(Recordings, ACancelledSearchLeavesTheQueueAndCanComeBack) {
  const int total = json({"add", wide})["added"];
  expect_refusal(run({"recording", "free", "1"}), 1, "cancel");
  ok({"recording", "cancel", "1"});
  EXPECT_EQ(units()["total"], 0);
  EXPECT_EQ(searches()[0]["units"]["cancelled"], total);
  ok({"recording", "free", "1"});
  EXPECT_EQ(sample_files(), 0);
  ok({"check"});

  EXPECT_EQ(json({"add", wide})["added"], total);
  EXPECT_EQ(units()["queued"], total);
  EXPECT_EQ(searches()[0]["state"], "searching");
  ok({"check"});
}

TEST_F(Recordings, FreedSamplesLeaveResultsChecksAndBackupsWhole) {
  serve([&] { ok({"add", narrow, "--searches", "spikes", "--max-drift", "1"}); });
  EXPECT_EQ(searches()[0]["state"], "done");
  const int files = sample_files();
  ok({"add", narrow, "--searches", "spikes", "--max-drift", "1", "--project", "other"});
  ok({"recording", "free", "1"});
  EXPECT_EQ(sample_files(), files) << "the other project needs them";
  ok({"recording", "cancel", "2"});
  ok({"recording", "free", "2"});
  EXPECT_EQ(json({"add", narrow, "--searches", "spikes", "--max-drift", "1"})["added"], 0);
  EXPECT_EQ(sample_files(), 0);
  ok({"check"});
  ok({"backup", folder / "backup"});
  expect_refusal(run({"unit", "1", "-o", folder / "1.unit"}), 1, "freed");

  // Results that are recalled now cannot be computed again until the samples are back.
  ok({"ban", "--host", "1", "--recall"});
  ok({"unban", "--host", "1"});
  EXPECT_EQ(units()["total"], 0);
  std::filesystem::rename(narrow, folder / "moved_100MHz_4096sps.cs8");
  expect_refusal(run({"recording", "search", "1"}), 1, "--file");
  expect_refusal(run({"recording", "search", "1", "--file", wide}), 1, "other samples");
  serve([&] {
    ok({"recording", "search", "1", "--file", folder / "moved_100MHz_4096sps.cs8", "--searches",
        "spikes", "--max-drift", "1"});
  });
  EXPECT_EQ(units()["done"], files);
  ok({"check"});
}

TEST_F(Recordings, UnitsThatCannotBeMadeAgainAreNamedAsNewWork) {
  ok({"add", wide});
  EXPECT_THAT(run({"recording", "search", "1"}).err, testing::Not(HasSubstr("differently")));
  sqlite::Database(folder / "server/chirpgrid.db")
      .execute(
          "UPDATE unit_inputs SET digest = 'by another version ' || unit_id WHERE unit_id <= 2");
  EXPECT_THAT(run({"recording", "search", "1"}).err, HasSubstr("2 units came out differently"));
}

TEST_F(Recordings, ManyLargeUnitsGoInUnderALowLimitOnOpenFiles) {
  const std::filesystem::path file = folder / "long_100MHz_10000sps.cs8";
  write_file_atomically(file, noise_bytes(size_t{300} << 16));
  std::vector<std::string> words = command({"add", file, "--longest-fft", "0.5"});
  words.insert(words.begin(), {"/bin/sh", "-c", R"(ulimit -n 256 && exec "$@")", "sh"});
  const ProcessResult result = run_process(words);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_GT(sample_files(), 256);
  ok({"unit", "1", "-o", folder / "1.unit"});
  EXPECT_GE(std::filesystem::file_size(folder / "1.unit"), 64 << 10);
}

TEST_F(Recordings, EveryRealRecordingIsAddedOrGetsItsReason) {
  if (!test_data_folder()) GTEST_SKIP() << "there is no folder of test data";
  const ProcessResult result = run({"add", *test_data_folder() / "radio", "--dry-run", "--json"});
  const nlohmann::json summary = nlohmann::json::parse(result.out);
  EXPECT_EQ(summary["recordings"].size(), 9) << result.err;
  EXPECT_EQ(summary["failed"], 4);
  for (const char* cause :
       {"V16_ncd.sigmf-meta: its longest unbroken stretch", "sample_blc.raw: it holds no samples",
        "sample_vegas.raw: it holds no samples", "voyager1_sideband.c64: it has no header"}) {
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace chirpgrid
