// Signals follow the standing results, and keep their ids.

#include "server/signals/upkeep.h"

#include <numeric>
#include <random>
#include <set>

#include "server/signals/catalogue.h"
#include "server/store/folder/database_file.h"
#include "tests/science/observatory.h"
#include "workunits/formats/unit_file.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// Twenty minutes in a dozen units.
class Upkeep : public Observatory {
 protected:
  static constexpr MadeUpTone kLong{.start_hz = -20.3, .drift_hz_per_s = 0.021, .power = 0.2};
  static constexpr MadeUpTone kBrief{.start_hz = 31, .power = 0.1, .on_s = 500, .off_s = 560};

  Upkeep() {
    add("long", Scene(75, 1200, {kLong, kBrief}), {"--max-drift", "0.05"});
    search();
    whole = signals();
  }

  void set_standing(int64_t unit, bool stands) const {
    folder.open().run(
        "UPDATE units SET result_id = (SELECT id FROM results WHERE unit_id = ?1 AND ?2) "
        "WHERE id = ?1",
        unit, stands);
    update_signals(folder);
  }
  std::vector<int64_t> all_units() const {
    std::vector<int64_t> units(folder.open().integer("SELECT count(*) FROM units").value());
    std::iota(units.begin(), units.end(), 1);
    return units;
  }

  Rows whole;
};

TEST_F(Upkeep, RowsAndIdsAreTheSameInWhateverOrderResultsFallAndReturn) {
  ASSERT_THAT(whole, ElementsAre(is_on(kLong, 0.02, 1e-4), is_on(kBrief, 0.04, 0.005)));
  EXPECT_GT(whole[0]["last_s"].get<double>() - whole[0]["first_s"].get<double>(), 1150);
  std::vector<int64_t> units = all_units();
  std::mt19937 random(7);
  for (int round = 0; round < 3; ++round) {
    for (const bool stands : {false, true}) {
      std::ranges::shuffle(units, random);
      for (const int64_t unit : units) set_standing(unit, stands);
      EXPECT_EQ(signals(), stands ? whole : Rows::array());
    }
  }
  output({"check"});
}

TEST_F(Upkeep, ALongGapSplitsASignalAndTheYoungerIdLeadsToTheWholeOnceItIsFilled) {
  for (const int64_t unit : {4, 5, 6, 7, 8}) set_standing(unit, false);
  const Rows halves = signals();
  ASSERT_THAT(halves, ElementsAre(is_on(kLong, 0.02, 1e-3), is_on(kLong, 0.02, 1e-3)));
  EXPECT_THAT((Rows{halves[0]["id"], halves[1]["id"]}), testing::Contains(whole[0]["id"]));
  for (const int64_t unit : {8, 4, 6, 5, 7}) set_standing(unit, true);
  EXPECT_EQ(signals(), whole);

  sqlite::Database db = folder.open();
  for (const Rows& half : halves) {
    const SignalDetail detail = find_signal(db, half["id"]).value();
    EXPECT_EQ(number(detail.row.id), whole[0]["id"]);
    EXPECT_EQ(detail.row.signal.detections, whole[0]["detections"]);
    EXPECT_THAT(detail.finders, ElementsAre(testing::Field(&store::Finder::account, "Jo")));
  }
  EXPECT_FALSE(find_signal(db, SignalId{999}));
}

TEST_F(Upkeep, ARecallTakesSignalsAwayAndSearchingAgainKeepsTheirIds) {
  output({"ban", "--account", "1", "--recall"});
  EXPECT_THAT(signals(), IsEmpty());
  output({"unban", "--account", "1"});
  add("long", Scene(75, 1200, {kLong, kBrief}), {"--max-drift", "0.1"});
  search();
  const Rows again = signals();
  ASSERT_THAT(again, SizeIs(2));
  for (const int i : {0, 1}) {
    EXPECT_EQ(again[i]["id"], whole[i]["id"]);
    EXPECT_GT(again[i]["detections"], whole[i]["detections"]);
  }
}

TEST_F(Upkeep, ARunningServerMergesUnaskedAndADamagedResultHoldsUpNoOther) {
  sqlite::Database db = folder.open();
  for (const int64_t unit : all_units()) set_standing(unit, false);
  db.execute(
      "UPDATE units SET result_id = (SELECT id FROM results WHERE unit_id = units.id);"
      "UPDATE result_records SET records = x'ff' "
      "WHERE result_id = (SELECT result_id FROM units WHERE id = 1)");
  TestProcess server(
      {built_program("gpuserver"), "--data-dir", folder.root(), "--listen", "127.0.0.1:0"});
  server.wait_for_log("cannot find the signals of unit 1");
  EXPECT_EQ(count_signals(db, {}, 10), 2);
  const ProcessResult refused = run({"export"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("damaged"));
}

TEST_F(Observatory, UnitsThatWereDoneUnderTheFirstSchemaGetTheirSignals) {
  const UnitRecipe recipe{.motion = TelescopeMotion::kTracking};
  write_unit_file(root / "a.unit", make_up_unit(recipe, one_signal_of_each_type(recipe)));
  output({"add", root / "a.unit"});
  search();
  const Rows expected = signals();
  std::set<std::string> types;
  for (const Rows& row : expected) types.insert(row["type"]);
  EXPECT_THAT(types, ElementsAre("autocorrelation", "pulse", "spike", "triplet"));

  const std::filesystem::path today = folder.database();
  folder = store::DataFolder(root / "old");
  std::filesystem::create_directory(folder.root());
  sqlite::Database old(folder.database());
  old.migrate(store::migrations().first(1));
  old.execute("PRAGMA foreign_keys=OFF");
  old.run("ATTACH ? AS today", today.string());
  for (const std::string table : {"projects", "units", "unit_inputs", "accounts", "hosts", "models",
                                  "devices", "results", "result_records"}) {
    std::string copy = "INSERT INTO " + table + " SELECT ";
    {
      sqlite::Rows names =
          old.query("SELECT group_concat(name) FROM pragma_table_info(?, 'main')", table);
      ASSERT_TRUE(names.next());
      copy += names.text(0) + " FROM today." + table;
    }
    old.execute(copy);
  }
  EXPECT_EQ(signals(), expected);
}

}  // namespace
}  // namespace chirpgrid::server
