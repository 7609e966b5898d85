// What a restored server learns from the original folder, and that it relies on none of it.

#include <unistd.h>

#include <random>

#include "server/accounts/accounts.h"
#include "tests/operator/restore_fixture.h"

namespace chirpgrid::server {
namespace {

namespace fs = std::filesystem;

class CarryOver : public Restore {
 protected:
  // Restores a new copy of a folder, and says whether that found and believed the original.
  bool carries_over(const std::string& name, const std::string& source = "copy") {
    copy = store::DataFolder(root / name);
    fs::copy(root / source, copy.root(), fs::copy_options::recursive);
    output_of_copy({"invite"});  // Any change finishes the restore.
    return count_in_copy("backup_moment WHERE state = 1") == 1;
  }

  static std::string answer_of(const store::DataFolder& served, const TestHost& host) {
    return answer_to(LiveServer(served.root(), {"--limit-loopback"}), host);
  }

  void admit_all() { output_of_copy({"admit", "--all", "--yes"}); }
};

TEST_F(CarryOver, ChangesBeforeTheBackupAreNoObstacle) {
  const TestHost banned = join("banned");
  const TestHost rekeyed = join("rekeyed");
  const TestHost banned_host = join_account_of(rekeyed);
  output({"ban", "--account", id_of(banned.account)});
  output({"ban", "--host", id_of(banned_host.id)});
  output({"reset-key", id_of(rekeyed.account)});
  db().execute("INSERT INTO teams VALUES (1, 'Lyra', 0), (2, 'Vega', 0)");
  back_up();
  db().execute(
      "UPDATE teams SET name = 'Deneb' WHERE id = 2; UPDATE teams SET name = 'Vega' WHERE id = 1");
  EXPECT_TRUE(carries_over("restored"));
  EXPECT_EQ(count_in_copy("teams WHERE (id, name) IN (VALUES (1, 'Vega'), (2, 'Deneb'))"), 2);
  admit_all();
  EXPECT_EQ(answer_of(copy, rekeyed), "work");
  EXPECT_THAT(answer_of(copy, banned), HasSubstr("banned"));
  EXPECT_THAT(answer_of(copy, banned_host), HasSubstr("banned"));
}

TEST_F(CarryOver, ABanInAFolderThatTheOriginalNeverKnewGivesNoWork) {
  const TestHost ada = join("Ada");
  back_up();
  lose_old_folder();
  EXPECT_FALSE(carries_over("first"));
  admit_all();
  output_of_copy({"ban", "--account", id_of(ada.account)});
  fs::rename(root / "elsewhere/data", folder.root());
  EXPECT_TRUE(carries_over("second"));
  EXPECT_EQ(answer_of(copy, ada), kAwaitsAdmission);
  expect_failure(run_command(copy.root(), {"admit", "--all"}), "in another folder, are lost");
  EXPECT_EQ(answer_of(copy, ada), kAwaitsAdmission);
}

TEST_F(CarryOver, AFolderThatWasReplacedHoldsEverybodyIfItIsServedAgain) {
  const TestHost ada = join("Ada");
  back_up();
  EXPECT_TRUE(carries_over("restored"));
  EXPECT_EQ(answer_of(folder, ada), "work");  // Only admission replaces it.
  admit_all();
  output_of_copy({"ban", "--account", id_of(ada.account)});
  EXPECT_EQ(answer_of(folder, ada), kAwaitsAdmission);
  EXPECT_THAT(run({"admit", "--all"}).err,
              testing::AllOf(HasSubstr("was replaced by one"), Not(HasSubstr("went back"))));
}

TEST_F(CarryOver, AMoveToAnotherDiskClosesTheOldFolder) {
  const TestHost ada = join("Ada");
  EXPECT_EQ(answer_of(folder, ada), "work");
  fs::create_directory(root / "disk2");
  EXPECT_TRUE(carries_over("disk2/data", "data"));
  admit_all();
  EXPECT_EQ(answer_of(folder, ada), kAwaitsAdmission);
}

TEST_F(CarryOver, ARehearsedBackupHoldsAgainAndLearnsLaterBans) {
  const TestHost ada = join("Ada");
  const TestHost bob = join("Bob");
  const TestHost eve = join("Eve");
  const TestHost stolen = join_account_of(bob);
  back_up();
  {
    const LiveServer running(folder.root());
    admit_all();
  }
  output({"ban", "--account", id_of(ada.account)});
  output({"revoke", id_of(stolen.id)});
  fs::rename(folder.root(), root / "data.old");
  EXPECT_EQ(answer_of(copy, ada), kAwaitsAdmission);
  output_of_copy({"ban", "--account", id_of(eve.account)});
  EXPECT_THAT(run_command(copy.root(), {"admit", "--all", "--yes"}).err, HasSubstr("data.old"));
  const LiveServer restored(copy.root(), {"--limit-loopback"});
  EXPECT_THAT(answer_to(restored, ada), HasSubstr("banned"));
  EXPECT_THAT(answer_to(restored, eve), HasSubstr("banned"));
  EXPECT_THAT(answer_to(restored, stolen), HasSubstr("revoked"));
  EXPECT_EQ(answer_to(restored, bob), "work");
}

TEST_F(CarryOver, ASourceThatIsUnusedSinceItsUpgradeIsNoOriginal) {
  join("Ada");
  db().execute("UPDATE folder_identity SET uses = 0; UPDATE hosts SET seen_at = 86400");
  back_up();
  EXPECT_FALSE(carries_over("restored"));
  EXPECT_EQ(count_in_copy("backup_moment WHERE made_at = 86400 AND origin = ''"), 1);
}

TEST_F(CarryOver, ABannedAccountDoesNotKeepAnEarlierMoment) {
  output({"ban", "--account", id_of(join("Ada").account)});
  back_up();
  copy.open().execute("UPDATE backup_moment SET made_at = 86400");
  EXPECT_TRUE(carries_over("restored"));
  output_of_copy({"backup", root / "second backup"});
  EXPECT_TRUE(carries_over("second", "second backup"));
  EXPECT_EQ(count_in_copy("backup_moment WHERE made_at > 86400"), 1);
}

TEST_F(CarryOver, CommandsThatOnlyLookSayThatABackupIsNotLive) {
  back_up();
  for (const Words& words : {Words{"status"}, Words{"hosts"}, Words{"invite", "list"}}) {
    EXPECT_THAT(run_command(copy.root(), words).err, HasSubstr("is a backup or a copy"));
    EXPECT_THAT(run(words).err, IsEmpty());
  }
}

TEST_F(CarryOver, ARehearsalDisturbsNeitherTheRunningServerNorALaterRestore) {
  const TestHost ada = join("Ada");
  const TestHost bob = join("Bob");
  back_up();
  {
    const LiveServer running(folder.root());
    EXPECT_TRUE(carries_over("rehearsal"));
  }
  fs::remove_all(copy.root());
  EXPECT_EQ(answer_of(folder, bob), "work");
  output({"ban", "--account", id_of(ada.account)});
  EXPECT_TRUE(carries_over("real"));
  EXPECT_TRUE(carries_over("again"));
  EXPECT_THAT(answer_of(copy, ada), HasSubstr("banned"));
}

TEST_F(CarryOver, APlainCopyIsARestoreButARenamedFolderOrANewOwnerIsNot) {
  const TestHost ada = join("Ada");
  const TestHost bob = join("Bob");
  fs::copy(folder.root(), root / "copy", fs::copy_options::recursive);
  output({"ban", "--account", id_of(ada.account)});

  const store::DataFolder renamed(root / "renamed");
  fs::rename(folder.root(), renamed.root());
  ASSERT_EQ(::chown(renamed.database().c_str(), ::getuid(), ::getgid()), 0);
  EXPECT_EQ(answer_of(renamed, bob), "work");
  EXPECT_EQ(answer_of(copy, bob), kAwaitsAdmission);
  EXPECT_THAT(answer_of(copy, ada), HasSubstr("banned"));
}

TEST_F(CarryOver, ACopyThatIsWrittenOverItsOriginalIsARestore) {
  const TestHost ada = join("Ada");
  back_up();
  admit_all();
  fs::copy(copy.root(), root / "saved", fs::copy_options::recursive);
  EXPECT_EQ(answer_of(copy, ada), "work");
  output_of_copy({"ban", "--account", id_of(ada.account)});
  fs::copy(root / "saved", copy.root(),
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  EXPECT_EQ(answer_of(copy, ada), kAwaitsAdmission);
  admit_all();
  EXPECT_EQ(answer_of(copy, ada), "work");
}

TEST_F(CarryOver, NoSequenceOfBackupsAndCopiesLetsAnybodyInUnasked) {
  const TestHost ada = join("Ada");
  std::vector<store::DataFolder> folders{folder};
  std::mt19937 draw(19);
  for (int step = 0; step < 8; ++step) {
    const store::DataFolder source = folders[draw() % folders.size()];
    copy = store::DataFolder(root / std::to_string(step));
    if (draw() % 2 == 0) {
      ASSERT_EQ(run_command(source.root(), {"backup", copy.root()}).exit_code, 0);
    } else {
      fs::copy(source.root(), copy.root(), fs::copy_options::recursive);
    }
    folders.push_back(copy);
    if (step % 3 == 0) continue;  // This one stays unused, and is copied as it is.
    ASSERT_EQ(answer_of(copy, ada), kAwaitsAdmission) << step;
    admit_all();
    ASSERT_EQ(answer_of(copy, ada), "work") << step;
  }
}

TEST_F(CarryOver, ABackupOfARestoreThatAwaitsAdmissionKeepsTheEarlierMoment) {
  join("Ada");
  back_up();
  copy.open().execute("UPDATE backup_moment SET made_at = 86400");
  EXPECT_TRUE(carries_over("restored"));
  output_of_copy({"backup", root / "second backup"});
  EXPECT_TRUE(carries_over("second", "second backup"));
  EXPECT_EQ(count_in_copy("backup_moment WHERE made_at = 86400"), 1);
}

TEST_F(CarryOver, ALaterUnblockAndPauseStay) {
  const TestHost host = join("early");
  output({"block", "--driver", "1.0"});
  back_up();
  output({"unblock", "--driver", "1.0"});
  output({"project", "pause", "seti-like"});
  EXPECT_TRUE(carries_over("restored"));
  EXPECT_EQ(count_in_copy("blocks"), 0);
  admit_all();
  EXPECT_EQ(answer_of(copy, host), "the project is paused");
}

TEST_F(CarryOver, AnOriginalThatIsDamagedStaleOrRestoredIsNotBelieved) {
  join("early");
  back_up();
  db().execute("ALTER TABLE blocks RENAME TO unreadable");
  EXPECT_FALSE(carries_over("a"));
  db().execute("ALTER TABLE unreadable RENAME TO blocks");
  lose_old_folder();
  fs::copy(root / "elsewhere/data", root / "stale", fs::copy_options::recursive);
  EXPECT_FALSE(carries_over("b"));
  fs::rename(root / "elsewhere/data", folder.root());
  EXPECT_TRUE(carries_over("c"));
  admit_all();
  output({"invite"});
  EXPECT_FALSE(carries_over("d"));
  EXPECT_EQ(count_in_copy("hosts WHERE held"), 1);
  EXPECT_EQ(count_in_copy("invitations WHERE uses_left = 1"), 1);
}

}  // namespace
}  // namespace chirpgrid::server
