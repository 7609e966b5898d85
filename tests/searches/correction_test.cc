// A wrong add can be corrected or removed.

#include <thread>

#include "server/store/recordings/recordings.h"
#include "server/store/recordings/removal.h"
#include "tests/searches/operator_fixture.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {
namespace {

using testing::HasSubstr;

struct WrongAdd : OperatorFixture {
  ProcessResult add(Words flags, const std::string& path = "") const {
    flags.insert(flags.begin(),
                 {"add", path.empty() ? file : path, "--searches", "spikes", "--max-drift", "1"});
    return ok(flags);
  }
  [[nodiscard]] nlohmann::json recordings() const { return json({"recording", "list"}); }
  [[nodiscard]] double credit() const { return json({"leaderboard"}).at(0)["credit"]; }
  [[nodiscard]] int64_t count(const std::string& sql) const {
    return folder.open().integer(sql).value_or(0);
  }
  // As earlier versions stored them.
  void keep_only_quick_fingerprints() const {
    sqlite::Database db = folder.open();
    for (const store::RecordingRow& row :
         store::recordings_of(db, store::find_recording(db, RecordingId{1}).value().project)) {
      const auto opened = open_recordings(row.path, parse_reading_options(row.read_options));
      db.run("UPDATE recordings SET samples_fingerprint = NULL, fingerprint = ? WHERE id = ?",
             fingerprint(*opened.at(0)), row.id);
    }
  }

  const std::string samples = samples_with_tone(8192, 0.125);
  const std::string file = root.write("sky_100MHz_4096sps.cs8", samples);
};

TEST_F(WrongAdd, F10TheSameSamplesCorrectTheirRecording) {
  add({"--source", "Vega", "--off-target"});
  search_all();
  const double first_credit = credit();
  EXPECT_THAT(add({"--center-frequency", "200M", "--dry-run"}).err, HasSubstr("same samples"));
  EXPECT_EQ(json({"export"}).size(), 1);

  EXPECT_THAT(add({"--center-frequency", "200M"}).err,
              HasSubstr("centre 200000000 Hz, not 100000000 Hz. This drops that reading's units "
                        "(2) and signals (1)"));
  EXPECT_EQ(credit(), first_credit);
  add({"--center-frequency", "200M", "--start", "2025-01-01T00:00:00Z"});
  add({"--center-frequency", "200M", "--start", "2025-01-01T00:00:00Z", "--sample-rate", "8192",
       "--swap-iq"});
  search_all();
  ASSERT_EQ(recordings().size(), 1);
  EXPECT_EQ(recordings()[0]["id"], 1);
  EXPECT_EQ(recordings()[0]["source_name"], "Vega");
  EXPECT_EQ(recordings()[0]["off_target"], true);
  const nlohmann::json rows = json({"export"});
  ASSERT_EQ(rows.size(), 1);
  EXPECT_NEAR(rows[0]["frequency_hz"], 200e6 - 1024, 2);
  EXPECT_THAT(rows[0]["time_utc"].get<std::string>(), testing::StartsWith("2025-01-01T00:00:00"));
  ok({"recording", "search", "1"});
  ok({"check"});
}

TEST_F(WrongAdd, F10ARecordingWithOnlyItsTunedFingerprintIsKnownToo) {
  add({"--start", "2025-01-01T00:00:00.123456789Z"});
  ok({"add", file, "--start", "2025-01-01T00:00:00.123456789Z", "--max-drift", "7"});
  add({}, root.write("other_100MHz_4096sps.cs8", random_samples(8192, 5)));
  keep_only_quick_fingerprints();
  EXPECT_THAT(add({"--center-frequency", "200M", "--start", "2025-01-01T00:00:00Z"}).err,
              HasSubstr(R"(its search with the settings {"max_drift_hz_per_s":7.0)"));
  ASSERT_EQ(recordings().size(), 2);
  EXPECT_EQ(recordings()[0]["center_frequency_hz"], 200e6);
  EXPECT_EQ(recordings()[1]["center_frequency_hz"], 100e6);
}

TEST_F(WrongAdd, AnEditedCopyIsAnotherRecordingThoughItsQuickFingerprintIsTheSame) {
  std::string long_samples = random_samples(1 << 23);
  const std::string original = root.write("a_100MHz_4096sps.cs8", long_samples);
  const std::string copy = root.write("b_100MHz_4096sps.cs8", long_samples);
  const std::string edited =
      root.write("c_100MHz_4096sps.cs8", long_samples.replace(40'000, samples.size(), samples));
  ASSERT_EQ(fingerprint(*open_recordings(original)[0]), fingerprint(*open_recordings(edited)[0]));
  const auto id_of = [&](const std::string& path) {
    return nlohmann::json::parse(add({"--to", "8", "--json"}, path).out)["recordings"][0]["id"]
        .get<int>();
  };
  EXPECT_EQ(id_of(original), 1);
  keep_only_quick_fingerprints();
  EXPECT_EQ(id_of(edited), 2);
  EXPECT_EQ(id_of(copy), 1);
  EXPECT_EQ(id_of(edited), 2);
  ok({"recording", "remove", "1", "--yes"});
  EXPECT_EQ(id_of(original), 3);
  EXPECT_THAT(run({"recording", "search", "3", "--file", edited}).err, HasSubstr("other samples"));
  search_all();
  const nlohmann::json rows = json({"export"});
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0]["recording_id"], 2);

  const ProcessResult local =
      run_ours({"gpuclient", "search", original, copy, edited, edited, "--to", "8", "--dry-run"});
  EXPECT_THAT(local.err, HasSubstr(copy + ": it is the same as " + original));
  EXPECT_THAT(local.err, HasSubstr("c_100MHz_4096sps: 2 units"));
}

TEST_F(WrongAdd, S20ItSaysWhenOffTargetFlagsRestOnUnknownStarts) {
  EXPECT_THAT(add({}).err, testing::Not(HasSubstr("no known start")));
  EXPECT_THAT(ok({"recording", "label", "1", "--off-target"}).err, HasSubstr("no known start"));
  EXPECT_THAT(add({}).err, HasSubstr("no known start"));
  EXPECT_THAT(add({"--start", "2025-01-01T00:00:00Z"}).err,
              testing::Not(HasSubstr("no known start")));
}

TEST_F(WrongAdd, F10AForgottenFlagUndoesNoCorrection) {
  add({});
  add({"--center-frequency", "200M"});
  const ProcessResult again = run({"add", file});
  EXPECT_EQ(again.exit_code, 1);
  EXPECT_THAT(again.err, HasSubstr("given --center-frequency, which this command lacks"));
  ASSERT_EQ(recordings().size(), 1);
  EXPECT_EQ(recordings()[0]["center_frequency_hz"], 200e6);
}

TEST_F(WrongAdd, F10ARenamedFileCorrectsButACopyIsRefused) {
  const std::string copy = root.write("sky_300MHz_4096sps.cs8", samples);
  add({});
  const ProcessResult alone = run({"add", copy});
  EXPECT_EQ(alone.exit_code, 1);
  EXPECT_THAT(alone.err, HasSubstr("of another file, " + file));
  EXPECT_EQ(recordings().at(0)["center_frequency_hz"], 100e6);

  std::filesystem::remove(file);
  add({}, copy);
  ASSERT_EQ(recordings().size(), 1);
  EXPECT_EQ(recordings()[0]["center_frequency_hz"], 300e6);
}

TEST_F(WrongAdd, F10TwoReadingsOfOneCommandBothStay) {
  const std::string copy = root.write("sky_300MHz_4096sps.cs8", samples);
  EXPECT_THAT(ok({"add", file, copy}).err, HasSubstr("same samples as recording 1"));
  EXPECT_THAT(ok({"add", file}).err, HasSubstr("same samples as recording 2"));
  EXPECT_EQ(recordings().size(), 2);

  std::filesystem::remove(copy);
  EXPECT_EQ(json({"add", file, "--center-frequency", "5M"})["recordings"][0]["corrected"].size(),
            2);
  EXPECT_EQ(recordings().size(), 1);
  ok({"check"});
}

TEST_F(WrongAdd, F10ARemovedRecordingLeavesOnlyItsCredit) {
  add({});
  add({"--project", "other"});
  search_all();
  const double earned = credit();
  const int files = sample_files();
  ASSERT_EQ(json({"export"}).size(), 2);
  const nlohmann::json removed = json({"recording", "remove", "1"});
  EXPECT_EQ(removed["units"], 2);
  EXPECT_EQ(removed["signals"], 1);
  EXPECT_EQ(sample_files(), files) << "the other project needs them";
  EXPECT_EQ(json({"export"}).size(), 1);
  ok({"recording", "remove", "2"});
  EXPECT_EQ(sample_files(), 0);
  EXPECT_EQ(ok({"export"}).err, "");
  EXPECT_EQ(json({"export"}).size() + json({"export", "--detections"}).size(), 0);
  EXPECT_EQ(json({"status"})["projects"][0]["units"]["total"], 0);
  EXPECT_EQ(credit(), earned);
  expect_refusal(run({"recording", "remove", "2"}), 1, "no recording");
  expect_refusal(run({"unit", "1", "-o", root / "1.unit"}), 1, "no unit 1");
  ok({"check"});
  ok({"backup", root / "backup"});

  // A cheat's credit can still be taken back, and that queues nothing.
  ok({"ban", "--host", "1", "--recall"});
  EXPECT_EQ(count("SELECT sum(credit) FROM ledger"), 0);
  EXPECT_EQ(json({"status"})["projects"][0]["units"]["total"], 0);
  add({});
  EXPECT_EQ(recordings().at(0)["id"], 3);
  ok({"check"});
}

TEST_F(WrongAdd, F10ARemovedProjectFreesItsNameAndKeepsItsCredit) {
  add({"--project", "typo"});
  ok({"add", write_planted_unit(root), "--project", "typo"});
  ok({"mask", "add", "1", "2", "--project", "typo"});
  search_all();
  const double earned = credit();
  EXPECT_EQ(json({"project", "remove", "typo"})["units"], 3);
  EXPECT_EQ(json({"status"})["projects"].size(), 1);
  EXPECT_EQ(json({"export"}).size() + json({"mask", "list"}).size() + recordings().size(), 0);
  EXPECT_EQ(sample_files(), 0);
  EXPECT_EQ(credit(), earned);
  EXPECT_EQ(json({"leaderboard", "--project", "seti-like"}).size(), 0);
  ok({"project", "remove", "seti-like"});
  add({"--project", "typo"});
  EXPECT_EQ(json({"status"})["projects"].size(), 2);
  ok({"check"});
}

TEST_F(WrongAdd, F10RemovingIsSafeWhileLeasesAreOut) {
  ok({"add", root.write("long_100MHz_4096sps.cs8", samples_with_tone(1 << 20, 0.125)),
      "--longest-fft", "1"});
  add({});
  while_serving([&](const std::string& address) {
    std::jthread client([&] { run_client(address); });
    while (count("SELECT count(*) FROM ledger") == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    ASSERT_GT(count("SELECT count(*) FROM leases WHERE state = 0"), 0);
    ok({"recording", "remove", "1"});
  });
  EXPECT_EQ(first_search()["state"], "done");
  EXPECT_EQ(json({"export"}).size(), 1);
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE state = 2"), 0) << "nobody is blamed";
  EXPECT_EQ(count("SELECT sum(strikes) FROM devices"), 0);
  ok({"check"});
}

TEST_F(WrongAdd, ARemovalThatWasCutShortIsNamedAndRepeated) {
  add({});
  search_all();
  sqlite::Database db = folder.open();
  store::withdraw_unit(db, UnitId{1});
  EXPECT_THAT(run({"check"}).out, HasSubstr("half removed"));
  ok({"recording", "list"});
  ok({"recording", "remove", "1"});
  EXPECT_EQ(sample_files(), 0);
  ok({"check"});
}

}  // namespace
}  // namespace chirpgrid::server
