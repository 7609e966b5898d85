#include "server/store/signals/signals.h"

#include <fmt/ranges.h>

#include <limits>
#include <map>

#include "server/store/rows.h"
#include "server/store/signals/labels.h"
#include "server/store/work/units.h"
#include "workunits/analysis.h"

namespace chirpgrid::server::store {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr size_t kMostKeptOrigins = 50'000;

std::string signals_where(std::string_view condition) {
  return "SELECT id, type, time_s, frequency_hz, drift_hz_per_s, frequency_error_hz, "
         "drift_error_hz_per_s, power, noise_chance, fft_length, resolution_hz, period_s, delay_s, "
         "first_s, last_s, low_hz, high_hz, detections, cn0_hz, broadband, dc, polarisation, "
         "unit_id, detection "
         "FROM signals s WHERE " +
         std::string(condition);
}

constexpr int kUnitColumn = 22;

template <class Numbered>
void read_numbered_signal(const sqlite::Rows& rows, Numbered& numbered) {
  Signal& s = numbered.signal;
  read_columns(rows, numbered.id, s.type, s.time_s, s.frequency_hz, s.drift_hz_per_s,
               s.frequency_error_hz, s.drift_error_hz_per_s, s.power, s.noise_chance, s.fft_length,
               s.resolution_hz, s.period_s, s.delay_s, s.first_s, s.last_s, s.low_hz, s.high_hz,
               s.detections, s.cn0_hz, s.broadband, s.dc, s.polarisation);
}

void read_origin(const sqlite::Rows& rows, UnflaggedSignal& stored) {
  SignalRow& row = stored.row;
  Receiver receiver;
  bool holds_spectra = false;
  read_columns(rows, row.project_id, row.project, row.unit_id, row.unit, row.recording_id,
               row.recording, row.source, row.start, row.frequency_is_offset,
               row.right_ascension_hours, row.declination_degrees, stored.off_target,
               stored.duration_s, row.polarisation, receiver.center_hz, receiver.rate_hz,
               receiver.is_channel, receiver.band_center_hz, holds_spectra, row.cadence);
  if (row.polarisation && !holds_spectra) stored.receiver = receiver;
}

// What all the signals of a unit share. A recording's centre is that of its first segment.
UnflaggedSignal origin_of_unit(sqlite::Database& db, UnitId unit) {
  return only_row<UnflaggedSignal>(
      db.query(
          "SELECT p.id, p.name, n.id, i.name, r.id, r.name, source_name, start_unix_s, "
          "r.id IS NOT NULL AND r.center_frequency_hz IS NULL, right_ascension_hours, "
          "declination_degrees, off_target, r.duration_s, t.polarisation, t.center_frequency_hz, "
          "t.sample_rate_hz, EXISTS (SELECT 1 FROM recording_streams WHERE recording_id = r.id "
          "AND channel = 1), t.center_frequency_hz + coalesce(r.center_frequency_hz - "
          "(SELECT center_frequency_hz FROM recording_streams WHERE recording_id = r.id "
          "AND channel = t.channel AND polarisation = t.polarisation AND segment = 0), 0), "
          "t.holds_spectra, r.cadence "
          "FROM units n CROSS JOIN projects p ON p.id = n.project_id "
          "CROSS JOIN unit_inputs i ON i.unit_id = n.id "
          "LEFT JOIN recording_units u ON u.unit_id = n.id "
          "LEFT JOIN recording_streams t ON t.id = stream_id "
          "LEFT JOIN recordings r ON r.id = t.recording_id WHERE n.id = ?",
          unit),
      read_origin);
}

// A filter by flags reads every row, so what rows share is looked up only once.
class SignalReader {
 public:
  explicit SignalReader(sqlite::Database& db) : db_(db), has_labels_(has_labels(db)) {}

  UnflaggedSignal read(const sqlite::Rows& rows) {
    const UnitId unit{rows.integer(kUnitColumn)};
    if (origins_.size() > kMostKeptOrigins) origins_.clear();
    auto origin = origins_.find(unit);
    if (origin == origins_.end()) origin = origins_.emplace(unit, origin_of_unit(db_, unit)).first;
    UnflaggedSignal stored = origin->second;
    read_numbered_signal(rows, stored.row);
    if (stored.row.signal.polarisation) stored.row.polarisation = stored.row.signal.polarisation;
    read_column(rows, kUnitColumn + 1, stored.detection);
    if (has_labels_) {
      Verdict verdict = verdict_on(db_, stored.row.id);
      stored.row.label = verdict.label;
      stored.row.note = std::move(verdict.note);
    }
    return stored;
  }

 private:
  sqlite::Database& db_;
  bool has_labels_;
  std::map<UnitId, UnflaggedSignal> origins_;
};

std::string_view column_of(SignalOrder order) {
  constexpr std::array kColumns{"power",  "frequency_hz", "drift_hz_per_s",
                                "time_s", "noise_chance", "s.id"};
  return kColumns.at(static_cast<size_t>(order));
}

// SQLite has no statistics to choose an index by. A unary plus keeps it from using that column's,
// so that it walks the one in the wanted order, unless a filter is known to be narrow.
std::string filter_sql(const SignalQuery& query) {
  const bool by_power = query.order == SignalOrder::kPower;
  std::string sql = "1";
  if (query.projects && query.projects->size() == 1 && by_power && !query.recording) {
    sql = "s.project_id = json_extract(?1, '$[0]')";
  } else if (query.projects) {
    sql = "+s.project_id IN (SELECT value FROM json_each(?1))";
  }
  if (query.recording) sql += " AND s.recording_id = ?2";
  if (!query.types.empty()) sql += " AND (1 << type) & ?3";
  if (!query.labels.empty()) sql += " AND " + label_condition(query.labels);
  const bool narrow = query.frequency_hz.least && query.frequency_hz.most;
  const std::array<std::pair<std::string_view, Bounds>, 6> ranges{
      {{"frequency_hz", query.frequency_hz},
       {"drift_hz_per_s", query.drift_hz_per_s},
       {"abs(drift_hz_per_s)", query.drift_size_hz_per_s},
       {"time_s", query.time_s},
       {"power", query.power},
       {"noise_chance", query.noise_chance}}};
  int parameter = 4;
  for (const auto& [column, bounds] : ranges) {
    const bool indexed = column == (narrow ? "frequency_hz" : column_of(query.order));
    if (bounds.least || bounds.most) {
      sql += fmt::format(" AND {}{} BETWEEN ?{} AND ?{}", indexed ? "" : "+", column, parameter,
                         parameter + 1);
    }
    parameter += 2;
  }
  return sql;
}

// The SQL has filter_sql's parameters, and then a limit and an offset.
sqlite::Rows run_filtered(sqlite::Database& db, const std::string& sql, const SignalQuery& query,
                          int64_t limit, int64_t offset) {
  std::optional<std::string> projects;
  if (query.projects) projects = ids_json(*query.projects);
  int types = 0;
  for (const v1::Detection::Type type : query.types) types |= 1 << static_cast<int>(type);
  const auto least = [](const Bounds& bounds) { return bounds.least.value_or(-kEndless); };
  const auto most = [](const Bounds& bounds) { return bounds.most.value_or(kEndless); };
  return db.query(sql, projects, query.recording, types, least(query.frequency_hz),
                  most(query.frequency_hz), least(query.drift_hz_per_s), most(query.drift_hz_per_s),
                  least(query.drift_size_hz_per_s), most(query.drift_size_hz_per_s),
                  least(query.time_s), most(query.time_s), least(query.power), most(query.power),
                  least(query.noise_chance), most(query.noise_chance), limit, offset);
}

bool within(const Bounds& bounds, double value) {
  return value >= bounds.least.value_or(value) && value <= bounds.most.value_or(value);
}

bool passes(const SignalQuery& query, const v1::Detection& d) {
  return (query.types.empty() || std::ranges::count(query.types, d.type())) &&
         within(query.frequency_hz, d.detection_frequency_hz()) &&
         within(query.drift_hz_per_s, d.chirp_rate_hz_per_s()) &&
         within(query.drift_size_hz_per_s, std::abs(d.chirp_rate_hz_per_s())) &&
         within(query.time_s, d.time_s()) && within(query.power, d.peak_power());
}

// By the index of the detection. Empty if the result has not been merged yet.
std::map<uint32_t, SignalId> signals_of_result(sqlite::Database& db, UnitId unit, ResultId result) {
  std::map<uint32_t, SignalId> signals;
  sqlite::Rows rows = db.query(
      "SELECT value, signal_id FROM merged_units JOIN signal_pieces USING (unit_id), "
      "json_each(members) WHERE unit_id = ? AND result_id = ?",
      unit, result);
  while (rows.next()) signals[static_cast<uint32_t>(rows.integer(0))] = SignalId{rows.integer(1)};
  return signals;
}

// Says whether its detections could be read.
bool gather_detections(sqlite::Database& db, const SignalQuery& query, const DetectionReader& read,
                       UnitId unit) {
  const MergeInput input = merge_input(db, unit);
  const std::optional<std::vector<v1::Detection>> detections = read(input);
  if (!detections) return false;
  const std::map<uint32_t, SignalId> signals = signals_of_result(db, unit, input.result.value());
  for (uint32_t i = 0; i < detections->size(); ++i) {
    v1::Detection detection = detections->at(i);
    detection.set_time_s(input.frame.start_s + detection.time_s());
    const bool counts =
        detection.type() == v1::Detection::AUTOCORRELATION ||
        within({input.frame.low_hz, input.frame.high_hz}, detection.detection_frequency_hz());
    if (!counts || !passes(query, detection)) continue;
    std::optional<SignalId> signal;
    if (signals.contains(i)) signal = signals.at(i);
    db.run("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?)", unit, input.recording, signal,
           detection.peak_power(), sqlite::Blob{detection.SerializeAsString()});
  }
  return true;
}

}  // namespace

void StoredCatalogue::scan(const SignalQuery& query,
                           const std::function<bool(UnflaggedSignal&)>& visit) {
  const std::string sql = signals_where(
      fmt::format("{0} ORDER BY {1} {2}, s.id {2} LIMIT ?16 OFFSET ?17", filter_sql(query),
                  column_of(query.order), query.descending ? "DESC" : "ASC"));
  sqlite::Rows rows = run_filtered(db_, sql, query, query.limit.value_or(-1), query.offset);
  for (SignalReader reader(db_); rows.next();) {
    UnflaggedSignal stored = reader.read(rows);
    if (!visit(stored)) return;
  }
}

int64_t count_stored_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough) {
  const std::string sql =
      fmt::format("SELECT count(*) FROM (SELECT 1 FROM signals s WHERE {} LIMIT ?16 OFFSET ?17)",
                  filter_sql(query));
  return only_row<int64_t>(run_filtered(db, sql, query, enough, 0));
}

std::optional<UnflaggedSignal> find_stored_signal(sqlite::Database& db, SignalId id) {
  sqlite::Rows rows = db.query(signals_where("id = ?"), merged_signal_id(db, id));
  if (!rows.next()) return std::nullopt;
  return SignalReader(db).read(rows);
}

std::vector<NumberedSignal> StoredCatalogue::signals_meeting(RecordingId recording, double low_hz,
                                                             double high_hz) {
  // The widest box of each width_class.
  constexpr std::array kWidestHz{256.0, 16384.0, kEndless};
  static const std::string kSql = signals_where(
      "recording_id = ? AND width_class = ? AND low_hz BETWEEN ? AND ? AND high_hz >= ?");
  std::vector<NumberedSignal> found;
  for (size_t width = 0; width < kWidestHz.size(); ++width) {
    sqlite::Rows rows =
        db_.query(kSql, recording, width, low_hz - kWidestHz.at(width), high_hz, low_hz);
    while (rows.next()) read_numbered_signal(rows, found.emplace_back());
  }
  return found;
}

std::vector<NumberedSignal> StoredCatalogue::strongest_of(RecordingId recording, int count) {
  return all_rows<NumberedSignal>(
      db_.query(signals_where("recording_id = ? ORDER BY power DESC LIMIT ?"), recording, count),
      read_numbered_signal);
}

std::vector<OffTargetScan> StoredCatalogue::off_target_scans(ProjectId project) {
  return all_rows<OffTargetScan>(
      db_.query("SELECT id, start_unix_s, duration_s, center_frequency_hz IS NULL FROM recordings "
                "WHERE project_id = ? AND off_target ORDER BY id",
                project),
      [](const sqlite::Rows& rows, OffTargetScan& scan) {
        read_columns(rows, scan.id, scan.start, scan.duration_s, scan.frequency_is_offset);
      });
}

RecordedBand StoredCatalogue::band_of_recording(RecordingId recording) {
  return only_row<RecordedBand>(
      db_.query("SELECT min(center_frequency_hz - sample_rate_hz / 2), "
                "max(center_frequency_hz + sample_rate_hz / 2) FROM recording_streams "
                "WHERE recording_id = ?",
                recording));
}

v1::Unit StoredCatalogue::unit_settings(UnitId id) {
  return parse_message<v1::Unit>(unit_input(db_, id).settings);
}

std::vector<Stream> segments_of_recording(sqlite::Database& db, RecordingId recording) {
  return all_rows<Stream>(
      db.query("SELECT sample_rate_hz, avg(center_frequency_hz), start_s, samples "
               "FROM recording_streams WHERE recording_id = ? GROUP BY segment ORDER BY segment",
               recording),
      [](const sqlite::Rows& rows, Stream& stream) {
        read_columns(rows, stream.sample_rate_hz, stream.center_frequency_hz, stream.start_s,
                     stream.samples);
      });
}

bool samples_were_freed(sqlite::Database& db, UnitId unit) {
  return db.integer("SELECT freed FROM recording_units WHERE unit_id = ?", unit).value_or(0) != 0;
}

std::vector<Finder> finders_of(sqlite::Database& db, const std::vector<PieceId>& pieces) {
  // SQLite takes the other columns from the row that has the minimum.
  return all_rows<Finder>(
      db.query("SELECT a.id, iif(a.key_hash IS NULL OR a.banned, '', a.name), m.name, "
               "min(r.reported_at) FROM json_each(?) CROSS JOIN signal_pieces p ON p.id = value "
               "CROSS JOIN merged_units u ON u.unit_id = p.unit_id "
               "CROSS JOIN results r ON r.id = u.result_id JOIN devices d ON d.id = r.device_id "
               "JOIN hosts h ON h.id = d.host_id JOIN accounts a ON a.id = h.account_id "
               "JOIN models m ON m.id = d.model_id GROUP BY a.id ORDER BY 4",
               ids_json(pieces)));
}

std::vector<UnitId> for_each_detection(sqlite::Database& db, const SignalQuery& query,
                                       const DetectionReader& read,
                                       const std::function<void(const UnitDetection&)>& visit) {
  // Its end rolls the temporary table back.
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  db.execute(
      "CREATE TEMP TABLE unsorted "
      "(unit_id INTEGER, recording_id INTEGER, signal_id INTEGER, power REAL, record BLOB)");
  sqlite::Rows units = db.query(
      "SELECT u.id, project_id FROM units u LEFT JOIN recording_units ON unit_id = u.id "
      "LEFT JOIN searches s ON s.id = search_id "
      "WHERE result_id IS NOT NULL AND (?1 IS NULL OR recording_id = ?1) ORDER BY u.id",
      query.recording);
  std::vector<UnitId> damaged;
  while (units.next()) {
    if (query.projects && !std::ranges::count(*query.projects, ProjectId{units.integer(1)}))
      continue;
    const UnitId unit{units.integer(0)};
    if (!gather_detections(db, query, read, unit)) damaged.push_back(unit);
  }

  sqlite::Rows sorted = db.query(
      "SELECT p.name, i.name, coalesce(r.name, ''), signal_id, record FROM unsorted "
      "JOIN unit_inputs i USING (unit_id) JOIN units u ON u.id = unit_id "
      "JOIN projects p ON p.id = u.project_id LEFT JOIN recordings r ON r.id = recording_id "
      "ORDER BY power DESC, unsorted.rowid LIMIT ? OFFSET ?",
      query.limit.value_or(-1), query.offset);
  for (UnitDetection row; sorted.next();) {
    read_columns(sorted, row.project, row.unit, row.recording, row.signal);
    row.detection.ParseFromString(sorted.text(4));
    visit(row);
  }
  return damaged;
}

}  // namespace chirpgrid::server::store
