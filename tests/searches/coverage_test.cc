// Every report says what was searched, and what was not.

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <complex>
#include <set>

#include "server/signals/tally.h"
#include "server/store/recordings/searches.h"
#include "server/store/rows.h"
#include "tests/searches/operator_fixture.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::server {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Searched : OperatorFixture {
  nlohmann::json add(const std::string& path, Words flags = {}) const {
    flags.insert(flags.begin(), {"add", path, "--max-drift", "1", "--searches", "spikes"});
    return json(flags)["recordings"].at(0);
  }
  [[nodiscard]] double share() const { return first_search()["searched_share"]; }
  [[nodiscard]] std::string table() const { return ok({"export", "--format", "table"}).out; }

  std::string write_sigmf(const std::string& samples, const std::string& global,
                          const nlohmann::json& captures) {
    root.write("sky.sigmf-data", samples);
    return root.write("sky.sigmf-meta",
                      fmt::format(R"({{"global": {{"core:datatype": "ci8", {}}}, "captures": {}}})",
                                  global, captures.dump()));
  }

  const std::string narrow = root.write("narrow_100MHz_4096sps.cs8", random_samples(8192));
  const std::string wide = root.write("wide_100MHz_60ksps.cs8", random_samples(120000));
};

TEST_F(Searched, AddTheListAndTheExportGiveTheDepthOfTheUnits) {
  const nlohmann::json planned = add(wide, {"--dry-run"});
  const nlohmann::json added = add(wide);
  ok({"unit", "1", "-o", root / "1.unit"});
  const v1::Unit unit = read_unit_file(root / "1.unit");
  const uint32_t length = std::bit_floor(unit.narrowband().fft_lengths());
  const double fft_s = length / unit.band().sample_rate_hz();
  const double threshold = unit.narrowband().spikes().threshold();
  for (const nlohmann::json& said :
       {planned, added, first_search(), json({"export", "--searches"}).at(0)}) {
    EXPECT_EQ(said["longest_fft_length"], length);
    EXPECT_DOUBLE_EQ(said["longest_fft_s"], fft_s);
    EXPECT_EQ(said["spike_threshold"], threshold);
    EXPECT_EQ(said.at("pulse_threshold"), nullptr);
    EXPECT_EQ(said.at("weakest_cn0_db_hz"), planned["weakest_cn0_db_hz"]);
  }
  EXPECT_EQ(planned["searched_share"], 1);
  EXPECT_EQ(added["searched_share"], 1);
  EXPECT_EQ(share(), 0);

  const std::string depth =
      fmt::format("weakest tone {:.1f} dB-Hz", added["weakest_cn0_db_hz"].get<double>());
  for (const char* format : {"table", "dat", "sigmf"}) {
    EXPECT_THAT(ok({"export", "--format", format}).out, HasSubstr(depth)) << format;
  }
  EXPECT_THAT(ok({"recording", "list"}).out, HasSubstr(depth));
  EXPECT_THAT(ok({"export", "--searches"}).out, HasSubstr(",weakest_cn0_db_hz,searched_share,"));
  EXPECT_EQ(json({"add", wide, "--dry-run", "--searches", "pulses"})["recordings"][0].at(
                "weakest_cn0_db_hz"),
            nullptr);
}

// Tones of one strength in Gaussian noise, evenly spread, each with a drift of its own.
struct WeakestTone : Searched {
  static constexpr double kRateHz = 32768;
  static constexpr size_t kSamples = 1 << 19;
  static constexpr int kTones = 100;
  static constexpr double kSpacingHz = 301.37;
  static constexpr double kLowestHz = -15000;

  static std::string tones_in_noise(double cn0_db_hz) {
    std::mt19937 random(1);
    std::normal_distribution<float> part(0, std::sqrt(0.5F));
    std::uniform_real_distribution<double> drift_hz_per_s(-1, 1);
    std::vector<std::complex<float>> samples(kSamples);
    for (std::complex<float>& sample : samples) sample = {part(random), part(random)};
    const double turn = 2 * std::numbers::pi / kRateHz;
    for (int tone = 0; tone < kTones; ++tone) {
      std::complex<double> value = std::sqrt(std::pow(10, cn0_db_hz / 10) / kRateHz);
      std::complex<double> step = std::polar(1.0, turn * (kLowestHz + tone * kSpacingHz));
      const std::complex<double> chirp = std::polar(1.0, turn * drift_hz_per_s(random) / kRateHz);
      for (std::complex<float>& sample : samples) {
        sample += std::complex<float>(value);
        value *= step;
        step *= chirp;
      }
    }
    return {reinterpret_cast<const char*>(samples.data()), kSamples * sizeof(samples[0])};
  }

  int tones_found(double db_over_weakest, const std::string& longest_fft_s) {
    const Words flags{"--longest-fft", longest_fft_s};
    const std::string name = "tones_100MHz_32768sps.cf32";
    const nlohmann::json planned =
        add(root.write(name, tones_in_noise(-100)), {flags[0], flags[1], "--dry-run"});
    add(root.write(name,
                   tones_in_noise(planned["weakest_cn0_db_hz"].get<double>() + db_over_weakest)),
        flags);
    search_all();
    std::set<int64_t> tones;
    for (const nlohmann::json& row : json({"export"})) {
      const double place = (row["frequency_hz"].get<double>() - 100e6 - kLowestHz) / kSpacingHz;
      if (std::abs(place - std::round(place)) * kSpacingHz < 18) tones.insert(std::llround(place));
    }
    return static_cast<int>(tones.size());
  }
};

// The count has a standard deviation of 5, and 1 dB moves it by about 30.
TEST_F(WeakestTone, IsFoundHalfOfTheTimeInTwoSpectra) { EXPECT_NEAR(tones_found(0, "8"), 50, 16); }
TEST_F(WeakestTone, IsFoundHalfOfTheTimeInEight) { EXPECT_NEAR(tones_found(0, "2"), 50, 16); }
TEST_F(WeakestTone, IsFoundNearlyAlwaysAtTwiceThePower) { EXPECT_GE(tones_found(3, "2"), 97); }

TEST_F(Searched, AWholeCleanRecordingIsExactlyWhole) {
  add(wide, {"--longest-fft", "0.05"});
  add(narrow, {"--from", "0.30001", "--min-frequency", "100.0001M"});
  search_all();
  for (const nlohmann::json& search : json({"export", "--searches"})) {
    EXPECT_EQ(search["searched_share"], 1);
  }
  EXPECT_THAT(ok({"recording", "list"}).out, Not(HasSubstr("gaps")));
  EXPECT_THAT(table(), testing::EndsWith("No signals.\n"));
}

TEST_F(Searched, S21APageThatReadsFewUnitsStillCountsTheOldestParkedOne) {
  add(narrow);
  add(wide);
  search_all();
  sqlite::Database db = folder.open();
  db.run("UPDATE units SET state = ? WHERE id = 1", UnitState::kParked);
  const WorkTally work = tally_work(db, {}, 1);
  EXPECT_GT(work.unread_units, 0);
  EXPECT_THAT(caveats(work, false),
              testing::IsSupersetOf({HasSubstr("1 parked"), HasSubstr("not counted for")}));
}

TEST_F(Searched, S21SegmentsTooShortToSearch) {
  nlohmann::json captures{{{"core:sample_start", 0}, {"core:frequency", 1e8}}};
  for (int start = 4000; start < 16000; start += 100) {
    captures.push_back({{"core:sample_start", start}, {"core:frequency", 2e8 + start}});
  }
  const std::string path =
      write_sigmf(random_samples(16000), R"("core:sample_rate": 4000)", captures);
  EXPECT_THAT(ok({"add", path, "--dry-run"}).err, HasSubstr("75.0% is silent, or in stretches"));
  EXPECT_EQ(add(path)["searched_share"], 0.25);
  search_all();
  EXPECT_EQ(share(), 0.25);
  EXPECT_EQ(first_search()["state"], "done");
  EXPECT_THAT(ok({"recording", "list"}).out, HasSubstr("done, with gaps"));
  EXPECT_THAT(table(), HasSubstr("No signals in what was searched"));
  EXPECT_THAT(ok({"export"}).err, HasSubstr("25.0% of the time and band"));
}

TEST_F(Searched, S21ASilentStreamIsUnsearched) {
  const std::string path =
      write_sigmf(random_samples(8192) + std::string(2 * 8192, '\0'), R"("core:sample_rate": 4096)",
                  {{{"core:sample_start", 0}, {"core:frequency", 1e8}},
                   {{"core:sample_start", 8192}, {"core:frequency", 2e8}}});
  EXPECT_EQ(add(path)["searched_share"], 0.5);
}

TEST_F(Searched, S21UnfinishedExport) {
  add(narrow);
  for (const char* format : {"csv", "json", "table", "dat", "sigmf"}) {
    EXPECT_THAT(ok({"export", "--format", format}).err, HasSubstr("0 of 2 units searched"));
  }
  EXPECT_THAT(ok({"export", "--detections"}).err, HasSubstr("0 of 2 units searched"));
  EXPECT_EQ(json({"export"}), nlohmann::json::array());

  ok({"add", write_planted_unit(root), "--project", "files"});
  EXPECT_THAT(ok({"export"}).err, HasSubstr("0 of 3 units searched"));
  EXPECT_THAT(ok({"export", "--project", "files"}).err, HasSubstr("0 of 1 units searched"));
  EXPECT_THAT(ok({"export", "--recording", "1"}).err, HasSubstr("0 of 2 units searched"));
}

TEST_F(Searched, S21ParkedCancelledAndRecalledUnits) {
  add(narrow, {"--to", "1"});
  search_all();
  add(narrow, {"--from", "1"});
  EXPECT_NEAR(share(), 0.5, 0.002);
  folder.open().execute("UPDATE units SET parked = 1, state = 4 WHERE state = 0");
  EXPECT_THAT(ok({"export"}).err, HasSubstr("2 of 4 units searched (2 parked)"));
  ok({"recording", "cancel", "1"});
  EXPECT_THAT(ok({"export"}).err, HasSubstr("2 of 4 units searched (2 cancelled)"));
  EXPECT_NEAR(share(), 0.5, 0.002);
  ok({"ban", "--host", "1", "--recall"});
  EXPECT_EQ(share(), 0);
}

TEST_F(Searched, S21ResultsAreUnconfirmedUntilAReplicaAgrees) {
  add(narrow);
  search_all();
  EXPECT_THAT(ok({"export"}).err, HasSubstr("2 units' results are unconfirmed"));
  folder.open().execute("UPDATE results SET confirmed = 1");
  EXPECT_EQ(ok({"export"}).err, "");
}

TEST_F(Searched, BlindedRangesAreJoinedAndTakenFromTheShare) {
  add(narrow, {"--longest-fft", "0.125"});
  search_all();
  const nlohmann::json units = json({"recording", "units", "1"});
  ASSERT_GT(units.size(), 1);
  sqlite::Database db = folder.open();
  db.execute("DELETE FROM unit_cleanings");
  for (const nlohmann::json& unit : units) {
    store::NewCleaning stored;
    stored.cleaning.set_blinded_share(0.125);
    v1::BlindRange& range = *stored.cleaning.add_blinded();
    range.set_low_hz(100e6);
    range.set_high_hz(100e6 + 512);
    range.set_last_s(unit["duration_s"]);
    store::save_cleaning(db, unit["id"], stored);
  }
  EXPECT_EQ(share(), 0.875);
  EXPECT_EQ(first_search()["blinded"], nlohmann::json::parse(R"(
      [{"low_hz": 100e6, "high_hz": 100000512, "first_s": 0, "last_s": 2}])"));
  EXPECT_THAT(table(), HasSubstr("blinded 1 range, 100000000.0 to 100000512.0 Hz"));
  EXPECT_THAT(ok({"export"}).err, HasSubstr("87.5%"));
}

TEST_F(Searched, S13AUnitThatIsFullSaysSo) {
  // At the least threshold, noise alone wins more cells than a row of 64 may keep.
  ok({"add", root.write("long_100MHz_4096sps.cs8", random_samples(32768)), "--searches", "spikes",
      "--spike-threshold", "10", "--longest-sum", "0"});
  sqlite::Database db = folder.open();
  v1::Unit unit;
  ASSERT_TRUE(unit.ParseFromString(
      store::only_row<std::string>(db.query("SELECT settings FROM unit_inputs"))));
  unit.mutable_narrowband()->set_max_signals(64);
  db.run("UPDATE unit_inputs SET settings = ?", sqlite::Blob{unit.SerializeAsString()});
  search_all();
  EXPECT_EQ(first_search()["full_units"], 1);
  EXPECT_THAT(ok({"recording", "list"}).out, HasSubstr("done, with gaps"));
  EXPECT_THAT(ok({"export"}).err, HasSubstr("1 unit is full"));
}

TEST_F(Searched, F8TheDatHeaderHasTheDriftThatWasSearched) {
  ok({"add", narrow, "--max-drift", "4"});
  search_all();
  ok({"recording", "search", "1", "--max-drift", "9"});
  const std::string dat = ok({"export", "--format", "dat"}).out;
  EXPECT_THAT(dat, HasSubstr("max_drift_rate: 4.000000\t"));
  EXPECT_THAT(dat, HasSubstr("File ID: narrow"));
  EXPECT_EQ(std::ranges::count(dat, '\n'), 9);
}

TEST_F(Searched, F8SigmfIndicesCountTheOffsetIn) {
  add(write_sigmf(samples_with_tone(8192, 0.1),
                  R"("core:sample_rate": 4096, "core:offset": 500000)",
                  nlohmann::json::parse(R"([{"core:sample_start": 500000}])")));
  search_all();
  const auto sigmf = nlohmann::json::parse(ok({"export", "--format", "sigmf"}).out);
  EXPECT_EQ(sigmf["global"]["core:offset"], 500000);
  EXPECT_EQ(sigmf["captures"][0]["core:sample_start"], 500000);
  const nlohmann::json& box = sigmf["annotations"].at(0);
  EXPECT_GE(box["core:sample_start"], 500000);
  EXPECT_LE(box["core:sample_start"].get<int>() + box["core:sample_count"].get<int>(), 508192);
}

}  // namespace
}  // namespace chirpgrid::server
