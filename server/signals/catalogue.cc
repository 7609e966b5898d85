#include "server/signals/catalogue.h"

#include <set>

#include "chirpgrid/v1/result.pb.h"
#include "server/signals/stored_messages.h"
#include "server/store/signals/signal_pieces.h"
#include "server/store/signals/signals.h"
#include "workunits/signals/flags/flagger.h"

namespace chirpgrid::server {
namespace {

bool filters_by_flags(const SignalQuery& query) {
  return !query.with_flags.empty() || !query.without_flags.empty();
}

void scan_flagged(sqlite::Database& db, SignalQuery query,
                  const std::function<void(SignalRow&)>& visit) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  int64_t to_skip = 0;
  int64_t wanted = query.limit.value_or(std::numeric_limits<int64_t>::max());
  if (wanted <= 0) return;
  if (filters_by_flags(query)) {
    to_skip = std::exchange(query.offset, 0);
    query.limit.reset();
  }
  Flagger flagger(db);
  store::scan_signals(db, query, [&](store::StoredSignal& stored) {
    if (!flagger.flag(stored, query) || to_skip-- > 0) return true;
    visit(stored.row);
    return --wanted > 0;
  });
}

void add_piece_to_detail(sqlite::Database& db, store::PieceId piece, SignalDetail& detail) {
  const Hits own = store::hits_of_piece(db, piece);
  const store::MergeInput input = store::merged_input(db, own.at(0).unit);
  const store::Findings findings = stored_findings(input);
  for (const uint32_t index : store::members_of_piece(db, piece)) {
    const v1::Detection& d = findings.at(index);
    detail.detections.push_back({.unit_id = input.frame.unit,
                                 .type = static_cast<SignalType>(d.type()),
                                 .time_s = input.frame.start_s + d.time_s(),
                                 .frequency_hz = d.detection_frequency_hz(),
                                 .drift_hz_per_s = d.chirp_rate_hz_per_s(),
                                 .power = d.peak_power(),
                                 .fft_length = d.fft_length(),
                                 .period_s = d.period_s(),
                                 .delay_s = d.delay_s(),
                                 .side_effect = std::ranges::count(own, index, &Hit::index) == 0});
  }
  detail.finders.push_back(store::finder_of_result(db, input.result.value()));
}

}  // namespace

void for_each_signal(sqlite::Database& db, const SignalQuery& query,
                     const std::function<void(const SignalRow&)>& visit) {
  scan_flagged(db, query, [&](SignalRow& row) {
    locate_loose_unit(db, row);
    visit(row);
  });
}

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query) {
  std::vector<SignalRow> rows;
  for_each_signal(db, query, [&](const SignalRow& row) { rows.push_back(row); });
  return rows;
}

int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough) {
  if (!filters_by_flags(query)) return store::count_stored_signals(db, query, enough);
  SignalQuery all = query;
  all.offset = 0;
  all.limit = enough;
  int64_t count = 0;
  scan_flagged(db, all, [&](const SignalRow&) { ++count; });
  return count;
}

std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  std::optional<store::StoredSignal> stored = store::find_stored_signal(db, id);
  if (!stored) return std::nullopt;
  Flagger(db).flag(*stored);
  locate_loose_unit(db, stored->row);

  SignalDetail detail;
  detail.row = stored->row;
  for (const store::PieceId piece : store::central_pieces(db, detail.row.id)) {
    add_piece_to_detail(db, piece, detail);
  }
  std::ranges::stable_sort(detail.detections, {}, [](const SignalDetection& detection) {
    return std::pair(detection.side_effect, -detection.power);
  });
  std::ranges::stable_sort(detail.finders, {}, &Finder::reported_at);
  std::vector<Finder> all = std::exchange(detail.finders, {});
  std::set<AccountId> named;
  for (Finder& finder : all) {
    if (named.insert(finder.account_id).second) detail.finders.push_back(std::move(finder));
  }
  return detail;
}

}  // namespace chirpgrid::server
