// What a restored server learns from the old data folder, and from those restored before it.

#include <unistd.h>

#include "server/accounts/accounts.h"
#include "tests/operator/restore_fixture.h"

namespace chirpgrid::server {
namespace {

class CatchUp : public Restore {
 protected:
  // Restores a new copy of the backup, and says whether that locked down.
  bool locks_down(const std::string& name, const std::string& backup = "copy") {
    copy = store::DataFolder(root / name);
    std::filesystem::copy(root / backup, copy.root(), std::filesystem::copy_options::recursive);
    output_of_copy({"invite"});  // Any change finishes the restore.
    return count_in_copy("backup_moment WHERE state = 2") == 1;
  }

  std::string answer_of_copy(const TestHost& host) {
    return answer_to(LiveServer(copy.root(), {"--limit-loopback"}), host);
  }
};

TEST_F(CatchUp, ChangesBeforeTheBackupAreNoObstacle) {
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
  EXPECT_FALSE(locks_down("restored"));
  EXPECT_EQ(count_in_copy("teams WHERE (id, name) IN (VALUES (1, 'Vega'), (2, 'Deneb'))"), 2);
  EXPECT_EQ(answer_of_copy(rekeyed), "work");
  EXPECT_THAT(answer_of_copy(banned), HasSubstr("banned"));
  EXPECT_THAT(answer_of_copy(banned_host), HasSubstr("banned"));
}

TEST_F(CatchUp, ABanOnAServerThatLockedDownOutlastsTheNextRestore) {
  const TestHost ada = join("Ada");
  const TestHost bob = join("Bob");
  back_up();
  {
    const LiveServer still_running(folder.root());
    EXPECT_TRUE(locks_down("first"));
  }
  output_of_copy({"admit", "--all"});
  output_of_copy({"ban", "--account", id_of(ada.account)});
  EXPECT_FALSE(locks_down("second"));
  EXPECT_THAT(answer_of_copy(ada), HasSubstr("banned"));
  EXPECT_EQ(answer_of_copy(bob), "work");
}

TEST_F(CatchUp, ARehearsalDoesNotSpoilTheRestore) {
  const TestHost ada = join("Ada");
  const TestHost bob = join("Bob");
  back_up();
  EXPECT_FALSE(locks_down("rehearsal"));
  output({"ban", "--account", id_of(ada.account)});
  EXPECT_FALSE(locks_down("real"));
  EXPECT_THAT(answer_of_copy(ada), HasSubstr("banned"));
  EXPECT_EQ(answer_of_copy(bob), "work");
}

TEST_F(CatchUp, ALostSuccessorLocksDownButTheOtherFoldersStillTell) {
  const TestHost ada = join("Ada");
  const TestHost bob = join("Bob");
  back_up();
  EXPECT_FALSE(locks_down("lost"));
  std::filesystem::remove_all(copy.root());
  output({"ban", "--account", id_of(ada.account)});
  EXPECT_TRUE(locks_down("second"));
  EXPECT_THAT(answer_of_copy(ada), HasSubstr("banned"));
  EXPECT_EQ(answer_of_copy(bob), kAwaitsAdmission);

  std::filesystem::remove_all(folder.root() / "restored-to");
  EXPECT_FALSE(locks_down("third"));
}

TEST_F(CatchUp, SuccessorsOfSuccessorsTellAllThatTheyClosed) {
  const TestHost rekeyed = join("rekeyed");
  const TestHost deleted = join("deleted");
  const TestHost honest = join("honest");
  const TestHost stolen = join_account_of(honest);
  const std::string invitation = json({"invite"})["code"];
  const std::string site_token = output({"site-token"});
  output({"project", "public", "seti-like"});
  back_up();
  EXPECT_FALSE(locks_down("child"));
  output_of_copy({"backup", root / "backup of child"});
  EXPECT_FALSE(locks_down("grandchild", "backup of child"));
  const TestHost banned = [&] {
    const LiveServer server(copy.root());
    return TestHost(registered(Connection(server.address), register_request("banned")), "Model A");
  }();
  const TestHost same_id = join("same id");
  ASSERT_EQ(same_id.account, banned.account);
  output_of_copy({"ban", "--account", id_of(banned.account)});
  output_of_copy({"reset-key", id_of(rekeyed.account)});
  output_of_copy({"delete-account", id_of(deleted.account), "--yes"});
  output_of_copy({"revoke", id_of(stolen.id)});
  output_of_copy({"invite", "cancel", invitation});
  output_of_copy({"project", "private", "seti-like"});
  output_of_copy({"block", "--driver", "1.0"});
  output_of_copy({"site-token", "--replace"});

  EXPECT_FALSE(locks_down("restored"));
  const LiveServer restored(copy.root(), {"--limit-loopback"});
  for (const TestHost& host : {honest, same_id}) EXPECT_EQ(answer_to(restored, host), "work");
  EXPECT_THAT(answer_to(restored, banned), HasSubstr("banned"));
  EXPECT_EQ(answer_to(restored, rekeyed), kAwaitsAdmission);
  EXPECT_THAT(answer_to(restored, deleted), HasSubstr("does not know"));
  EXPECT_THAT(answer_to(restored, stolen), HasSubstr("revoked"));
  EXPECT_EQ(sign_up(restored, invitation), grpc::PERMISSION_DENIED);
  EXPECT_NE(output_of_copy({"site-token"}), site_token);
  EXPECT_EQ(count_in_copy("projects WHERE NOT private_signals"), 0);
  EXPECT_EQ(count_in_copy("blocks"), 1);
  EXPECT_THAT(store::all_faults(copy), IsEmpty());
}

TEST_F(CatchUp, ABackupOfAnAbandonedRestoreHearsOfTheOneThatReplacedIt) {
  const TestHost ada = join("Ada");
  back_up();
  EXPECT_FALSE(locks_down("abandoned"));
  output_of_copy({"backup", root / "backup of abandoned"});
  EXPECT_FALSE(locks_down("replacement"));
  output_of_copy({"ban", "--account", id_of(ada.account)});
  EXPECT_FALSE(locks_down("restored", "backup of abandoned"));
  EXPECT_THAT(answer_of_copy(ada), HasSubstr("banned"));
}

TEST_F(CatchUp, ALaterUnblockAndPauseStay) {
  const TestHost host = join("early");
  output({"block", "--driver", "1.0"});
  back_up();
  output({"unblock", "--driver", "1.0"});
  output({"project", "pause", "seti-like"});
  EXPECT_FALSE(locks_down("restored"));
  EXPECT_EQ(count_in_copy("blocks"), 0);
  EXPECT_EQ(count_in_copy("projects WHERE paused AND name = 'seti-like'"), 1);
  EXPECT_NE(answer_of_copy(host), "work");
}

TEST_F(CatchUp, AChangeOfOwnerDoesNotHideTheOldFolder) {
  back_up();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.root())) {
    ASSERT_EQ(::chown(entry.path().c_str(), ::getuid(), ::getgid()), 0);
  }
  EXPECT_FALSE(locks_down("restored"));
}

TEST_F(CatchUp, AFolderThatMayHaveMissedARevocationIsNotBelieved) {
  join("early");
  back_up();
  db().execute("ALTER TABLE blocks RENAME TO unreadable");
  EXPECT_TRUE(locks_down("a"));
  db().execute("ALTER TABLE unreadable RENAME TO blocks");
  EXPECT_FALSE(locks_down("b"));
  {
    const LiveServer successor(copy.root());
    EXPECT_TRUE(locks_down("c"));
  }
  lose_old_folder();
  std::filesystem::copy(root / "elsewhere/data", folder.root(),
                        std::filesystem::copy_options::recursive);
  EXPECT_TRUE(locks_down("d")) << "a copy may be stale";
  EXPECT_EQ(count_in_copy("hosts WHERE held"), 1);
  EXPECT_EQ(count_in_copy("invitations WHERE uses_left = 1"), 1);
}

}  // namespace
}  // namespace chirpgrid::server
