// gpuserver's commands, as an operator runs them.

#include <nlohmann/json.hpp>

#include "common/files.h"
#include "server/base/request_limits.h"
#include "server/store/work/units.h"
#include "tests/operator/command_fixture.h"
#include "tests/server/planted_unit.h"
#include "tests/support/test_data.h"
#include "workunits/formats/unit_file.h"

namespace chirpgrid::server {
namespace {

using Command = CommandFixture;

TEST_F(Command, AddIsIdempotentAndABadFileDoesNotStopTheRest) {
  root.write("in/notes.txt", "ignored");
  root.write("in/done.sah", "<result>\n");
  root.write("in/cut.WU", "<workunit>");
  write_unit_file(root / "in/a.unit", tiny_unit());
  write_unit_file(root / "in/b é.unit", planted_unit().unit);
  const ProcessResult first = run({"add", root / "in"});
  EXPECT_EQ(first.exit_code, 1);
  EXPECT_THAT(first.err,
              testing::MatchesRegex("[^\n]*cut.WU: [^\n]*\nPassed over 2 files:\n"
                                    "[^\n]*done.sah: [^\n]*\n[^\n]*notes.txt: [^\n]*\n"));
  EXPECT_EQ(units().queued(), 2);

  const LiveServer server(folder.root());
  EXPECT_EQ(json({"add", root / "in/a.unit"})["duplicates"], 1);
  EXPECT_EQ(json({"add", "--project", "other", root / "in/a.unit"})["added"], 1);
  const nlohmann::json status = json({"status"});
  EXPECT_EQ(status["projects"][0]["name"], "seti-like");
  EXPECT_EQ(status["projects"][0]["units"]["total"], 2);
  EXPECT_EQ(status["projects"][1]["units"]["total"], 1);
  EXPECT_THAT(run({"--listen", "127.0.0.1:0"}).err, HasSubstr("another gpuserver"));
}

TEST_F(Command, AnAddWhoseFilesAreAllRefusedMakesNoProject) {
  v1::Unit unservable = tiny_unit();
  unservable.set_imported_header(std::string(kMaxUnitSettingsBytes, 'x'));
  write_unit_file(root / "long header.unit", unservable);
  for (const std::string file : {root / "missing.sah", root.write("cut.sah", "<workunit>"),
                                 root.write("cut.sigmf-meta", "{"), root / "long header.unit"}) {
    EXPECT_EQ(run({"add", "--project", "new", file}).exit_code, 1) << file;
    EXPECT_EQ(count("SELECT count(*) FROM projects"), 1) << file;
  }
  EXPECT_THAT(run({"add", "--dry-run", root / "long header.unit"}).err,
              HasSubstr("a server sends at most"));
}

TEST_F(Command, EveryRealUnitCanBeAdded) {
  const auto data = test_data_folder();
  if (!data) GTEST_SKIP() << "no real units";
  EXPECT_GE(json({"add", *data / "seti"})["added"], 15);
}

TEST_F(Command, WrongUsageIsTwoAndFailureIsOne) {
  EXPECT_EQ(run({"add"}).exit_code, 2);
  EXPECT_EQ(run({"recall"}).exit_code, 2);
  EXPECT_EQ(run({"ban"}).exit_code, 2);
  EXPECT_EQ(run({"--listen", "nonsense"}).exit_code, 2);
  EXPECT_EQ(run({"leaderboard", "--by", "luck"}).exit_code, 2);
  EXPECT_EQ(run({"ban", "--host", "9"}).exit_code, 1);
  EXPECT_EQ(run({"project", "pause", "typo"}).exit_code, 1);
  EXPECT_THAT(run_command(root / "typo", {"status"}).err, HasSubstr("holds no server's data"));
  db().execute("PRAGMA user_version=99");
  const ProcessResult newer = run({"--listen", "127.0.0.1:0"});
  EXPECT_EQ(newer.exit_code, 1);
  EXPECT_THAT(newer.err, HasSubstr("newer"));
}

TEST_F(Command, ProjectsAreCreatedRankedPausedAndResumed) {
  output({"project", "create", "survey", "--priority", "5"});
  output({"project", "pause", "survey"});
  EXPECT_EQ(json({"status"})["projects"][0]["paused"], true);
  output({"project", "resume", "survey"});
  output({"project", "priority", "survey", "-1"});
  const nlohmann::json survey = json({"status"})["projects"][1];
  EXPECT_EQ(survey["name"], "survey");
  EXPECT_EQ(survey["paused"], false);
}

TEST_F(Command, ExportHoldsOnlyCheckedDetectionsStrongestFirstAndTextStaysText) {
  add_units(1, planted_unit().unit);
  db().run("UPDATE unit_inputs SET name = '=cmd,\"x\"'");
  TestHost host = join("ada");
  report(host, lease_one(host), planted_unit().result.SerializeAsString());
  EXPECT_THAT(json({"export"}), IsEmpty());
  EXPECT_THAT(json({"leaderboard"}), IsEmpty());
  check_all();
  const nlohmann::json rows = json({"export", "--detections"});
  ASSERT_EQ(rows.size(), planted_unit().result.detections_size());
  for (size_t i = 1; i < rows.size(); ++i) EXPECT_GE(rows[i - 1]["power"], rows[i]["power"]);
  EXPECT_THAT(output({"export"}), HasSubstr(",\"'=cmd,\"\"x\"\"\","));
  const nlohmann::json first = json({"leaderboard"}).at(0);
  EXPECT_EQ(first["name"], "ada");
  EXPECT_EQ(first["rank"], 1);
  EXPECT_EQ(first["credit"], credit(host));
  EXPECT_EQ(json({"hosts"}).at(0)["memory_bytes"], uint64_t{141} << 30);
}

TEST_F(Command, ExportAndCheckNameEachDamagedResultAndTheRestIsExported) {
  add_units(3, planted_unit().unit);
  TestHost host = join("ada");
  for (int i = 0; i < 3; ++i) complete_one(host, planted_unit().result.SerializeAsString());
  const auto damage = [&](int unit) {
    db().run(
        "UPDATE result_records SET records = x'ff' "
        "WHERE result_id = (SELECT result_id FROM units WHERE id = ?)",
        unit);
  };
  damage(1);
  damage(3);
  const auto names_both = testing::AllOf(HasSubstr("unit 1 ("), HasSubstr("unit 3 ("));
  for (const ProcessResult& partial :
       {run({"export", "--json"}), run({"export", "--json", "--detections"})}) {
    EXPECT_EQ(partial.exit_code, 1);
    EXPECT_THAT(partial.err, names_both);
    const nlohmann::json rows = nlohmann::json::parse(partial.out);
    EXPECT_THAT(rows, Not(IsEmpty()));
    for (const nlohmann::json& row : rows) EXPECT_EQ(row["unit"], "unit 2");
  }
  EXPECT_THAT(run({"check"}).out, names_both);

  damage(2);  // Its signals are stored by now.
  EXPECT_THAT(run({"export"}).err, Not(HasSubstr("unit 2 (")));
  EXPECT_THAT(run({"export", "--detections"}).err, HasSubstr("unit 2 ("));
}

TEST_F(Command, RecallTakesBackOneModelDriverOrVersion) {
  add_units(10);
  TestHost good = join("good");
  TestHost bad = join("bad", "Model B");
  complete_one(good);
  complete_one(bad);
  report(bad, lease_one(bad));
  const uint64_t finished_later = lease_one(bad);
  lease_one(bad);
  EXPECT_EQ(run({"recall", "--model", "Model B", "--driver", "other"}).exit_code, 1);
  EXPECT_THAT(output({"recall", "--model", "Model B", "--block"}), HasSubstr(": 2."));
  EXPECT_EQ(json({"blocks"}).at(0)["model"], "Model B");
  EXPECT_EQ(report(bad, finished_later).state(), v1::Verdict::WITHDRAWN);
  EXPECT_EQ(sync(bad).cancelled_leases_size(), 1);
  check_all();
  EXPECT_EQ(credit(bad), 0);
  EXPECT_EQ(units().done(), 1);
  EXPECT_EQ(sync(bad).waits().at(0).reason(), v1::Wait::UNSUPPORTED);
  output({"unblock", "--model", "Model B"});
  bad.devices[0].set_driver("590");
  complete_one(bad);
  EXPECT_THAT(output({"recall", "--driver", "590"}), HasSubstr(": 1."));
  EXPECT_THAT(output({"recall", "--client-version", "1.0"}), HasSubstr(": 1."));
  EXPECT_EQ(units().queued(), 10);
}

TEST_F(Command, PeopleAreInvitedBannedRevokedAndDeleted) {
  policy.invite_only = true;
  add_units(1);
  v1::RegisterRequest request = register_request("eve");
  const std::string line = output({"invite"});
  request.set_invitation(line.substr(0, line.size() - 1));
  TestHost host = join(request);
  complete_one(host);
  output({"ban", "--account", "1", "--recall"});
  EXPECT_EQ(units().queued(), 1);
  EXPECT_EQ(json({"hosts"}).at(0)["state"], "banned");
  output({"unban", "--account", "1"});
  output({"revoke", "1"});
  EXPECT_THAT([&] { sync(host); }, is_refused(Refusal::Kind::kUnauthenticated, "revoked"));
  output({"delete-account", "1", "--yes"});
  EXPECT_THAT(json({"hosts"}), IsEmpty());
}

TEST_F(Command, ARenamedTeamKeepsItsCreditAndARunningServerForgetsItsOldName) {
  add_units(2);
  for (const std::string team : {"Rude", "Lyra"}) {
    v1::RegisterRequest request = register_request("ada");
    request.set_team_name(team);
    TestHost host = join(request);
    complete_one(host);
  }
  const LiveServer server(folder.root());
  const Connection connection(server.address);
  const auto teams_like = [&](const std::string& part) {
    v1::GetLeaderboardRequest request;
    request.set_board(v1::GetLeaderboardRequest::TEAM);
    request.set_search(part);
    v1::GetLeaderboardResponse page;
    EXPECT_TRUE(connection.call(request, page).ok());
    return page.rows_size();
  };
  EXPECT_EQ(teams_like("rude"), 1);
  output({"rename-team", "1"});
  EXPECT_EQ(teams_like("rude"), 0);
  EXPECT_EQ(teams_like("team-1"), 1);
  output({"rename-team", "1", "Polite"});
  EXPECT_THAT(run({"rename-team", "1", "LYRA"}).err, HasSubstr("another team is called"));
  EXPECT_THAT(run({"rename-team", "1", "a\nb"}).err, HasSubstr("control characters"));
  EXPECT_THAT(run({"rename-team", "9"}).err, HasSubstr("there is no team 9"));
  EXPECT_EQ(json({"leaderboard"}).at(0)["team"], "Polite");
}

TEST_F(Command, ParkedUnitsAreListedAndRetried) {
  policy.hosts_to_park = 1;
  add_units(2);
  TestHost host = join("a");
  complete_one(host);
  give_back(host, lease_one(host), v1::ReturnedLease::UNIT_ERROR);
  EXPECT_THAT(output({"parked"}), HasSubstr("host 1: out of memory"));
  EXPECT_EQ(json({"parked", "--retry"})["retried"], 1);
  EXPECT_EQ(units().queued(), 1);
}

TEST_F(Command, InviteAndBackupPrintJson) {
  policy.invite_only = true;
  v1::RegisterRequest request = register_request("ada");
  request.set_invitation(json({"invite"})["code"].get<std::string>());
  join(request);
  const nlohmann::json backup = json({"backup", root / "copy"});
  EXPECT_EQ(backup["ok"], true);
  EXPECT_THAT(run_command(backup["folder"].get<std::string>(), {"hosts"}).out, HasSubstr("ada"));
}

TEST_F(Command, TheLeaderboardHasCreditAtOnceWithOrWithoutAServer) {
  add_units(4);
  TestHost ada = join("ada");
  TestHost bob = join("bob");
  now -= 48h;
  complete_one(ada);
  now += 48h;
  EXPECT_EQ(json({"leaderboard", "--period", "week"}).at(0)["period_credit"], credit(ada));
  EXPECT_EQ(output({"leaderboard", "--period", "day"}), "Nobody has credit in that period.\n");

  const LiveServer server(folder.root());
  const Connection connection(server.address);
  v1::GetLeaderboardResponse page;
  for (int results = 1; results <= 3; ++results) {
    ASSERT_TRUE(connection.lease_and_report(bob, tiny_result()));
    connection.wait_until_all_is_checked();
    ASSERT_TRUE(connection.call(v1::GetLeaderboardRequest(), page).ok());
    EXPECT_EQ(page.rows().at(results == 1 ? 1 : 0).units(), results);
    EXPECT_EQ(json({"leaderboard", "--search", "BO"}).at(0)["units"], results);
  }
  EXPECT_EQ(json({"leaderboard", "--around", "1", "--limit", "1"}).at(0)["rank"], 2);
  EXPECT_GT(json({"leaderboard", "--by", "device"}).at(0)["units_per_hour"], 0);
  EXPECT_EQ(run({"leaderboard", "--around", "1", "--search", "a"}).exit_code, 2);
  EXPECT_EQ(run({"leaderboard", "--period", "year"}).exit_code, 2);
}

TEST_F(Command, CheckFindsDamagedSamplesTotalsAndPages) {
  add_units(1);
  TestHost host = join("a");
  complete_one(host);
  EXPECT_EQ(json({"check"})["ok"], true);
  root.write(folder.samples(store::unit_input(db(), UnitId{1}).samples_sha256), "cut");
  db().run("UPDATE totals SET credit = credit + 1");
  const ProcessResult damaged = run({"check"});
  db().run("UPDATE totals SET credit = credit - 1");
  EXPECT_EQ(damaged.exit_code, 1);
  EXPECT_THAT(damaged.out, HasSubstr("add the unit unit 1 again"));
  EXPECT_THAT(damaged.out, HasSubstr("totals differ from the ledger"));

  db().execute("PRAGMA wal_checkpoint(TRUNCATE)");
  std::string pages = read_file(folder.database(), 1 << 30);
  pages.replace(pages.size() / 2, 8192, 8192, 'x');
  root.write("torn/chirpgrid.db", pages);
  EXPECT_THAT(run_command(root / "torn", {"check"}).out,
              testing::AnyOf(HasSubstr("database:"), HasSubstr("malformed")));
}

}  // namespace
}  // namespace chirpgrid::server
