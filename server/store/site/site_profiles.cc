#include "server/store/site/site_profiles.h"

#include <fmt/core.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <map>

#include "chirpgrid/v1/work.pb.h"
#include "server/store/rows.h"
#include "server/store/work/results.h"

namespace chirpgrid::server::store {
namespace {

using SiteResults = google::protobuf::RepeatedPtrField<v1::SiteResult>;

constexpr int kDevicesShown = 64;
constexpr int kHostsForResults = 2000;
constexpr int kResultsShown = 20;
constexpr int kRefusalsShown = 10;

// Of the account `a`.
constexpr std::string_view kAccountIsListed =
    "(a.key_hash IS NOT NULL AND NOT a.banned AND "
    " EXISTS (SELECT 1 FROM totals WHERE board = 1 AND subject_id = a.id AND credit > 0))";

// Of the host `h`, if its account is listed.
constexpr std::string_view kHostIsListed =
    "(NOT h.banned AND "
    " EXISTS (SELECT 1 FROM totals WHERE board = 3 AND subject_id = h.id AND credit > 0))";

// Of a device: v1::Device::Kind as a word.
constexpr std::string_view kKindName =
    "CASE d.kind WHEN 1 THEN 'cpu' WHEN 2 THEN 'cuda' WHEN 3 THEN 'opencl' ELSE 'other' END";
static_assert(v1::Device::CPU == 1 && v1::Device::CUDA == 2 && v1::Device::OPENCL == 3 &&
              kMicrocreditsPerCredit == 1e6);

constexpr Seconds kActiveSpan = std::chrono::hours(1);
constexpr int kModelsShown = 10;
constexpr int kLeasesForErrorRates = 20'000;
constexpr int kErrorRowsShown = 100;

using DeviceCounts = std::map<std::pair<std::string, std::string>, int64_t>;  // By kind and model.

void add_commonest(const DeviceCounts& counts,
                   google::protobuf::RepeatedPtrField<v1::ActiveDevices>& groups) {
  std::multimap<int64_t, DeviceCounts::key_type, std::greater<>> by_count;
  for (const auto& [key, devices] : counts) by_count.emplace(devices, key);
  for (const auto& [devices, key] : by_count) {
    if (groups.size() == kModelsShown) break;
    v1::ActiveDevices& group = *groups.Add();
    group.set_kind(key.first);
    group.set_model(key.second);
    group.set_devices(devices);
  }
}

// The row's columns are the message's fields 1, 2, 3 and so on.
void read_fields(const sqlite::Rows& rows, google::protobuf::Message& message) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& fields = *message.GetReflection();
  for (int column = 0; column < rows.column_count(); ++column) {
    const Field* field = message.GetDescriptor()->FindFieldByNumber(column + 1);
    if (field->cpp_type() == Field::CPPTYPE_STRING) {
      fields.SetString(&message, field, rows.text(column));
    } else if (field->cpp_type() == Field::CPPTYPE_DOUBLE) {
      fields.SetDouble(&message, field, rows.real(column));
    } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      fields.SetEnumValue(&message, field, static_cast<int>(rows.integer(column)));
    } else if (field->cpp_type() == Field::CPPTYPE_UINT32) {
      fields.SetUInt32(&message, field, rows.integer(column));
    } else {
      fields.SetUInt64(&message, field, rows.integer(column));
    }
  }
}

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
                  " r.credit / 1e6, r.elapsed_s, r.reported_at "
                  "FROM results r JOIN units u ON u.id = r.unit_id "
                  "JOIN unit_inputs i ON i.unit_id = u.id JOIN projects p ON p.id = u.project_id "
                  "JOIN devices d ON d.id = r.device_id JOIN hosts h ON h.id = d.host_id "
                  "JOIN accounts a ON a.id = h.account_id "
                  "JOIN models m ON m.id = d.model_id WHERE r.id IN ({}) ORDER BY r.id DESC",
                  kHostIsListed, ids_sql),
      subject, limit, audience == Audience::kPublic);
  while (rows.next()) read_fields(rows, *results.Add());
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
      "SELECT name, credit / 1e6, units FROM totals JOIN projects ON id = project_id "
      "WHERE board = ? AND subject_id = ? AND credit > 0 ORDER BY credit DESC",
      board, subject);
  while (rows.next()) read_fields(rows, *profile.add_projects());
}

constexpr std::string_view kTeamUsersSql =
    "SELECT a.id, a.name, sum(credit) / 1e6 AS total, sum(units) "
    "FROM accounts a CROSS JOIN totals ON board = 1 AND subject_id = a.id "
    "WHERE a.team_id = ? AND a.key_hash IS NOT NULL AND NOT a.banned "
    "GROUP BY a.id HAVING total > 0 ORDER BY total DESC, a.id LIMIT ?";

constexpr std::string_view kUserHostsSql =
    "SELECT id, (SELECT name FROM devices JOIN models m ON m.id = model_id "
    "            WHERE host_id = best.id ORDER BY reported_at DESC LIMIT 1), total, units "
    "FROM (SELECT h.id, sum(credit) / 1e6 AS total, sum(units) AS units "
    "      FROM hosts h CROSS JOIN totals ON board = 3 AND subject_id = h.id "
    "      WHERE h.account_id = ? AND NOT h.banned "
    "      GROUP BY h.id HAVING total > 0 ORDER BY total DESC, h.id LIMIT ?) best "
    "ORDER BY total DESC, id";

void load_rig(sqlite::Database& db, int64_t host, v1::Rig& rig) {
  sqlite::Rows own = db.query(
      "SELECT operating_system, cpu_model, cpu_cores, memory_bytes, seen_at FROM hosts "
      "WHERE id = ?",
      host);
  if (own.next()) read_fields(own, rig);

  sqlite::Rows rows =
      db.query(fmt::format("SELECT {}, name, driver, memory_bytes, accepted_results, seen_at "
                           "FROM devices d JOIN models m ON m.id = model_id WHERE host_id = ? "
                           "ORDER BY seen_at DESC, d.id LIMIT ?",
                           kKindName),
               host, kDevicesShown);
  while (rows.next()) read_fields(rows, *rig.add_devices());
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
    sqlite::Rows rows = db.query(sql, subject, kMembersShown);
    while (rows.next()) read_fields(rows, *profile.add_members());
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

void add_active_devices(sqlite::Database& db, Time now, v1::Overview& overview) {
  sqlite::Rows rows = db.query(
      fmt::format(
          "SELECT {}, (SELECT name FROM models WHERE id = model_id), count(*), "
          "  sum(accepted_results > 0) FROM devices d WHERE seen_at >= ? AND host_id NOT IN ("
          "  SELECT id FROM hosts WHERE banned UNION ALL SELECT id FROM hosts WHERE account_id IN "
          "    (SELECT id FROM accounts WHERE banned OR key_hash IS NULL)) "
          "GROUP BY kind, model_id",
          kKindName),
      unix_s(now - kActiveSpan));
  DeviceCounts kinds;
  DeviceCounts models;
  while (rows.next()) {
    const std::string kind = rows.text(0);
    kinds[{kind, ""}] += rows.integer(2);
    if (rows.integer(3) > 0) models[{kind, rows.text(1)}] += rows.integer(3);
  }
  add_commonest(kinds, *overview.mutable_active_kinds());
  add_commonest(models, *overview.mutable_active_models());
}

void add_backlog(sqlite::Database& db, Time now, v1::SiteStatus& status) {
  status.set_unchecked_results(count_checks(db));
  const auto oldest = first_row<Time>(
      db.query("SELECT reported_at FROM results WHERE id = (SELECT min(result_id) FROM checks)"));
  if (oldest) status.set_oldest_unchecked_s(std::max((now - *oldest).count(), 0.0));
  status.set_open_replicas(
      only_row<int64_t>(db.query("SELECT count(*) FROM wanted_replicas WHERE taken = 0")));
}

void add_device_errors(sqlite::Database& db, v1::SiteStatus& status) {
  sqlite::Rows rows = db.query(
      fmt::format(
          "WITH by_device AS MATERIALIZED ("
          "  SELECT coalesce(r.device_id, l.device_id) AS device_id, total(r.state = 1) AS good,"
          "    total(r.state = 2) AS wrong, total(r.state = 3) AS withdrawn,"
          "    total(device_failed) AS failed"
          "  FROM (SELECT id, device_id, device_failed FROM leases ORDER BY id DESC LIMIT ?) l"
          "  LEFT JOIN results r ON r.lease_id = l.id"
          "  WHERE r.state > 0 OR device_failed GROUP BY 1) "
          "SELECT iif({0} AND NOT h.banned, m.name, ''), iif({0} AND NOT h.banned, d.driver, ''),"
          "  sum(good), sum(wrong), sum(withdrawn), sum(failed),"
          "  sum(wrong + failed) / sum(good + wrong + withdrawn + failed) "
          "FROM by_device CROSS JOIN devices d ON d.id = device_id "
          "JOIN models m ON m.id = model_id JOIN hosts h ON h.id = host_id "
          "JOIN accounts a ON a.id = account_id "
          "GROUP BY 1, 2 ORDER BY sum(wrong + failed) DESC, sum(good) DESC LIMIT ?",
          kAccountIsListed),
      kLeasesForErrorRates, kErrorRowsShown);
  while (rows.next()) read_fields(rows, *status.add_device_errors());
}

}  // namespace chirpgrid::server::store
