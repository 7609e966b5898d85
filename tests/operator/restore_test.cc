// A server that goes back to a backup, and the hosts that knew it later.

#include "server/accounts/accounts.h"
#include "server/store/site/site_profiles.h"
#include "tests/operator/restore_fixture.h"

namespace chirpgrid::server {
namespace {

namespace fs = std::filesystem;

TEST_F(Restore, R19TheServerSaysWhereItIsAndWhatToRedo) {
  back_up();
  copy.open().execute("UPDATE backup_moment SET made_at = 86400 * 365");
  EXPECT_THAT(LiveServer(folder.root()).process.err(), Not(HasSubstr("restored")));
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(
        LiveServer(copy.root()).process.err(),
        testing::AllOf(HasSubstr("complete up to 1971-01-01T00:00:00Z"),
                       HasSubstr("were carried over"), HasSubstr("recall, add and remove")));
  }
  copy.open().execute("UPDATE backup_moment SET first_served_at = first_served_at - 8 * 86400");
  EXPECT_THAT(LiveServer(copy.root()).process.err(), Not(HasSubstr("restored")));
}

TEST_F(Restore, R19HostsAndAccountsThatCameLaterRejoinWithTheirResults) {
  const TestHost early = join("early");
  back_up();
  std::vector<TestHost> hosts{early};
  std::vector<v1::ReportRequest> reports;
  v1::RegisterResponse late;
  {
    const LiveServer server(folder.root());
    const Connection connection(server.address);
    v1::RegisterRequest request = register_request("Zoë");
    request.set_team_name("Lyra");
    late = registered(connection, request);
    hosts.emplace_back(registered(connection, with_key(early.key)), "Model A");
    hosts.emplace_back(late, "Model A");
    hosts.emplace_back(registered(connection, with_key(late.rig_key())), "Model A");
    for (TestHost& host : hosts) reports.push_back(unsent_report(connection, host));
  }

  lose_old_folder();
  const LiveServer restored(copy.root(), {"--limit-loopback"});
  for (size_t i = hosts.size(); i-- > 0;) {
    EXPECT_EQ(send(Connection(restored.address), hosts[i].token, reports[i]), grpc::OK) << i;
  }
  const Connection connection(restored.address);
  connection.wait_until_all_is_checked();
  EXPECT_EQ(connection.status().accounts(), 2);
  EXPECT_EQ(connection.status().hosts(), 4);
  EXPECT_EQ(connection.status().projects(0).units().done(), 4);
  v1::ManageAccountResponse account;
  ASSERT_TRUE(connection.call(late.account_key(), {}, account).ok());
  EXPECT_EQ(account.account().name(), "Zoë");
  EXPECT_EQ(account.account().team_name(), "Lyra");
  EXPECT_EQ(account.hosts_size(), 2);
  EXPECT_GT(account.account().credit(), 0);
  EXPECT_EQ(registered(connection, with_key(late.rig_key())).account().name(), "Zoë");
  EXPECT_THAT(store::all_faults(copy), IsEmpty());
}

TEST_F(Restore, R19NobodyGetsInByAForgeryOrPastABanOrADeletion) {
  const TestHost banned = join("banned");
  const TestHost deleted = join("deleted");
  const TestHost other = join("other");
  back_up();
  const TestHost of_banned = join_account_of(banned);
  const TestHost of_deleted = join_account_of(deleted);
  TestHost late = join("late");
  v1::ReportRequest report = unsent_report(Connection(LiveServer(folder.root()).address), late);
  lose_old_folder();

  EXPECT_EQ(run_command(copy.root(), {"ban", "--account", "1"}).exit_code, 0);
  EXPECT_EQ(run_command(copy.root(), {"delete-account", "2", "--yes"}).exit_code, 0);
  const LiveServer restored(copy.root());
  const Connection connection(restored.address);
  EXPECT_EQ(send(connection, of_banned.token, report), grpc::PERMISSION_DENIED);
  EXPECT_EQ(send(connection, of_deleted.token, report), grpc::UNAUTHENTICATED);
  EXPECT_EQ(send(connection, deleted.token, report), grpc::UNAUTHENTICATED);
  EXPECT_EQ(send(connection, "x" + late.token, report), grpc::UNAUTHENTICATED);
  EXPECT_EQ(send(connection, other.token, report), grpc::NOT_FOUND);
  report.set_lease_id(report.lease_id() + 1);
  EXPECT_EQ(send(connection, late.token, report), grpc::NOT_FOUND);
  report.set_lease_id(report.lease_id() - 1);
  EXPECT_EQ(send(connection, late.token, report), grpc::OK);
  EXPECT_EQ(run_command(copy.root(), {"revoke", "4"}).exit_code, 0);
  EXPECT_EQ(send(connection, late.token, report), grpc::UNAUTHENTICATED);
}

TEST_F(Restore, R19TheOldFolderTellsAllThatWasRevoked) {
  v1::RegisterRequest sharing = register_request("shy");
  sharing.set_share_stats(true);
  const TestHost shy = join(sharing);
  const TestHost banned = join("banned");
  const TestHost deleted = join("deleted");
  const TestHost stolen = join_account_of(shy);
  const std::string invitation = json({"invite"})["code"];
  output({"project", "public", "seti-like"});
  back_up();
  const TestHost late = join("late");
  const TestHost late_and_banned = join("late and banned");
  const TestHost late_and_deleted = join("late and deleted");
  const TestHost late_and_revoked = join_account_of(late);
  for (const TestHost& host : {banned, late_and_banned}) {
    output({"ban", "--account", id_of(host.account)});
  }
  for (const TestHost& host : {deleted, late_and_deleted}) {
    output({"delete-account", id_of(host.account), "--yes"});
  }
  for (const TestHost& host : {stolen, late_and_revoked}) output({"revoke", id_of(host.id)});
  const std::string new_key = json({"reset-key", id_of(shy.account)})["account_key"];
  db().execute("UPDATE accounts SET shares_stats = 0");
  output({"project", "private", "seti-like"});
  output({"block", "--driver", "1.0"});
  const std::string site_token = output({"site-token", "--replace"});

  fs::rename(folder.root(), root / "data.old");
  fs::rename(copy.root(), folder.root());
  copy = folder;
  const LiveServer restored(copy.root(), {"--limit-loopback"});
  for (const TestHost& host : {shy, late}) EXPECT_EQ(answer_to(restored, host), kAwaitsAdmission);
  EXPECT_EQ(output({"admit", "--all", "--yes"}), "Hosts admitted: 2.\n");
  for (const TestHost& host : {shy, late}) EXPECT_EQ(answer_to(restored, host), "work");
  for (const TestHost& host : {banned, late_and_banned}) {
    EXPECT_THAT(answer_to(restored, host), HasSubstr("banned"));
  }
  for (const TestHost& host : {deleted, late_and_deleted}) {
    EXPECT_THAT(answer_to(restored, host), HasSubstr("does not know"));
  }
  for (const TestHost& host : {stolen, late_and_revoked}) {
    EXPECT_THAT(answer_to(restored, host), HasSubstr("revoked"));
  }
  EXPECT_EQ(manage(restored, shy.key), grpc::UNAUTHENTICATED);
  EXPECT_EQ(manage(restored, new_key), grpc::OK);
  EXPECT_EQ(sign_up(restored, invitation), grpc::PERMISSION_DENIED);
  EXPECT_NE(output({"site-token"}), site_token);
  EXPECT_EQ(json({"blocks"}).size(), 1);
  EXPECT_EQ(json({"status"})["held_hosts"], 0);
  EXPECT_EQ(count_in_copy("projects WHERE NOT private_signals"), 0);
  EXPECT_EQ(count_in_copy("accounts WHERE shares_stats OR name LIKE '%deleted'"), 0);
  EXPECT_THAT(store::all_faults(copy), IsEmpty());
}

TEST_F(Restore, R19WithoutTheOldFolderAllIsClosedAndHostsWaitToBeAdmitted) {
  v1::RegisterRequest sharing = register_request("early");
  sharing.set_share_stats(true);
  TestHost early = join(sharing);
  const v1::Lease lease = sync(early).leases().at(0);
  const std::string invitation = json({"invite"})["code"];
  const std::string site_token = output({"site-token"});
  output({"project", "public", "seti-like"});
  back_up();
  const TestHost late = join("late");
  const TestHost last_back = join_account_of(early);
  lose_old_folder();

  const LiveServer restored(copy.root(), {"--limit-loopback"});
  const Connection connection(restored.address);
  const TestHost by_old_key(registered(connection, with_key(early.key)), "Model A");
  for (const TestHost& host : {early, late, by_old_key}) {
    EXPECT_THAT(answer_to(restored, host), HasSubstr("`gpuserver admit`"));
  }
  v1::GetSamplesRequest request;
  request.set_lease_id(lease.id());
  request.set_sha256(lease.samples_sha256());
  v1::GetSamplesResponse samples;
  EXPECT_EQ(connection.call(early.token, request, samples).error_message(), kAwaitsAdmission);
  v1::ManageAccountRequest takeover;
  takeover.set_new_account_key(std::string(64, 'a'));
  EXPECT_EQ(manage(restored, early.key, takeover), grpc::PERMISSION_DENIED);
  EXPECT_EQ(sign_up(restored, invitation), grpc::PERMISSION_DENIED);
  EXPECT_NE(output_of_copy({"site-token"}), site_token);
  EXPECT_EQ(count_in_copy("projects WHERE NOT private_signals"), 0);
  sqlite::Database restored_db = copy.open();
  EXPECT_FALSE(store::shows_hardware(restored_db, early.account, store::Audience::kPublic));
  EXPECT_THAT(restored.process.err(), testing::AllOf(HasSubstr("blocks and pauses are lost"),
                                                     HasSubstr("every project private"),
                                                     HasSubstr("`gpuserver admit --all`")));
  EXPECT_THAT(output_of_copy({"status"}),
              testing::ContainsRegex("restored: 3\\..*`gpuserver admit --all`"));
  EXPECT_THAT(output_of_copy({"hosts"}), HasSubstr(" held "));

  expect_failure(run_command(copy.root(), {"admit", "--all"}), "are lost unless you redo them");
  EXPECT_EQ(output_of_copy({"admit", "--account", "1", "--yes"}), "Hosts admitted: 2.\n");
  EXPECT_TRUE(store::shows_hardware(restored_db, early.account, store::Audience::kPublic));
  EXPECT_TRUE(connection.call(early.token, request, samples).ok());
  EXPECT_EQ(manage(restored, early.key, takeover), grpc::OK);
  EXPECT_EQ(answer_to(restored, by_old_key), "work");
  EXPECT_EQ(answer_to(restored, late), kAwaitsAdmission);
  output_of_copy({"admit", "--all", "--yes"});
  EXPECT_EQ(answer_to(restored, late), "work");
  // The operator has not seen this one yet.
  EXPECT_EQ(answer_to(restored, last_back), kAwaitsAdmission);
}

TEST_F(Restore, R19NobodyWaitsWhoCouldSignUpAnyway) {
  const TestHost early = join("early");
  back_up();
  const TestHost late = join("late");
  lose_old_folder();
  for (const Words& flags : {Words{}, Words{"--limit-loopback", "--open-sign-up"}}) {
    const LiveServer restored(copy.root(), flags);
    for (const TestHost& host : {early, late}) EXPECT_EQ(answer_to(restored, host), "work");
  }
}

}  // namespace
}  // namespace chirpgrid::server
