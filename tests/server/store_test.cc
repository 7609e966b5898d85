#include <fmt/core.h>

#include <future>

#include "common/crypto.h"
#include "common/files.h"
#include "server/scheduler/intake.h"
#include "server/signals/upkeep.h"
#include "server/store/committer.h"
#include "server/store/credit/history.h"
#include "server/store/folder/data_folder.h"
#include "server/store/folder/database_file.h"
#include "server/store/work/projects.h"
#include "tests/server/expectations.h"
#include "tests/server/plain_board.h"
#include "tests/server/planted_unit.h"
#include "workunits/input_error.h"

namespace chirpgrid::server {
namespace {

TEST(Store, AnOlderDatabaseMigratesAndANewerOneIsRefused) {
  TestBed bed;
  bed.add_units(1);
  std::vector<std::string_view> next(store::migrations().begin(), store::migrations().end());
  next.emplace_back("ALTER TABLE units ADD COLUMN novelty INTEGER NOT NULL DEFAULT 7");
  bed.db().migrate(next);
  EXPECT_EQ(bed.count("SELECT novelty FROM units"), 7);
  EXPECT_THAT([&] { static_cast<void>(bed.folder.open()); },
              testing::ThrowsMessage<sqlite::Error>(HasSubstr("newer")));
}

// Writes what the first release would have made of the bed's history.
void copy_as_first_schema(TestBed& bed, const store::DataFolder& folder) {
  std::filesystem::create_directories(folder.root());
  std::filesystem::copy(bed.folder.root() / "samples", folder.root() / "samples",
                        std::filesystem::copy_options::recursive);
  sqlite::Database db(folder.database());
  db.migrate(store::migrations().first(1));
  db.execute("PRAGMA foreign_keys=OFF");
  db.run("ATTACH ? AS later", bed.folder.database().string());
  std::string script;
  for (sqlite::Rows tables = db.query(
           "SELECT t.name, group_concat(c.name) FROM main.sqlite_schema t, "
           "pragma_table_info(t.name, 'main') c WHERE t.type = 'table' AND t.name != 'unit_counts' "
           "GROUP BY 1");
       tables.next();) {
    script += fmt::format("INSERT INTO main.{0} ({1}) SELECT {1} FROM later.{0};", tables.text(0),
                          tables.text(1));
  }
  db.execute(script);
}

TEST(Store, AFirstReleasesDatabaseOpensWholeAndGainsBoardsHistoryAndSignals) {
  TestBed bed;
  bed.add_units(3, planted_unit().unit);
  TestHost host = bed.join("ada");
  for (int i = 0; i < 2; ++i) bed.complete_one(host, planted_unit().result.SerializeAsString());
  bed.lease_one(host);
  const store::DataFolder old(bed.root / "old");
  copy_as_first_schema(bed, old);

  sqlite::Database db = old.open();
  store::extend_history(db);
  update_signals(old);
  EXPECT_THAT(store::all_faults(old), IsEmpty());
  EXPECT_EQ(db.integer("SELECT count(DISTINCT unit_id) FROM signals"), 2);
  EXPECT_EQ(db.integer("SELECT sum(shares_stats) FROM accounts"), 0);
  EXPECT_EQ(db.integer("SELECT count(*) FROM models WHERE kind = 2 AND vendor = 'NVIDIA'"), 1);
  Leaderboards boards(old);
  EXPECT_EQ(leaderboard_fault(db, boards, bed.now), "");
  EXPECT_EQ(boards.history({}, bed.now).points().rbegin()->credit(), bed.credit(host));
}

TEST(Store, TheLedgerIsAppendOnlyAndPaysAResultOnce) {
  TestBed bed;
  bed.add_units(1);
  TestHost host = bed.join("a");
  bed.complete_one(host);
  for (const char* sql : {"UPDATE ledger SET credit = 5", "DELETE FROM ledger",
                          "INSERT INTO ledger VALUES (NULL, 1, 1, 1, NULL, 1, 1, 5, 0)"}) {
    EXPECT_THROW(bed.db().run(sql), sqlite::Error) << sql;
  }
}

TEST(Store, EachKindOfBadBookkeepingIsFound) {
  TestBed bed;
  bed.add_units(3);
  TestHost host = bed.join("a");
  bed.complete_one(host);
  bed.complete_one(host);
  bed.wait(0s);
  ASSERT_THAT(store::all_faults(bed.folder), IsEmpty());
  for (const auto& [damage, fault] : std::map<std::string, std::string>{
           {"UPDATE totals SET credit = credit + 1 WHERE board = 3", "totals differ"},
           {"DELETE FROM totals WHERE board = 1", "totals differ"},
           {"DELETE FROM credit_history WHERE step_s = 3600 AND board = 3", "sums by time"},
           {"UPDATE credit_history SET step = 1 WHERE step_s = 86400", "sums by time"},
           {"UPDATE model_figures SET milliseconds = 1", "by model"},
           {"PRAGMA defer_foreign_keys=ON; "
            "INSERT INTO recording_units VALUES (3, 1, 1, 0, 1, 0, 1, 1, 1)",
            "samples are freed"},
           {"UPDATE results SET credit = 0", "other credit"},
           {"UPDATE results SET unit_id = 1", "twice"},
           {"UPDATE units SET state = 1 WHERE id = 3", "do not bear out"},
           {"DELETE FROM result_records", "without the records"},
           {"UPDATE unit_counts SET units = 9", "counts of units"},
           {"UPDATE results SET state = 0", "not queued"}}) {
    const sqlite::Transaction undone(bed.db());
    bed.db().execute(damage);
    EXPECT_THAT(store::bookkeeping_faults(bed.db()), testing::Contains(HasSubstr(fault))) << damage;
  }
}

TEST(Store, AFailingJobIsRolledBackAloneAndOthersAreAcknowledgedOnceCommitted) {
  const TempFolder root;
  const store::DataFolder folder(root.path());
  std::vector<std::string> outcomes;
  {
    store::Committer committer(folder);
    sqlite::Database observer = folder.open();
    std::promise<void> all_done;
    for (const std::string name : {"one", "bad", "two"}) {
      committer.submit(
          {[name](const Context& context, store::UploadSpool&) {
             create_project(context.db, name, 0);
             if (name == "bad") throw std::runtime_error("bad");
           },
           [&, name](const std::exception_ptr& failure) {
             const bool seen = observer.integer("SELECT 1 FROM projects WHERE name = ?", name) == 1;
             outcomes.push_back(name + (failure ? " failed" : " done") + (seen ? ", stored" : ""));
             if (name == "two") all_done.set_value();
           }});
    }
    all_done.get_future().wait();
  }
  EXPECT_THAT(outcomes, testing::ElementsAre("one done, stored", "bad failed", "two done, stored"));
}

TEST(Store, TheSpoolKeepsWhatIsInUseOrUnsynced) {
  const TempFolder root;
  store::UploadSpool spool(root.path());
  const UploadPlace first = spool.append("first");
  EXPECT_THAT(spool.retire_all_but({}), IsEmpty());
  spool.sync();
  EXPECT_THAT(spool.retire_all_but({first.segment}), IsEmpty());
  EXPECT_EQ(store::read_upload(root.path(), first), "first");
  const std::vector<int64_t> unused = spool.retire_all_but({});
  const UploadPlace second = spool.append("second");
  spool.remove(unused);
  EXPECT_EQ(store::read_upload(root.path(), first), std::nullopt);
  EXPECT_EQ(store::read_upload(root.path(), second), "second");
}

TEST(Store, StagedSamplesOfAnySizeAreWrittenKeptOrMended) {
  const TempFolder root;
  const store::DataFolder folder(root.path());
  make_durable_folder(folder.sample_folder());
  for (const size_t size_bytes : {100, 100000}) {
    const std::string data(size_bytes, 'x');
    const std::string sha256 = sha256_hex(data);
    const auto stage_and_load = [&] {
      store::StagedSamples staged(folder);
      staged.add(sha256, data);
      staged.make_durable();
      return folder.load_samples(sha256);
    };
    EXPECT_EQ(stage_and_load(), data);
    EXPECT_EQ(stage_and_load(), data);
    write_file_atomically(folder.samples(sha256), "damaged" + data);
    EXPECT_EQ(stage_and_load(), data);
  }
}

TEST(Store, AUnitIsTheSameUnderAnotherNameButNotWithOtherSettings) {
  TestBed bed;
  const auto digest = [&](const v1::Unit& unit, int64_t project = 1) {
    return take_in_unit(bed.folder, ProjectId{project}, unit).digest;
  };
  v1::Unit unit = tiny_unit();
  unit.set_name("other");
  EXPECT_EQ(digest(unit), digest(tiny_unit()));
  EXPECT_NE(digest(unit, 2), digest(tiny_unit()));
  unit.mutable_narrowband()->mutable_spikes()->set_threshold(30);
  EXPECT_NE(digest(unit), digest(tiny_unit()));
  unit.set_imported_header(std::string(2 << 20, ' '));
  EXPECT_THROW(digest(unit), InputError);
}

}  // namespace
}  // namespace chirpgrid::server
