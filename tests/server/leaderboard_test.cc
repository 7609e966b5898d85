#include <fmt/core.h>
#include <google/protobuf/text_format.h>

#include "server/leaderboard/name_index.h"
#include "server/management/management.h"
#include "server/scheduler/intake.h"
#include "server/validation/settlement.h"
#include "tests/server/expectations.h"
#include "tests/server/plain_board.h"

namespace chirpgrid::server {
namespace {

using Query = v1::GetLeaderboardRequest;
using testing::ElementsAre;

template <class Message>
Message from_text(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

class Leaderboard : public BedTest {
 protected:
  Leaderboard() {
    stop_replicas();
    add_units(100);
  }

  TestHost earner(const std::string& name, int results, const std::string& model = "Model A") {
    TestHost host = join(name, model);
    for (int i = 0; i < results; ++i) complete_one(host);
    return host;
  }

  v1::GetLeaderboardResponse page(const std::string& query) {
    return boards_.read(from_text<Query>(query), now);
  }

  // As "1 ada, 2 bob".
  std::string ranks(const std::string& query = "") {
    const v1::GetLeaderboardResponse response = page(query);
    std::string text;
    for (const v1::LeaderboardRow& row : response.rows()) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", row.rank(), row.name());
    }
    return text;
  }

  v1::GetHistoryResponse history(const std::string& query) {
    return boards_.history(from_text<v1::GetHistoryRequest>(query), now);
  }

  std::vector<uint64_t> units_by_step(const std::string& query) {
    const v1::GetHistoryResponse response = history(query);
    std::vector<uint64_t> counts;
    for (const auto& point : response.points()) counts.push_back(point.units());
    return counts;
  }

  void recall(int64_t result) {
    step([&](const Context& context) { recall_result(context, ResultId{result}); });
  }

  Leaderboards boards_{folder};
};

TEST_F(Leaderboard, RanksUsersTeamsHostsAndModelsFromTheirFirstCredit) {
  v1::RegisterRequest request = register_request("ada");
  request.set_team_name("Dish");
  TestHost ada = join(request, "Big");
  TestHost bob = join("bob", "Small");
  join("idle");
  EXPECT_EQ(ranks(), "");
  for (int i = 0; i < 3; ++i) complete_one(ada);
  wait(28 * 24h);
  complete_one(bob);
  step([&](const Context& context) { join_team(context, bob.account, "DISH"); });
  complete_one(bob);
  EXPECT_EQ(ranks(), "1 ada, 2 bob");
  EXPECT_EQ(ranks("order: RECENT"), "1 bob, 2 ada");
  EXPECT_EQ(ranks("board: TEAM"), "1 Dish");
  EXPECT_EQ(page("board: TEAM").rows().at(0).units(), 4);
  EXPECT_EQ(ranks("board: DEVICE"), "1 Big, 2 Small");
  EXPECT_EQ(ranks("board: HOST"), "1 ada #1, 2 bob #2");
  EXPECT_EQ(page("board: HOST").rows().at(1).owner_id(), number(bob.account));
  EXPECT_EQ(page("board: HOST").rows().at(1).team_name(), "Dish");
  EXPECT_EQ(ranks("board: HOST search: 'rig of'"), "");
  EXPECT_EQ(ranks("search: 'idle'"), "");
}

TEST_F(Leaderboard, CreditFallsOutOfTheDayTheWeekAndTheMonth) {
  const TestHost ada = earner("ada", 2);
  wait(23h);
  earner("bob", 1);
  EXPECT_EQ(ranks("order: DAY"), "1 ada, 2 bob");
  EXPECT_EQ(page("order: DAY").rows().at(0).period_credit(), credit(ada));
  wait(2h);
  EXPECT_EQ(ranks("order: DAY"), "1 bob");
  EXPECT_EQ(ranks("order: WEEK"), "1 ada, 2 bob");
  wait(6 * 24h);
  EXPECT_EQ(ranks("order: DAY"), "");
  EXPECT_EQ(ranks("order: WEEK"), "1 bob");
  EXPECT_EQ(ranks("order: MONTH"), "1 ada, 2 bob");
  wait(23 * 24h);
  EXPECT_EQ(ranks("order: MONTH"), "1 bob");
  now -= 30 * 24h;  // The clock had been wrong.
  EXPECT_EQ(ranks("order: DAY"), "1 ada, 2 bob");
}

TEST_F(Leaderboard, PagesSearchesAndNeighboursKeepTheRanksOfTheWholeBoard) {
  int results = 6;
  for (const char* name : {"Åsa", "bob", "100%", "ÅSE", "ΟΔΟΣ", "eve"}) earner(name, results--);
  EXPECT_EQ(ranks("offset: 4 limit: 1"), "5 ΟΔΟΣ");
  EXPECT_EQ(page("offset: 4000000000").total_rows(), 6);
  EXPECT_EQ(ranks("search: 'ås'"), "1 Åsa, 4 ÅSE");
  EXPECT_EQ(ranks("search: 'ås' offset: 1"), "4 ÅSE");
  EXPECT_EQ(page("search: 'ås' limit: 1").total_rows(), 2);
  EXPECT_EQ(ranks("search: 'οδος'"), "5 ΟΔΟΣ");
  EXPECT_EQ(ranks("search: '%'"), "3 100%");
  EXPECT_EQ(ranks("search: 'ab'"), "");
  EXPECT_EQ(ranks("board: HOST search: 'BOB'"), "2 bob #2");
  EXPECT_EQ(ranks("around_id: 3 limit: 3"), "2 bob, 3 100%, 4 ÅSE");
  EXPECT_EQ(ranks("around_id: 1 limit: 3"), "1 Åsa, 2 bob, 3 100%");
  EXPECT_EQ(ranks("around_id: 6 limit: 2"), "5 ΟΔΟΣ, 6 eve");
  EXPECT_EQ(ranks("around_id: 4 limit: 1"), "4 ÅSE");
  EXPECT_EQ(ranks("around_id: 4294967297"), "");
}

TEST_F(Leaderboard, FollowsRenamesBansAndDeletions) {
  const TestHost ada = earner("ada", 2);
  const TestHost bob = earner("bob", 1);
  EXPECT_EQ(ranks("board: HOST search: 'a'"), "1 ada #1");
  step([&](const Context& context) { rename_account(context, ada.account, "Lovelace"); });
  EXPECT_EQ(ranks("search: 'ada'"), "");
  EXPECT_EQ(ranks("search: 'love'"), "1 Lovelace");
  step([&](const Context& context) { ban_account(context, ada.account, true); });
  EXPECT_EQ(ranks(), "1 bob");
  EXPECT_EQ(ranks("board: HOST"), "1 bob #2");
  EXPECT_THAT([&] { history("id: 1"); }, is_refused(Refusal::Kind::kNotFound));
  step([&](const Context& context) {
    ban_account(context, ada.account, false);
    delete_account(context, bob.account);
  });
  EXPECT_EQ(ranks("board: HOST"), "1 Lovelace #1");
  EXPECT_EQ(ranks("search: 'bob'"), "");
}

TEST_F(Leaderboard, RefusesWhatIsPastItsLimits) {
  for (const std::string& query :
       {std::string("limit: 1001"), std::string("board: 9"), std::string("order: 9"),
        std::string("search: 'a\\nb'"), "search: '" + std::string(65, 'a') + "'"}) {
    EXPECT_THAT([&] { page(query); }, is_refused(Refusal::Kind::kInvalid)) << query;
  }
  EXPECT_THAT([&] { page("project: 'typo'"); }, is_refused(Refusal::Kind::kNotFound, "typo"));
  EXPECT_THAT([&] { history("steps: 751"); }, is_refused(Refusal::Kind::kInvalid, "750"));
  join("idle");
  EXPECT_THAT([&] { history("id: 1"); }, is_refused(Refusal::Kind::kNotFound));
}

TEST_F(Leaderboard, HistoryHasNewCreditAtOnceAndTakesAReversalOutOfItsGrantsStep) {
  TestHost ada = earner("ada", 3);
  wait(2h);
  earner("bob", 1);
  complete_one(ada);
  recall(1);
  for (int round = 0; round < 2; ++round, wait(0s)) {  // Before and after the sums take it in.
    EXPECT_THAT(units_by_step("step: HOUR steps: 4"), ElementsAre(0, 2, 0, 2));
    EXPECT_THAT(units_by_step("board: HOST id: 1 step: HOUR steps: 3"), ElementsAre(2, 0, 1));
    EXPECT_THAT(units_by_step("id: 2 steps: 2"), ElementsAre(0, 1));
    const v1::GetHistoryResponse last_hour = history("id: 1 step: HOUR steps: 1");
    EXPECT_DOUBLE_EQ(last_hour.earlier_credit(), 2 * last_hour.points(0).credit());
    EXPECT_EQ(last_hour.points(0).start_unix_s(), 1.8e9 + 7200);
  }
  wait(40 * 24h);
  complete_one(ada);
  wait(0s);
  EXPECT_EQ(count("SELECT count(DISTINCT step) FROM credit_history WHERE step_s = 3600"), 1);
  EXPECT_EQ(units_by_step("id: 1 steps: 41").front(), 3);
}

TEST_F(Leaderboard, TheDeviceBoardGivesSpeedAndEnergyAndBoundsWildClaims) {
  TestHost host = join("ada", "Card");
  const auto finish = [&](Seconds taken, double compute_s, double joules) {
    v1::ReportRequest request = host.finish(lease_one(host), tiny_result());
    request.set_compute_s(compute_s);
    request.set_energy_joules(joules);
    now += taken;
    report(host, request);
    check_all();
  };
  finish(8h, 10, 3000);  // The rig was off overnight.
  wait(0s);
  finish(20s, 0, 0);
  finish(30s, 1e11, 1e11);
  finish(5s, 5, 5000);
  recall(4);
  const v1::LeaderboardRow row = page("board: DEVICE").rows().at(0);
  EXPECT_NEAR(row.units_per_hour(), 180, 0.01);
  EXPECT_NEAR(row.credit_per_hour(), 60 * credit(host), 1e-4 * row.credit_per_hour());
  EXPECT_DOUBLE_EQ(row.joules_per_unit(), 3000);
}

TEST_F(Leaderboard, AgreesWithPlainSumsThroughMonthsOfGrantsReversalsAndBans) {
  create_project(db(), "second", 0);
  add_units(100, tiny_unit(), "second");
  std::vector<TestHost> hosts;
  for (int i = 0; i < 8; ++i) {
    v1::RegisterRequest request = register_request("");
    request.set_team_name(i % 3 == 0 ? "" : fmt::format("team {}", i % 3));
    hosts.push_back(i < 6 ? join(request, fmt::format("Model {}", i % 2))
                          : join_account_of(hosts[i - 6]));
  }
  for (int round = 1; round <= 30; ++round) {
    for (int i = 0; i < 5; ++i) complete_one(hosts[random() % hosts.size()]);
    recall(1 + static_cast<int64_t>(random() % (5 * static_cast<size_t>(round))));
    const TestHost& target = hosts[random() % hosts.size()];
    const auto set_banned = [&](bool banned) {
      step([&](const Context& context) {
        round % 2 == 0 ? ban_host(context, target.id, banned)
                       : ban_account(context, target.account, banned);
      });
    };
    set_banned(true);
    wait(Seconds(random() % 300'000));
    ASSERT_EQ(leaderboard_fault(db(), boards_, now), "") << "round " << round;
    if (round % 10 == 0) {
      Leaderboards fresh(folder);
      ASSERT_EQ(leaderboard_fault(db(), fresh, now), "") << "round " << round;
    }
    set_banned(false);
  }
}

TEST(NameIndex, AgreesWithFindAtEveryAlignment) {
  std::mt19937 random(5);
  const auto word = [&](size_t longest) {
    std::string text(1 + random() % longest, 'a');
    for (char& letter : text) letter = random() % 2 == 0 ? 'a' : 'b';
    return text;
  };
  std::vector<std::string> names(41);
  NameIndex index;
  for (int round = 0; round < 2000; ++round) {
    const SubjectId renamed = 1 + random() % 40;
    index.set(renamed, names[renamed] = word(64));
    const std::string part = round % 3 == 0 ? names[renamed] : word(7);
    const SubjectSet found = index.containing(part);
    for (SubjectId id = 0; id < names.size(); ++id) {
      ASSERT_EQ(found.contains(id), names[id].find(part) != std::string::npos) << part;
    }
  }
}

TEST(Ranking, AgreesWithASortThroughSplitsAndEmptiedBlocks) {
  std::mt19937 random(3);
  std::vector<int64_t> scores(6000);
  for (size_t id = 1; id < 1500; ++id) scores[id] = static_cast<int64_t>(random() % 50);
  Ranking ranking(scores, {});
  SubjectSet even(scores.size());
  for (SubjectId id = 0; id < scores.size(); ++id) even.add_if(id % 2 == 0, id);
  for (const int64_t highest : {50, 1, 100'000, 0, 9}) {
    std::vector<SubjectId> expected;
    for (SubjectId id = 1; id < scores.size(); ++id) {
      scores[id] = std::uniform_int_distribution<int64_t>(0, highest)(random);
      ranking.set_score(id, scores[id]);
      if (scores[id] > 0) expected.push_back(id);
    }
    std::stable_sort(expected.begin(), expected.end(),
                     [&](SubjectId a, SubjectId b) { return scores[a] > scores[b]; });
    std::vector<SubjectId> listed;
    for (const auto& [place, id] : ranking.page(0, scores.size()).entries) {
      ASSERT_EQ(ranking.place_of(id), place);
      listed.push_back(id);
    }
    ASSERT_EQ(listed, expected);
    std::erase_if(expected, [](SubjectId id) { return id % 2 != 0; });
    const RankedPage deep = ranking.page(expected.size() / 2, 700, even);
    EXPECT_EQ(deep.total, expected.size());
    ASSERT_EQ(deep.entries.size(), expected.empty() ? 0 : 700);
    for (size_t i = 0; i < deep.entries.size(); ++i) {
      ASSERT_EQ(listed[deep.entries[i].place], expected[expected.size() / 2 + i]);
    }
  }
}

}  // namespace
}  // namespace chirpgrid::server
