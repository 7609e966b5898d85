#include "server/store/site/site_projects.h"

#include <algorithm>
#include <map>

#include "chirpgrid/v1/site.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "common/text.h"
#include "server/base/records.h"
#include "server/base/refusal.h"
#include "server/store/rows.h"
#include "server/store/work/projects.h"
#include "workunits/analysis.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid::server::store {
namespace {

constexpr size_t kMaxDescriptionBytes = 1000;
constexpr int kLatestRows = 10'000;
constexpr int kUnitsReadForDrift = 200;
constexpr Seconds kLongestPaceSpan = std::chrono::hours(6);
constexpr Seconds kShortestPaceSpan = std::chrono::minutes(1);

// Over the ledger's latest rows, which on a busy server reach back only minutes.
std::map<ProjectId, double> units_per_s_by_project(sqlite::Database& db, Time now) {
  std::map<ProjectId, double> paces;
  sqlite::Rows rows = db.query(
      "SELECT l.project_id, count(*), min(entered_at) "
      "FROM (SELECT * FROM ledger ORDER BY id DESC LIMIT ?) l "
      "CROSS JOIN results r ON r.id = l.result_id "
      "WHERE entered_at > ? AND l.credit > 0 AND NOT r.is_replica AND r.test_id IS NULL "
      "GROUP BY l.project_id",
      kLatestRows, unix_s(now - kLongestPaceSpan));
  while (rows.next()) {
    const Seconds span = std::max(Seconds(unix_s(now) - rows.real(2)), kShortestPaceSpan);
    paces[ProjectId{rows.integer(0)}] = rows.real(1) / span.count();
  }
  return paces;
}

void add_pace(v1::SiteProject& project, double units_per_s) {
  const v1::UnitCounts& units = project.units();
  const auto left = static_cast<double>(units.queued() + units.leased() + units.checking());
  project.set_units_per_hour(units_per_s * 3600);
  if (left > 0 && units_per_s > 0 && !project.paused()) project.set_time_left_s(left / units_per_s);
}

void widen_drift_range(const v1::Unit& unit, v1::SiteProject& project) {
  for (const Analysis* analysis : all_analyses()) {
    if (!analysis->version_of(unit)) continue;
    const double drift_hz_per_s = analysis->result_reader().depth(unit).max_drift_hz_per_s;
    project.set_max_drift_hz_per_s(std::max(project.max_drift_hz_per_s(), drift_hz_per_s));
  }
}

void add_what_is_searched(sqlite::Database& db, ProjectId id, v1::SiteProject& project) {
  for (const std::string& source : all_rows<std::string>(
           db.query("SELECT coalesce(nullif(source_name, ''), name) FROM recordings "
                    "WHERE project_id = ? GROUP BY 1 ORDER BY max(id) DESC LIMIT 5",
                    id))) {
    project.add_sources(source);
  }
  sqlite::Rows rows = db.query(
      "SELECT settings, EXISTS (SELECT 1 FROM recording_units "
      "  JOIN searches s ON s.id = search_id JOIN recordings r ON r.id = s.recording_id "
      "  WHERE unit_id = i.unit_id AND r.center_frequency_hz IS NULL) "
      "FROM unit_inputs i WHERE unit_id = coalesce("
      "  (SELECT id FROM units WHERE project_id = ?1 AND state != 3 AND state < 6 LIMIT 1), "
      "  (SELECT id FROM (SELECT id, project_id, state FROM units ORDER BY id DESC LIMIT ?2) "
      "   WHERE project_id = ?1 AND state < 6 LIMIT 1))",
      id, kLatestRows);
  v1::Unit unit;
  if (!rows.next() || !unit.ParseFromString(rows.text(0))) return;
  const bool is_offset = rows.integer(1) != 0;
  if (!is_offset) project.set_center_frequency_hz(unit.band().center_frequency_hz());
  widen_drift_range(unit, project);
}

// The units of one search share their drifts, so any one will do. Unit files each have their own.
void add_drift_range(sqlite::Database& db, ProjectId id, v1::SiteProject& project) {
  sqlite::Rows rows = db.query(
      "SELECT settings FROM unit_inputs WHERE unit_id IN ("
      "  SELECT * FROM (SELECT (SELECT min(unit_id) FROM recording_units WHERE search_id = s.id) "
      "    FROM searches s JOIN recordings r ON r.id = recording_id "
      "    WHERE project_id = ?1 AND NOT cancelled ORDER BY s.id DESC LIMIT ?2) "
      "  UNION ALL SELECT * FROM (SELECT id "
      "    FROM (SELECT id, project_id, cancelled FROM units ORDER BY id DESC LIMIT ?3) "
      "    WHERE project_id = ?1 AND NOT cancelled "
      "    AND id NOT IN (SELECT unit_id FROM recording_units) LIMIT ?2))",
      id, kUnitsReadForDrift, kLatestRows);
  for (v1::Unit unit; rows.next();) {
    if (unit.ParseFromString(rows.text(0))) widen_drift_range(unit, project);
  }
}

}  // namespace

void set_project_description(sqlite::Database& db, ProjectId project, std::string_view text) {
  if (text.size() > kMaxDescriptionBytes || printable(text) != text) {
    throw Refusal(Refusal::Kind::kInvalid, "a description is one line of at most 1000 bytes");
  }
  db.run("UPDATE projects SET description = ? WHERE id = ?", text, project);
}

void set_private_signals(sqlite::Database& db, ProjectId project, bool is_private) {
  db.run("UPDATE projects SET private_signals = ? WHERE id = ?", is_private, project);
}

std::vector<ProjectId> visible_projects(sqlite::Database& db, Audience audience) {
  return all_rows<ProjectId>(
      db.query("SELECT id FROM projects WHERE NOT removed AND NOT (? AND private_signals)",
               audience == Audience::kPublic));
}

std::vector<v1::SiteProject> site_projects(sqlite::Database& db, Time now, Audience audience) {
  std::map<ProjectId, double> paces = units_per_s_by_project(db, now);
  std::vector<v1::SiteProject> projects;
  sqlite::Rows rows = db.query(
      "SELECT id, name, description, paused, private_signals, "
      "(SELECT sum(credit) FROM totals WHERE board = ? AND subject_id = p.id) "
      "FROM projects p WHERE NOT removed ORDER BY priority DESC, id",
      Board::kProject);
  while (rows.next()) {
    const ProjectId id{rows.integer(0)};
    v1::SiteProject& project = projects.emplace_back();
    project.set_name(rows.text(1));
    project.set_description(rows.text(2));
    project.set_paused(rows.integer(3) != 0);
    project.set_private_signals(rows.integer(4) != 0);
    project.set_credit(in_credits(rows.integer(5)));
    *project.mutable_units() = count_project_units(db, id);
    add_pace(project, paces[id]);
    if (project.private_signals() && audience == Audience::kPublic) continue;
    add_what_is_searched(db, id, project);
    add_drift_range(db, id, project);
  }
  return projects;
}

}  // namespace chirpgrid::server::store
