// Frames, labels and cut-outs, through the programs.

#include <algorithm>
#include <numbers>
#include <random>
#include <sstream>

#include "common/files.h"
#include "common/utc.h"
#include "tests/science/observatory.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "tests/workunits/recordings/made_up_filterbanks.h"

namespace chirpgrid::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Vetting : public Observatory {
 protected:
  static constexpr MadeUpTone kDrifter{.start_hz = -200, .drift_hz_per_s = 1.5, .power = 0.3};
  static constexpr MadeUpTone kFaint{.start_hz = 90, .drift_hz_per_s = -0.7, .power = 0.06};

  void add_two_tones(Words flags = {}) {
    flags.insert(flags.end(), {"--max-drift", "2", "--searches", "spikes"});
    add("two", Scene(500, 17, {kDrifter, kFaint}), flags);
    search();
  }
  // 256 spectra of 4096 channels, in which a tone rises by a quarter of a channel in each.
  std::string write_filterbank(FilterbankKeys keys) {
    std::mt19937 random(3);
    std::gamma_distribution<float> noise(20);
    std::vector<float> powers(size_t{256} * 4096);
    std::ranges::generate(powers, [&] { return noise(random); });
    for (size_t i = 0; i < 256; ++i) powers[i * 4096 + 3000 - (i + 2) / 4] += 12;
    keys.insert(
        {{"nchans", 4096}, {"telescope_id", 4}, {"src_raj", 143936.5}, {"src_dej", -605002.4}});
    return root.write("scan.fil", sigproc_header(keys) + bytes_of(powers));
  }

  static std::string id_of(const Rows& row) { return row["id"].dump(); }
  std::vector<Rows> column(const std::string& key, const Words& flags = {}) const {
    std::vector<Rows> values;
    for (const Rows& row : signals(flags)) values.push_back(row[key]);
    return values;
  }
  Rows labels() const { return Rows::parse(output({"label", "list", "--json"})); }

  std::string cut(const Rows& row, const std::string& name, Words flags = {}) const {
    flags.insert(flags.begin(), {"cutout", id_of(row), "-o", root / name});
    output(flags);
    return root / name;
  }
  static Rows search_file(const std::string& path, Words flags = {}) {
    flags.insert(flags.begin(), {built_program("gpuclient"), "search", path, "--device", "cpu",
                                 "--max-drift", "2", "--searches", "spikes", "--json"});
    const ProcessResult result = run_process(flags);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return Rows::parse(result.out);
  }
  // A lasting tone may be strongest at another moment, so it is carried to the same UTC time.
  static void expect_same_signal(const Rows& again, const Rows& row, double within_hz) {
    const double later_s = Seconds(*parse_utc(again["time_utc"].get<std::string>()) -
                                   *parse_utc(row["time_utc"].get<std::string>()))
                               .count();
    for (const std::string frame : {"", "barycentric_"}) {
      const double drift_hz_per_s = row[frame + "drift_hz_per_s"];
      EXPECT_NEAR(again[frame + "frequency_hz"].get<double>() - later_s * drift_hz_per_s,
                  row[frame + "frequency_hz"], within_hz);
      EXPECT_NEAR(again[frame + "drift_hz_per_s"], drift_hz_per_s, within_hz / 4);
    }
    EXPECT_EQ(again["frame"], row["frame"]);
    EXPECT_EQ(again["flags"], row["flags"]);
  }

  const Words pointed{"--start", "2024-03-01T12:00:00Z", "--ra", "19:31:07", "--dec", "-26:57:00"};
};

TEST_F(Vetting, RowsGetTheirFrameOnceTheObservatoryIsGiven) {
  add_two_tones(pointed);
  EXPECT_THAT(column("barycentric_frequency_hz"), ElementsAre(nullptr, nullptr));
  EXPECT_THAT(run({"recording", "label", "1", "--observatory", "Atlantis"}).err,
              HasSubstr("MeerKAT"));
  output({"recording", "label", "1", "--observatory", "-33,148.25,400"});
  EXPECT_THAT(output({"recording", "list"}), HasSubstr("-33.00000,148.25000,400"));
  const Rows row = signals().at(0);
  // From astropy, for the start.
  constexpr double kSpeedMPerS = 23024.47;
  constexpr double kAccelerationMPerS2 = 0.028355;
  const double speed_m_per_s = kSpeedMPerS + kAccelerationMPerS2 * row["time_s"].get<double>();
  EXPECT_NEAR(row["barycentric_frequency_hz"],
              row["frequency_hz"].get<double>() / (1 + speed_m_per_s / 299'792'458), 0.25);
  EXPECT_NEAR(row["earth_drift_hz_per_s"], kCenterHz * kAccelerationMPerS2 / 299'792'458, 3e-4);
  EXPECT_EQ(row["frame"], "topocentric");
  for (const char* format : {"table", "sigmf", "dat", "csv"})
    EXPECT_THAT(output({"export", "--format", format}), HasSubstr("arycentric")) << format;
}

TEST_F(Vetting, ABarycentricFileIsNotCorrectedTwice) {
  const Rows row =
      search_file(write_filterbank({{"barycentric", 1}}), {"--observatory", "GBT"}).at(0);
  EXPECT_EQ(row["frame"], "barycentric");
  EXPECT_EQ(row["barycentric_frequency_hz"], row["frequency_hz"]);
  EXPECT_EQ(row["barycentric_drift_hz_per_s"], row["drift_hz_per_s"]);
}

TEST_F(Vetting, LabelsFilterExportsAndNotesStayText) {
  add_two_tones();
  const std::string id = id_of(signals().at(1));
  const std::string note = "=1+1, \"é\"\n\x1b[2J\tMJD: 5";
  output({"label", id, "candidate", "--note", note});
  EXPECT_THAT(column("note"), ElementsAre(nullptr, note));
  EXPECT_THAT(column("label", {"--label", "candidate,known-source"}), ElementsAre("candidate"));
  EXPECT_THAT(column("label", {"--label", "unlabelled"}), ElementsAre(nullptr));
  EXPECT_THAT(output({"export"}), HasSubstr("\"'=1+1, \"\"é\"\"\n\\x1b[2J\tMJD: 5\""));
  for (const Words& words : {Words{"export", "--format", "table"},
                             Words{"export", "--format", "dat"}, Words{"label", "list"}})
    EXPECT_THAT(output(words), HasSubstr(R"(=1+1, "é"\x0a\x1b[2J\x09MJD: 5)"));
  EXPECT_EQ(std::ranges::count(output({"export", "--format", "dat"}), '\n'), 9 + 2);
  EXPECT_EQ(Rows::parse(output({"export", "--format", "sigmf", "--label",
                                "candidate"}))["annotations"][0]["chirpgrid:note"],
            note);

  EXPECT_THAT(run({"label", id, "999", "interference"}).err, HasSubstr("no signal 999"));
  EXPECT_EQ(run({"label", id, "alien"}).exit_code, 2);
  EXPECT_EQ(run({"label", id, "interference", "--note", "\xff"}).exit_code, 2);
  EXPECT_EQ(labels().at(0)["label"], "candidate");
  output({"label", id, "interference"});
  EXPECT_EQ(labels().at(0)["note"], note);
  EXPECT_THAT(output({"label", id, "--note", "radar"}), HasSubstr("MJD: 5"));
  EXPECT_THAT(output({"label", "remove", id}),
              HasSubstr("It was interference, with the note \"radar\""));
  EXPECT_THAT(labels(), IsEmpty());
}

TEST_F(Vetting, LabelsOutlastANewSearchACorrectionAndARemoval) {
  add_two_tones();
  output({"label", id_of(signals().at(1)), "known-source", "--note", "faint"});
  output({"recording", "search", "1", "--max-drift", "3", "--searches", "spikes"});
  search();
  EXPECT_THAT(column("note"), ElementsAre(nullptr, "faint"));

  const Words corrected{"add",   root / "two.cf32", "--sample-rate", "600", "--center-frequency",
                        "437M",  "--swap-iq",       "--max-drift",   "3",   "--searches",
                        "spikes"};
  EXPECT_THAT(run(corrected).err, HasSubstr("its labels (1)"));
  EXPECT_EQ(labels().at(0)["state"], "gone");
  search();
  EXPECT_THAT(column("note"), ElementsAre(nullptr, "faint"));

  EXPECT_THAT(output({"recording", "remove", "1"}), HasSubstr("Labels kept: 1"));
  EXPECT_EQ(labels().at(0)["note"], "faint");
  output(corrected);
  search();
  EXPECT_THAT(column("note"), ElementsAre(nullptr, "faint"));
  output({"check"});
}

TEST_F(Vetting, ACutOutOfVoltagesGivesTheSameSignalAgain) {
  Words flags = pointed;
  flags.insert(flags.end(), {"--observatory", "Parkes", "--max-drift", "2", "--searches", "spikes",
                             "--min-frequency", "1420.005M", "--max-frequency", "1420.008M"});
  // The second tone would fold onto the cut-out if it were not filtered.
  add("wide", Scene(24'000, 14, {{6300, 1.5, 0.02}, {6700 - 6000, 0.5, 100}}), flags);
  search();
  const Rows row = signals().at(0);
  const auto expect_one_and_same = [&](const std::string& path, double within_hz) {
    SCOPED_TRACE(path);
    const Rows again = search_file(path);
    ASSERT_EQ(again.size(), 1);
    expect_same_signal(again[0], row, within_hz);
    EXPECT_NEAR(again[0]["cn0_db_hz"], row["cn0_db_hz"], 1.5);
  };
  expect_one_and_same(cut(row, "a.sigmf-meta", {"--from", "2.5"}), 0.1);
  expect_one_and_same(cut(row, "a.sigmf", {"--bandwidth", "500"}), 0.1);
  expect_one_and_same(cut(row, "a.fil", {"--from", "1"}), 0.5);

  std::filesystem::rename(root / "wide.cf32", root / "moved.cf32");
  expect_one_and_same(cut(row, "b.sigmf-meta", {"--from", "1", "--bandwidth", "1k"}), 0.1);
  output({"recording", "free", "1", "--force"});
  EXPECT_THAT(run({"cutout", id_of(row), "-o", root / "c.fil"}).err, HasSubstr("have been freed"));
  EXPECT_FALSE(path_exists(root / "c.fil"));
  EXPECT_EQ(read_file(cut(row, "c.fil", {"--from", "1", "--file", root / "moved.cf32"}), 1 << 24),
            read_file(root / "a.fil", 1 << 24));
}

TEST_F(Vetting, ACutOutOfAFilterbankGivesTheSameSignalAndOverwritesNoInput) {
  const std::string scan = write_filterbank({});
  output({"add", scan, "--max-drift", "2"});
  search();
  const Rows row = signals().at(0);
  expect_same_signal(search_file(cut(row, "a.fil", {"--from", "20"})).at(0), row, 0.5);

  std::filesystem::create_symlink(scan, root / "link.fil");
  EXPECT_THAT(run({"cutout", id_of(row), "-o", root / "link.fil", "--force"}).err,
              HasSubstr("is a recording"));
  EXPECT_THAT(run({"cutout", id_of(row), "-o", root / "a.fil"}).err, HasSubstr("--force"));
  EXPECT_THAT(run({"cutout", id_of(row), "-o", root / "a.sigmf"}).err, HasSubstr("no voltages"));
  EXPECT_THAT(run({"cutout", id_of(row), "-o", root / "b.fil", "--from", "500"}).err,
              HasSubstr("holds none"));

  std::filesystem::remove(scan);
  expect_same_signal(search_file(cut(row, "unit.fil", {"--from", "20"})).at(0), row, 0.5);
}

TEST_F(Vetting, ATrackFollowsItsCurve) {
  const auto offset_hz = [](double time_s) { return -100 + 0.05 * time_s * time_s; };
  Scene scene(500, 60);
  for (size_t i = 0; i < scene.samples.size(); ++i) {
    const double time_s = static_cast<double>(i) / scene.rate_hz;
    const double turns = -100 * time_s + 0.05 * std::pow(time_s, 3) / 3;
    scene.samples[i] += std::polar(2.0, 2 * std::numbers::pi * turns);
  }
  add("curve", scene, {"--max-drift", "0.1", "--searches", "spikes"});
  search();
  std::istringstream lines(read_file(cut(signals().at(0), "track.csv"), 1 << 20));
  std::string line;
  std::getline(lines, line);
  EXPECT_THAT(line, testing::StartsWith("time_s,time_utc,frequency_hz,drift_hz_per_s,"));
  int points = 0;
  for (; std::getline(lines, line); ++points) {
    EXPECT_NEAR(std::stod(line.substr(line.find(",,") + 2)) - kCenterHz, offset_hz(std::stod(line)),
                1)
        << line;
  }
  EXPECT_GT(points, 55);
}

}  // namespace
}  // namespace chirpgrid::server
