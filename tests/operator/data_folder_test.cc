// A data folder that is mistyped, emptied, full, old, or written by several programs.

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <sqlite3.h>
#include <sys/mount.h>

#include <future>

#include "common/crypto.h"
#include "server/store/accounts/secrets.h"
#include "server/store/folder/database_file.h"
#include "server/store/folder/disk.h"
#include "tests/operator/command_fixture.h"

namespace chirpgrid::server {
namespace {

namespace fs = std::filesystem;

using Folder = CommandFixture;

TEST_F(Folder, R20OnlyCommandsThatStartAProjectMakeADatabase) {
  for (const Words& words : std::vector<Words>{{"invite"},
                                               {"settings"},
                                               {"check"},
                                               {"export"},
                                               {"parked", "--retry"},
                                               {"block", "--driver", "1"},
                                               {"project", "public", "seti-like"},
                                               {"backup", root / "copy"}}) {
    expect_failure(run_command(root / "typo", words), "holds no server's data");
    ASSERT_FALSE(fs::exists(root / "typo")) << words[0];
  }
  EXPECT_THAT(run_command(root / "new", {"project", "create", "a"}).err, HasSubstr("made a new"));
  EXPECT_EQ(fs::status(root / "new").permissions() & fs::perms::others_all, fs::perms::none);
}

TEST_F(Folder, R20AnEmptiedOrLostDatabaseIsNeverTakenForANewOne) {
  add_units(1);
  const store::DataFolder copy(root / "copy");
  output({"backup", copy.root()});
  const Words serve{"--listen", "127.0.0.1:0"};
  fs::resize_file(copy.database(), 0);
  for (const Words& words : {Words{"check"}, {"status"}, {"project", "create", "a"}, serve}) {
    expect_failure(run_command(copy.root(), words), "is empty");
    EXPECT_EQ(fs::file_size(copy.database()), 0);
  }
  static_cast<void>(sqlite::Database(copy.database()));  // As any SQLite program leaves it.
  expect_failure(run_command(copy.root(), {"check"}), "is empty");
  fs::remove(copy.database());
  expect_failure(run_command(copy.root(), serve), "samples but no database");
}

TEST_F(Folder, R20WhatMatchesNothingIsAnErrorAndChangesNothing) {
  expect_failure(run({"recall", "--model", "Modle A", "--block"}), "no result");
  EXPECT_THAT(json({"blocks"}), IsEmpty());
  expect_failure(run({"hosts", "--account", "7"}), "no account 7");
  add_units(1);
  TestHost host = join("ada");
  output({"block", "--model", "Model A"});
  EXPECT_EQ(sync(host).waits().at(0).reason(), v1::Wait::UNSUPPORTED);
}

// SQLite calls this hook after it has let go of its own lock, where it would checkpoint.
TEST_F(Folder, R24NobodyCanCommitUntilACommitsCheckpointIsOver) {
  store::Writer first(folder);
  store::Writer second(folder);
  std::future<void> rival;
  bool rival_got_in = true;
  std::function<void()> at_checkpoint = [&] {
    rival = std::async(std::launch::async, [&] {
      second.transact([&] { second.db().run("UPDATE projects SET priority = 2"); });
    });
    rival_got_in = rival.wait_for(200ms) == std::future_status::ready;
  };
  sqlite3_wal_hook(
      first.db().handle(),
      [](void* step, sqlite3*, const char*, int) {
        (*static_cast<std::function<void()>*>(step))();
        return SQLITE_OK;
      },
      &at_checkpoint);
  first.transact([&] { first.db().run("UPDATE projects SET priority = 1"); });
  rival.get();
  EXPECT_FALSE(rival_got_in);
  EXPECT_EQ(count("SELECT priority FROM projects"), 2);
}

TEST_F(Folder, AnUpgradeWaitsForTheOlderServerAndKeepsACopy) {
  const store::DataFolder old(root / "old");
  old.make_root();
  {
    sqlite::Database db(old.database());
    db.migrate(store::migrations().first(1));
    db.run("INSERT INTO projects (name, priority) VALUES ('survey', 0)");
    const OpenFile older_server(old.server_lock(), O_RDONLY | O_CREAT);
    older_server.lock();
    expect_failure(run_command(old.root(), {"status"}), "an older gpuserver is serving");
    EXPECT_EQ(db.integer("PRAGMA user_version"), 1);
  }
  EXPECT_THAT(run_command(old.root(), {"status"}).out, HasSubstr("survey"));
  sqlite::Database kept(old.database_before_upgrade());
  EXPECT_EQ(kept.integer("PRAGMA user_version"), 1);
  EXPECT_EQ(kept.integer("SELECT count(*) FROM projects WHERE name = 'survey'"), 1);
}

TEST_F(Folder, AnUpgradeKeepsInvitationsAndWhatWasPublishedAndClosesEmptyProjects) {
  const store::DataFolder old(root / "old");
  old.make_root();
  {
    sqlite::Database db(old.database());
    db.migrate(store::migrations().first(1));
    db.execute(
        "INSERT INTO projects (name, priority) VALUES ('published', 0), ('empty', 0);"
        "INSERT INTO unit_counts VALUES (1, 0, 1)");
    db.run("INSERT INTO invitations VALUES (?, 1)", sha256_hex("code"));
  }
  sqlite::Database db = old.open();
  EXPECT_EQ(db.integer("SELECT sum(id) FROM projects WHERE private_signals"), 2);
  EXPECT_TRUE(store::use_invitation(db, sha256_hex("code")));
  EXPECT_FALSE(store::use_invitation(db, sha256_hex("code")));
}

TEST_F(Folder, R22ABackupThatWasKilledIsReplacedButOtherFilesAreNot) {
  add_units(1);
  root.write("killed/unfinished.db", "half");
  root.write("killed/samples/00/00", "half");
  output({"backup", root / "killed"});
  EXPECT_EQ(run_command(root / "killed", {"check"}).exit_code, 0);
  EXPECT_FALSE(fs::exists(root / "killed/samples/00/00"));
  root.write("own/samples/precious", "mine");
  expect_failure(run({"backup", root / "own"}), "is not empty");
  EXPECT_TRUE(fs::exists(root / "own/samples/precious"));
}

TEST(Disk, AFileSystemThatMachinesShareIsToldFromALocalOne) {
  EXPECT_EQ(store::file_system_type("/proc/not/there/yet"), PROC_SUPER_MAGIC);
  EXPECT_EQ(store::network_file_system_name(NFS_SUPER_MAGIC), "NFS");
  EXPECT_EQ(store::network_file_system_name(EXT4_SUPER_MAGIC), "");
}

// With a small disk that only this test and its programs see.
class FullDisk : public CommandFixture {
 protected:
  void SetUp() override {
    fs::create_directory(disk);
    mounted_ = unshare(CLONE_NEWNS) == 0 &&
               mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
               mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=320m") == 0;
    if (!mounted_) GTEST_SKIP() << "no right to mount a file system";
  }
  void TearDown() override {
    if (mounted_) umount2(disk.c_str(), MNT_DETACH);
    CommandFixture::TearDown();
  }

  // As another program that goes on writing would.
  void fill_up_to(uintmax_t bytes_left = 0) {
    const uintmax_t bytes = fs::space(disk).available - bytes_left;
    const OwnedDescriptor file(::creat((disk / std::to_string(++fillers_)).c_str(), 0600));
    if (bytes > 0) posix_fallocate(file.get(), 0, static_cast<off_t>(bytes));
    ASSERT_EQ(fs::space(disk).available, bytes_left);
  }

  const fs::path disk = root / "disk";

 private:
  bool mounted_ = false;
  int fillers_ = 0;
};

TEST_F(FullDisk, R22StatusBackupAndFreeWork) {
  std::string samples(1 << 18, '\0');
  for (char& byte : samples) byte = static_cast<char>(static_cast<int>(random() % 63) - 31);
  const ProcessResult added =
      run_command(disk / "data", {"add", root.write("noise.cs8", samples), "--sample-rate", "8k"});
  ASSERT_EQ(added.exit_code, 0) << added.err;
  for (const Words& words : std::vector<Words>{{"status"},
                                               {"backup", root / "copy"},
                                               {"recording", "cancel", "1"},
                                               {"recording", "free", "1"},
                                               {"check"}}) {
    fill_up_to();
    const ProcessResult result = run_command(disk / "data", words);
    EXPECT_EQ(result.exit_code, 0) << words[0] << ": " << result.out << result.err;
  }
  EXPECT_EQ(run_command(root / "copy", {"check"}).exit_code, 0);
  for (const auto& entry : fs::recursive_directory_iterator(disk / "data/samples")) {
    EXPECT_FALSE(entry.is_regular_file());
  }
}

TEST_F(FullDisk, AnAddThatRunsOutOfRoomKeepsItsUnitsAndResumes) {
  // Strong bursts in every sub-band make each unit keep its uncleaned samples too.
  std::string samples(1 << 22, '\0');
  for (size_t i = 0; i < samples.size(); ++i) {
    const int most = i % 100'000 < 400 ? 120 : 4;
    samples[i] = static_cast<char>(static_cast<int>(random() % (2 * most + 1)) - most);
  }
  const Words add{
      "add",   root.write("bursts.cs8", samples), "--sample-rate", "8k", "--longest-fft", "1",
      "--json"};
  const auto whole = nlohmann::json::parse(run_command(root / "roomy", add).out)["recordings"][0];
  ASSERT_EQ(run_command(disk / "data", {"settings", "--max-drift", "10"}).exit_code, 0);
  fill_up_to((256 << 20) + (whole["size_bytes"].get<uintmax_t>() * 7 / 5 + 4095) / 4096 * 4096);
  const ProcessResult stopped = run_command(disk / "data", add);
  EXPECT_EQ(stopped.exit_code, 1);
  EXPECT_THAT(stopped.err, testing::HasSubstr("make room, then repeat the command"));
  const int kept = nlohmann::json::parse(stopped.out)["added"];
  EXPECT_GT(kept, 0);

  fs::remove(disk / "1");
  const auto resumed = nlohmann::json::parse(run_command(disk / "data", add).out);
  EXPECT_EQ(resumed["duplicates"], kept);
  EXPECT_EQ(resumed["added"], whole["added"].get<int>() - kept);
  EXPECT_EQ(run_command(disk / "data", {"check"}).exit_code, 0);
}

TEST_F(FullDisk, R22AFailedBackupLeavesNothing) {
  add_units(3000);
  fill_up_to(512 << 10);
  expect_failure(run({"backup", disk / "copy"}), "full");
  EXPECT_FALSE(fs::exists(disk / "copy"));
  EXPECT_EQ(fs::space(disk).available, 512 << 10);
}

}  // namespace
}  // namespace chirpgrid::server
