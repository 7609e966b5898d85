// The samples from before cleaning are kept as a unit's own are.

#include "common/crypto.h"
#include "server/recordings/unit_batch.h"
#include "tests/searches/operator_fixture.h"

namespace chirpgrid::server {
namespace {

using testing::HasSubstr;

struct Cleanings : OperatorFixture {
  Cleanings() {
    ok({"add", root.write("noise_100MHz_4096sps.cs8", random_samples(8192)), "--longest-sum", "0"});
    sqlite::Database db = folder.open();
    db.execute("DELETE FROM unit_cleanings");
    rows.unit.input = store::unit_input(db, UnitId{1});
    sqlite::Rows digest = db.query("SELECT digest FROM unit_inputs");
    digest.next();
    rows.unit.digest = digest.text(0);
    rows.place = store::units_of_search(db, SearchId{1}).at(0);
    rows.cleaning.cleaning.set_blinded_share(0.25);
    samples = folder.load_samples(rows.unit.input.samples_sha256);
    add_again();
  }

  // As the split hands over a unit that held interference.
  void add_again() const {
    store::Writer writer(folder);
    QueuedCounts counts;
    UnitBatch batch(folder, writer, SearchId{1}, {}, counts);
    batch.add(rows, samples, recorded);
    batch.commit();
  }

  UnitRows rows;
  std::string samples;
  // As large as the largest unit's.
  const std::string recorded = random_samples((2 << 20) + 4, 2);
  const std::string recorded_hash = sha256_hex(recorded);
};

TEST_F(Cleanings, AreStoredCountedAndBackedUp) {
  sqlite::Database db = folder.open();
  const store::MergeInput stored = store::merge_input(db, UnitId{1});
  EXPECT_EQ(stored.cleaning, rows.cleaning.cleaning.SerializeAsString());
  EXPECT_EQ(stored.recorded_sha256, recorded_hash);
  EXPECT_EQ(first_search()["size_bytes"],
            std::filesystem::file_size(folder.samples(rows.unit.input.samples_sha256)) +
                std::filesystem::file_size(folder.samples(recorded_hash)));
  ok({"backup", root / "backup"});
  EXPECT_TRUE(store::DataFolder(root / "backup").load_samples(recorded_hash) == recorded);
}

TEST_F(Cleanings, DamageIsFoundAndMended) {
  std::filesystem::resize_file(folder.samples(recorded_hash), 100);
  EXPECT_THAT(run({"check"}).out, HasSubstr(recorded_hash));
  add_again();
  ok({"check"});
  folder.open().execute("UPDATE unit_cleanings SET cleaning = x'ff'");
  EXPECT_THAT(run({"check"}).out, HasSubstr("damaged"));
}

TEST_F(Cleanings, AreFreedAndRestoredWithTheUnit) {
  search_all();
  ok({"recording", "free", "1"});
  EXPECT_EQ(sample_files(), 0);
  EXPECT_EQ(first_search()["size_bytes"], 0);
  ok({"check"});
  add_again();
  EXPECT_EQ(sample_files(), 2);
  ok({"check"});
}

}  // namespace
}  // namespace chirpgrid::server
