#include "server/store/site/site_profiles.h"

#include <fmt/core.h>

#include "server/base/records.h"
#include "server/store/site/site_sql.h"

namespace chirpgrid::server::store {
namespace {

using SiteResults = google::protobuf::RepeatedPtrField<v1::SiteResult>;

constexpr int kDevicesShown = 64;
constexpr int kHostsForResults = 2000;
constexpr int kResultsShown = 20;
constexpr int kRefusalsShown = 10;

struct SubjectSql {
  std::string_view table;
  std::string_view owns_host;  // A condition on the account `a`, the host `h` and the subject ?1.
};

SubjectSql subject_sql(Board board) {
  if (board == Board::kTeam) return {"teams", "a.team_id = ?1"};
  if (board == Board::kHost) return {"hosts", "h.id = ?1"};
  return {"accounts", "a.id = ?1"};
}

// The FROM of the subject's devices, as `d`.
std::string devices_sql(Board board) {
  return fmt::format(
      "FROM (SELECT h.id FROM accounts a JOIN hosts h ON h.account_id = a.id "
      "      WHERE {} AND {} AND NOT h.banned ORDER BY a.id DESC, h.id DESC LIMIT {}) own "
      "CROSS JOIN devices d ON d.host_id = own.id",
      subject_sql(board).owns_host, kAccountIsListed, kHostsForResults);
}

// `ids_sql` selects at most `limit` results, given the subject as ?1 and the limit as ?2.
void load_site_results(sqlite::Database& db, const std::string& ids_sql, int64_t subject, int limit,
                       Audience audience, SiteResults& results) {
  // A reason can say where a signal lies, and a unit's name where the telescope looked.
  sqlite::Rows rows = db.query(
      fmt::format("SELECT r.id, p.name, iif(private_signals AND ?3, '', i.name), iif({}, h.id, 0),"
                  " iif(?3 AND (a.held OR NOT a.shares_stats), '', m.name), r.state,"
                  " iif(private_signals AND ?3 AND r.state = 2, 'it failed a check', r.reason),"
                  " r.credit, r.elapsed_s, r.reported_at "
                  "FROM results r JOIN units u ON u.id = r.unit_id "
                  "JOIN unit_inputs i ON i.unit_id = u.id JOIN projects p ON p.id = u.project_id "
                  "JOIN devices d ON d.id = r.device_id JOIN hosts h ON h.id = d.host_id "
                  "JOIN accounts a ON a.id = h.account_id "
                  "JOIN models m ON m.id = d.model_id WHERE r.id IN ({}) ORDER BY r.id DESC",
                  kHostIsListed, ids_sql),
      subject, limit, audience == Audience::kPublic);
  while (rows.next()) {
    v1::SiteResult& result = *results.Add();
    result.set_id(rows.integer(0));
    result.set_project(rows.text(1));
    result.set_unit(rows.text(2));
    result.set_host_id(rows.integer(3));
    result.set_model(rows.text(4));
    result.set_state(static_cast<v1::SiteResult::State>(rows.integer(5)));
    result.set_reason(rows.text(6));
    result.set_credit(in_credits(rows.integer(7)));
    result.set_elapsed_s(rows.real(8));
    result.set_reported_unix_s(rows.real(9));
  }
}

// The N latest results are among the N latest of each of the N devices that reported last. So the
// work does not grow with the number of results.
std::string latest_results_sql(Board board, std::string_view condition) {
  return fmt::format(
      "SELECT x.id FROM (SELECT d.id, "
      "  (SELECT max(id) FROM results WHERE device_id = d.id AND {1}) AS latest "
      "  {0} ORDER BY latest DESC LIMIT ?2) chosen "
      "CROSS JOIN results x ON x.id IN "
      "  (SELECT id FROM results WHERE device_id = chosen.id AND {1} ORDER BY id DESC LIMIT ?2) "
      "ORDER BY x.id DESC LIMIT ?2",
      devices_sql(board), condition);
}

void load_project_credits(sqlite::Database& db, Board board, int64_t subject,
                          v1::Profile& profile) {
  sqlite::Rows rows = db.query(
      "SELECT name, credit, units FROM totals JOIN projects ON id = project_id "
      "WHERE board = ? AND subject_id = ? AND credit > 0 ORDER BY credit DESC",
      board, subject);
  while (rows.next()) {
    v1::ProjectCredit& share = *profile.add_projects();
    share.set_project(rows.text(0));
    share.set_credit(in_credits(rows.integer(1)));
    share.set_units(rows.integer(2));
  }
}

constexpr std::string_view kTeamUsersSql =
    "SELECT a.id, a.name, sum(credit) AS total, sum(units) "
    "FROM accounts a CROSS JOIN totals ON board = 1 AND subject_id = a.id "
    "WHERE a.team_id = ? AND a.key_hash IS NOT NULL AND NOT a.banned "
    "GROUP BY a.id HAVING total > 0 ORDER BY total DESC, a.id LIMIT ?";

constexpr std::string_view kUserHostsSql =
    "SELECT id, (SELECT name FROM devices JOIN models m ON m.id = model_id "
    "            WHERE host_id = best.id ORDER BY reported_at DESC LIMIT 1), total, units "
    "FROM (SELECT h.id, sum(credit) AS total, sum(units) AS units "
    "      FROM hosts h CROSS JOIN totals ON board = 3 AND subject_id = h.id "
    "      WHERE h.account_id = ? AND NOT h.banned "
    "      GROUP BY h.id HAVING total > 0 ORDER BY total DESC, h.id LIMIT ?) best "
    "ORDER BY total DESC, id";

void load_members(sqlite::Rows rows, v1::Profile& profile) {
  while (rows.next()) {
    v1::Member& member = *profile.add_members();
    member.set_id(rows.integer(0));
    member.set_name(rows.text(1));
    member.set_credit(in_credits(rows.integer(2)));
    member.set_units(rows.integer(3));
  }
}

void load_rig(sqlite::Database& db, int64_t host, v1::Rig& rig) {
  sqlite::Rows own = db.query(
      "SELECT operating_system, cpu_model, cpu_cores, memory_bytes, seen_at FROM hosts "
      "WHERE id = ?",
      host);
  if (!own.next()) return;
  rig.set_operating_system(own.text(0));
  rig.set_cpu_model(own.text(1));
  rig.set_cpu_cores(own.integer(2));
  rig.set_memory_bytes(own.integer(3));
  rig.set_seen_unix_s(own.real(4));

  sqlite::Rows rows = db.query(
      "SELECT kind, name, driver, memory_bytes, accepted_results, seen_at "
      "FROM devices d JOIN models m ON m.id = model_id WHERE host_id = ? "
      "ORDER BY seen_at DESC, d.id LIMIT ?",
      host, kDevicesShown);
  while (rows.next()) {
    v1::Rig::Device& device = *rig.add_devices();
    device.set_kind(device_kind_name(rows.integer(0)));
    device.set_model(rows.text(1));
    device.set_driver(rows.text(2));
    device.set_memory_bytes(rows.integer(3));
    device.set_accepted_results(rows.integer(4));
    device.set_seen_unix_s(rows.real(5));
  }
}

}  // namespace

bool shows_hardware(sqlite::Database& db, AccountId account, Audience audience) {
  return audience == Audience::kOperator ||
         db.integer("SELECT shares_stats AND NOT held FROM accounts WHERE id = ?", account) == 1;
}

v1::Profile load_profile(sqlite::Database& db, Board board, int64_t subject, Audience audience) {
  v1::Profile profile;
  sqlite::Rows own = db.query(
      fmt::format("SELECT created_at FROM {} WHERE id = ?", subject_sql(board).table), subject);
  if (own.next()) profile.set_created_unix_s(own.real(0));
  load_project_credits(db, board, subject, profile);
  if (board == Board::kHost) {
    const AccountId owner{
        db.integer("SELECT account_id FROM hosts WHERE id = ?", subject).value_or(0)};
    if (shows_hardware(db, owner, audience)) load_rig(db, subject, *profile.mutable_rig());
  } else {
    const std::string_view sql = board == Board::kTeam ? kTeamUsersSql : kUserHostsSql;
    load_members(db.query(sql, subject, kMembersShown), profile);
  }
  if (board == Board::kAccount && !shows_hardware(db, AccountId{subject}, audience)) {
    for (v1::Member& host : *profile.mutable_members()) host.clear_name();
  }
  load_site_results(db, latest_results_sql(board, "1"), subject, kResultsShown, audience,
                    *profile.mutable_results());
  load_site_results(db, latest_results_sql(board, "state >= 2"), subject, kRefusalsShown, audience,
                    *profile.mutable_refusals());
  return profile;
}

}  // namespace chirpgrid::server::store
