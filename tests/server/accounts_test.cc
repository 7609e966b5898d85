#include "server/accounts/accounts.h"

#include <numbers>

#include "common/files.h"
#include "server/base/request_limits.h"
#include "server/credit/credit.h"
#include "server/leaderboard/leaderboards.h"
#include "server/management/management.h"
#include "tests/server/expectations.h"

namespace chirpgrid::server {
namespace {

class Accounts : public BedTest {
 protected:
  Accounts() { stop_replicas(); }

  v1::ManageAccountResponse manage(const TestHost& owner, const v1::ManageAccountRequest& request) {
    v1::ManageAccountResponse response;
    step([&](const Context& context) {
      response = manage_account(context, authenticate_account(db(), owner.key), request);
    });
    return response;
  }

  std::string database_bytes() {
    db().execute("PRAGMA wal_checkpoint(TRUNCATE)");
    return read_file(folder.database(), size_t{1} << 30);
  }

  // As "ada 2, bob 1", with each one's units.
  std::string board(v1::GetLeaderboardRequest::Board by) {
    v1::GetLeaderboardRequest request;
    request.set_board(by);
    const v1::GetLeaderboardResponse response = Leaderboards(folder).read(request, now);
    std::string text;
    for (const v1::LeaderboardRow& row : response.rows()) {
      text += (text.empty() ? "" : ", ") + row.name() + " " + std::to_string(row.units());
    }
    return text;
  }
};

TEST_F(Accounts, ARepeatedRegistrationGivesTheSameSecretsThoughOnlyHashesAreStored) {
  const v1::RegisterRequest request = register_request("ada");
  const TestHost first = join(request);
  const TestHost again = join(request);
  EXPECT_EQ(first.token, again.token);
  EXPECT_EQ(first.key, again.key);
  EXPECT_EQ(count("SELECT count(*) FROM hosts"), 1);
  const std::string bytes = database_bytes();
  ASSERT_NE(bytes.find("rig of ada"), std::string::npos);
  for (const std::string& secret : {first.token, first.key, request.request_secret()}) {
    EXPECT_EQ(bytes.find(secret), std::string::npos);
  }
}

TEST_F(Accounts, RigsJoinWithTheKeyAndEachTokenIsRevokedAlone) {
  add_units(1);
  TestHost first = join("ada");
  TestHost second = join_account_of(first);
  const TestHost stranger = join("eve");
  EXPECT_EQ(second.account, first.account);
  lease_one(second);
  v1::RegisterRequest cloning = register_request("");
  cloning.set_cloned_host_token(second.token);
  TestHost clone = join(cloning);

  v1::ManageAccountRequest request;
  request.set_revoke_host_id(number(second.id));
  EXPECT_THAT([&] { manage(stranger, request); }, is_refused(Refusal::Kind::kNotFound));
  EXPECT_EQ(manage(first, request).hosts_size(), 3);
  EXPECT_THAT([&] { sync(second); }, is_refused(Refusal::Kind::kUnauthenticated, "revoked"));
  EXPECT_THAT([&] { sync(clone); }, is_refused(Refusal::Kind::kUnauthenticated, "revoked"));
  EXPECT_EQ(sync(first).leases_size(), 1);

  first.key = first.token;
  EXPECT_THAT([&] { join_account_of(first); }, is_refused(Refusal::Kind::kUnauthenticated));
}

TEST_F(Accounts, AnInvitationOpensAsManyAccountsAsItSays) {
  policy.invite_only = true;
  EXPECT_THAT([&] { join("uninvited"); }, is_refused(Refusal::Kind::kForbidden, "invitation"));
  v1::RegisterRequest request = register_request("ada");
  step([&](const Context& context) { request.set_invitation(create_invitation(context, 1).code); });
  const TestHost invited = join(request);
  EXPECT_EQ(join(request).id, invited.id);
  EXPECT_EQ(join_account_of(invited).account, invited.account);
  request.set_request_secret(std::string(32, 'x'));
  EXPECT_THAT([&] { join(request); }, is_refused(Refusal::Kind::kForbidden, "used up"));
}

TEST_F(Accounts, NamesStayTextAndHaveLimits) {
  add_units(1);
  TestHost host = join("Zoë'); DROP TABLE ledger;--");
  complete_one(host);
  EXPECT_EQ(board(v1::GetLeaderboardRequest::USER), "Zoë'); DROP TABLE ledger;-- 1");
  EXPECT_THAT([&] { join(std::string(65, 'a')); }, is_refused(Refusal::Kind::kInvalid, "64"));
  EXPECT_THAT([&] { join("a\x1b[2J"); }, is_refused(Refusal::Kind::kInvalid, "control"));
  EXPECT_EQ(count("SELECT count(*) FROM accounts"), 1);
  EXPECT_EQ(cleaned("aéé", 4), "aé");
  EXPECT_EQ(cleaned("a\nb", 64), "a\\x0ab");
}

TEST_F(Accounts, StatisticsAreSharedOnlyByConsentAndAWithdrawalIsRemembered) {
  const std::string withdrawn = "SELECT sum(id) FROM accounts WHERE stats_withdrawn_at IS NOT NULL";
  const TestHost shy = join("shy");
  v1::RegisterRequest joining = register_request("ada");
  joining.set_share_stats(true);
  const TestHost ada = join(joining);
  EXPECT_FALSE(manage(shy, {}).account().share_stats());
  EXPECT_TRUE(manage(ada, {}).account().share_stats());
  v1::ManageAccountRequest request;
  for (const bool share : {false, true}) {
    request.set_share_stats(share);
    EXPECT_EQ(manage(ada, request).account().share_stats(), share);
    EXPECT_EQ(count(withdrawn), share ? 0 : number(ada.account));
  }
  request.set_delete_account(true);
  manage(shy, request);
  manage(ada, request);
  EXPECT_EQ(count(withdrawn), number(ada.account));
  EXPECT_EQ(count("SELECT sum(shares_stats) FROM accounts"), 0);
}

TEST_F(Accounts, DeletingKeepsTheScienceAndDropsThePerson) {
  add_units(2);
  TestHost host = join("Ada Lovelace");
  complete_one(host);
  lease_one(host);
  v1::ManageAccountRequest request;
  request.set_delete_account(true);
  manage(host, request);
  EXPECT_EQ(units().done(), 1);
  EXPECT_EQ(units().queued(), 1);
  EXPECT_THAT(board(v1::GetLeaderboardRequest::USER), IsEmpty());
  EXPECT_THAT(board(v1::GetLeaderboardRequest::HOST), IsEmpty());
  EXPECT_THAT([&] { sync(host); }, is_refused(Refusal::Kind::kUnauthenticated));
  EXPECT_THAT([&] { manage(host, {}); }, is_refused(Refusal::Kind::kUnauthenticated));
  const std::string bytes = database_bytes();
  EXPECT_EQ(bytes.find("Lovelace"), std::string::npos);
  EXPECT_EQ(bytes.find("GPU-0"), std::string::npos);
}

TEST_F(Accounts, ABanShutsOutEveryHostAndFreesItsUnits) {
  add_units(1);
  TestHost first = join("eve");
  TestHost second = join_account_of(first);
  lease_one(second);
  step([&](const Context& context) { ban_account(context, first.account, true); });
  EXPECT_EQ(units().queued(), 1);
  EXPECT_THAT([&] { sync(second); }, is_refused(Refusal::Kind::kForbidden, "banned"));
  EXPECT_THAT([&] { join_account_of(first); }, is_refused(Refusal::Kind::kForbidden));
  step([&](const Context& context) {
    ban_account(context, first.account, false);
    ban_host(context, second.id, true);
  });
  EXPECT_THAT([&] { sync(second); }, is_refused(Refusal::Kind::kForbidden, "host"));
  EXPECT_EQ(sync(first).leases_size(), 1);
}

TEST(Credit, RecentAverageFollowsBoincsFormula) {
  const Time start{1000h};
  store::Total total = with_grant({}, 70'000'000, start);
  EXPECT_DOUBLE_EQ(total.recent_credit, 70 * std::numbers::ln2 / 7);
  EXPECT_DOUBLE_EQ(recent_credit_at(total, start + 7 * 24h), total.recent_credit / 2);
  EXPECT_DOUBLE_EQ(with_grant(total, 14'000'000, start + 7 * 24h).recent_credit,
                   total.recent_credit / 2 + 0.5 * 14 / 7);
  EXPECT_DOUBLE_EQ(with_reversal(with_grant(total, 5, start), 5, start, start).recent_credit,
                   total.recent_credit);
  for (int hour = 1; hour <= 24 * 100; ++hour) {
    total = with_grant(total, 1'000'000, start + hour * 1h);
  }
  EXPECT_NEAR(total.recent_credit, 24, 0.01);
  EXPECT_EQ(credit_for(4.32e11), 1'000'000);
}

}  // namespace
}  // namespace chirpgrid::server
