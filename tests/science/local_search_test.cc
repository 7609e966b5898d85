// `gpuclient search` gives the server's rows, with no server.

#include <csignal>
#include <map>
#include <set>
#include <tuple>

#include "common/files.h"
#include "tests/science/observatory.h"
#include "tests/support/test_data.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::SizeIs;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

class LocalSearch : public Observatory {
 protected:
  LocalSearch() {
    std::filesystem::create_directory(scratch);
    std::filesystem::create_directory(outputs);
  }

  // Its name gives its centre and rate.
  std::string record(const std::string& name, const Scene& scene) {
    return root.write(
        name + "_1420M_" + std::to_string(std::lround(scene.rate_hz / 1000)) + "k.cf32",
        bytes_of(scene.samples));
  }
  std::string record_one_tone() { return record("tone", Scene(1000, 4.2, {{100, 0.5, 0.2}})); }

  static Words command(const Words& words) {
    return Words{built_program("gpuclient"), "search", "--device", "cpu", "--threads", "1"} + words;
  }
  [[nodiscard]] ProcessResult search_here(const Words& words) const {
    return run_process(command(words), {"TMPDIR=" + scratch.string()});
  }

  // A server's ids depend on the order in which its results came, so rows get their places instead.
  static Rows renumbered(Rows rows) {
    std::map<int64_t, size_t> places;
    for (const Rows& row : rows) places.emplace(row["id"], places.size());
    for (Rows& row : rows) {
      row["id"] = places.at(row["id"]);
      if (!row["image_of_id"].is_null()) row["image_of_id"] = places.at(row["image_of_id"]);
    }
    return rows;
  }

  // Every field of every row must be equal, to the last bit.
  Rows expect_the_servers_rows(const Words& words) {
    search();
    const ProcessResult local = search_here(words + Words{"--json"});
    EXPECT_EQ(local.exit_code, 0) << local.err;
    Rows rows = renumbered(Rows::parse(local.out));
    EXPECT_THAT(Rows::diff(renumbered(signals()), rows), IsEmpty());
    const std::string searches = output({"export", "--searches", "--format", "table"});
    const size_t sentences = searches.find("Search 1 of");
    if (sentences != std::string::npos) {
      EXPECT_THAT(local.err, HasSubstr(searches.substr(sentences)));
    }
    return rows;
  }
  Rows add_and_compare(const Words& words) {
    output(Words{"add"} + words);
    return expect_the_servers_rows(words);
  }

  static std::set<std::string> values_of(const Rows& rows, const std::string& field) {
    std::set<std::string> values;
    for (const Rows& row : rows) {
      for (const Rows& value : row[field])
        values.insert(value.is_string() ? value.get<std::string>() : value.dump());
    }
    return values;
  }

  void expect_nothing_left() const {
    EXPECT_TRUE(std::filesystem::is_empty(scratch));
    EXPECT_TRUE(std::filesystem::is_empty(outputs));
  }

  std::filesystem::path scratch = root / "scratch";
  std::filesystem::path outputs = root / "outputs";
};

TEST_F(LocalSearch, ManyUnitsWithStrongInterferenceGiveTheServersRows) {
  Scene scene(24'000, 16, {{-7000, 0, 30}, {3000, 9, 5}, {-40, 7, 0.02}, {9000, -3, 0.02, 5, 12}});
  // Faulty I and Q give images, and a click spans the band.
  for (std::complex<float>& sample : scene.samples) sample += 0.03F * std::conj(sample);
  scene.samples[200'000] += 900;
  const Rows rows =
      add_and_compare({record("busy", scene), "--longest-fft", "0.5", "--source", "Vega", "--ra",
                       "18.6", "--dec", "38.8", "--start", "2025-01-02T03:04:05Z", "--to", "15.5"});
  EXPECT_THAT(values_of(rows, "flags"), IsSupersetOf({"zero-drift", "image"}));
  EXPECT_GE(values_of(rows, "unit").size(), 3);
  EXPECT_GT(rows.at(0)["last_s"].get<double>() - rows.at(0)["first_s"].get<double>(), 14);
}

TEST_F(LocalSearch, TwoPolarisationsOfTwoChannelsGiveTheServersRows) {
  std::string data;
  for (int channel = 0; channel < 2; ++channel) {
    const MadeUpTone both{200.0 - 300 * channel, 1, 0.3};
    // The second channel has an alias of the first one's loud tone.
    const MadeUpTone loud{450, -2, channel == 0 ? 2 : 0.1};
    const std::array pair{Scene(1000, 4.2, {both, loud}, 2 * channel),
                          Scene(1000, 4.2, {both, {-300, 0.7, 0.2}}, 2 * channel + 1)};
    for (size_t i = 0; i < pair[0].samples.size(); ++i) {
      for (const Scene& scene : pair) {
        data.push_back(static_cast<char>(std::lround(20 * scene.samples[i].real())));
        data.push_back(static_cast<char>(std::lround(20 * scene.samples[i].imag())));
      }
    }
  }
  const Rows rows = add_and_compare({root.write("scan.raw", guppi_block({}, data))});
  EXPECT_THAT(values_of(rows, "polarisation"), IsSupersetOf({"0", "1"}));
  EXPECT_THAT(values_of(rows, "flags"), Contains("image"));
}

TEST_F(LocalSearch, OffTargetScansAndMasksGiveTheServersFlags) {
  const MadeUpTone everywhere{100, -0.7, 0.1};
  const std::string on =
      record("on", Scene(1000, 8.2, {everywhere, {-200, 1, 0.2}, {300, 1, 0.3}}, 1));
  const std::string off = record("off", Scene(1000, 8.2, {everywhere}, 2));
  output({"add", off, "--off-target"});
  output({"add", on});
  output({"mask", "add", "1420000250", "1420000350"});
  const Rows rows = expect_the_servers_rows(
      {on, off, "--off-target-file", off, "--mask", "1420.00025M:1420000350"});
  ASSERT_THAT(rows, SizeIs(4));
  EXPECT_EQ(rows[0]["flags"], Rows::array({"masked"}));
  EXPECT_THAT(rows[1]["flags"], IsEmpty());
  EXPECT_EQ(rows[2]["flags"], Rows::array({"off-target"}));
  EXPECT_EQ(rows[3]["flags"], Rows::array({"off-target"}));
}

TEST_F(LocalSearch, UnitFilesGiveTheServersRowsAndACopyCountsOnce) {
  const UnitRecipe recipe;
  write_unit_file(outputs / "a.unit", make_up_unit(recipe, one_signal_of_each_type(recipe)));
  std::filesystem::copy(outputs / "a.unit", outputs / "b.unit");
  EXPECT_GE(values_of(add_and_compare({outputs}), "type").size(), 4);
}

TEST_F(LocalSearch, ARealRecordingGivesTheServersRows) {
  if (!test_data_folder()) GTEST_SKIP() << "no folder of test data";
  const std::string file =
      *test_data_folder() / "radio" / "SDRSharp_20130919_004154Z_14053kHz_IQ.wav";
  EXPECT_GT(add_and_compare({file, "--longest-fft", "0.5"}).size(), 3);
}

TEST_F(LocalSearch, EachOutputIsWhatTheServerExports) {
  const std::string file = record_one_tone();
  output({"add", file});
  search();
  EXPECT_EQ(search_here({file}).out, output({"export", "--format", "table"}));
  for (const std::string format : {"csv", "json", "dat"}) {
    const std::string path = outputs / ("rows." + format);
    const ProcessResult run = search_here({file, "-o", path});
    EXPECT_EQ(run.exit_code, 0);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, AllOf(HasSubstr("weakest tone"), HasSubstr("Wrote 1 signal")));
    EXPECT_EQ(read_file(path, 1 << 20), output({"export", "--format", format}));
    std::filesystem::remove(path);
  }
  expect_nothing_left();
}

TEST_F(LocalSearch, ABlindedRangeIsNamedOnce) {
  const std::string file = record("carrier", Scene(1000, 8.2, {{100, 0, 30}}));
  const ProcessResult table = search_here({file});
  EXPECT_THAT(table.out, HasSubstr("interference blinded"));
  EXPECT_THAT(table.err, testing::Not(HasSubstr("interference blinded")));
  const std::string notices = search_here({file, "--json"}).err;
  EXPECT_THAT(notices, HasSubstr("interference blinded"));
  EXPECT_EQ(notices.find("interference blinded"), notices.rfind("interference blinded"));
}

TEST_F(LocalSearch, ItTakesNoMoreThreadsThanFitInAGibibyte) {
  const ProcessResult run = run_process({built_program("gpuclient"), "search", record_one_tone(),
                                         "--device", "cpu", "--threads", "64"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.err, HasSubstr("threads, to stay under 1 GiB"));
}

TEST_F(LocalSearch, WrongUsageAndBadOutputsAreRefusedBeforeTheSearch) {
  const std::string file = record_one_tone();
  const std::string input = outputs / "samples.dat";
  std::filesystem::copy(file, input);
  std::filesystem::create_directory(outputs / "folder.csv");
  const std::vector<std::tuple<Words, int, std::string>> cases{
      {{file, "-o", "rows.txt"}, 2, "must end in .csv, .json or .dat"},
      {{file, "-o", outputs / "absent" / "rows.csv"}, 1, "No such file"},
      {{file, "-o", input + "/rows.csv"}, 1, "Not a directory"},
      {{file, "-o", outputs / "folder.csv"}, 1, "Is a directory"},
      {{file, "-o", outputs / (std::string(300, 'x') + ".csv")}, 1, "too long"},
      {{input, "--format", "cf32", "--sample-rate", "1k", "-o", input}, 1, "is the input itself"},
      {{file, "--max-drift", "1e9"}, 2, "the maximum drift"},
      {{file, "--project", "x"}, 2, "--project"},
      {{file, "--mask", "5:3"}, 2, "rising range"},
      {{file, "--from", "3", "--to", "2"}, 2, "range of time"},
      {{root / "absent.wav"}, 1, "absent.wav"}};
  for (const auto& [words, exit_code, cause] : cases) {
    const ProcessResult run = search_here(words);
    EXPECT_EQ(run.exit_code, exit_code) << run.err;
    EXPECT_THAT(run.err, AllOf(HasSubstr(cause), Not(HasSubstr("using the CPU"))));
    EXPECT_EQ(run.out, "");
  }
}

TEST_F(LocalSearch, ABadFileIsNamedAndTheRestAreSearched) {
  Scene silence(1000, 4.2);
  std::ranges::fill(silence.samples, 0);
  const ProcessResult run = search_here(
      {root.write("cut.wav", "RIFF"), record("silent", silence), record_one_tone(), "--json"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.err, AllOf(HasSubstr("cut.wav: "), HasSubstr("silent_1420M_1k.cf32: ")));
  EXPECT_THAT(Rows::parse(run.out), SizeIs(1));
}

TEST_F(LocalSearch, ADryRunSaysTheDepthAndWritesNothing) {
  const ProcessResult run =
      search_here({record_one_tone(), "--dry-run", "-o", outputs / "rows.csv"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.out, HasSubstr("Would search 3 units"));
  EXPECT_THAT(run.err, HasSubstr("weakest tone"));
  expect_nothing_left();
}

TEST_F(LocalSearch, CtrlCLeavesNothingBehind) {
  // The search would take minutes.
  const std::string file = record("long", Scene(24'000, 60));
  TestProcess process(command({file, "--max-drift", "2000", "-o", outputs / "rows.csv"}),
                      {"TMPDIR=" + scratch.string()});
  process.wait_for_log("using the CPU");
  process.signal(SIGINT);
  EXPECT_EQ(process.wait().exit_code, 128 + SIGINT);
  expect_nothing_left();
}

}  // namespace
}  // namespace chirpgrid::server
