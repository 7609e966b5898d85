#include "server/signals/catalogue.h"

#include <set>

#include "server/signals/stored_messages.h"
#include "server/store/work/units.h"
#include "workunits/signals/flags/flagger.h"

namespace chirpgrid::server {
namespace {

void add_piece_to_detail(sqlite::Database& db, store::PieceId piece, SignalDetail& detail) {
  const Hits own = store::hits_of_piece(db, piece);
  const store::MergeInput input = store::merged_input(db, own.at(0).unit);
  const SearchedUnit unit = parse_searched_unit(input);
  const std::vector<v1::Detection> detections = detections_of(reader_of(unit), unit);
  for (const uint32_t index : store::members_of_piece(db, piece)) {
    v1::Detection detection = detections.at(index);
    detection.set_time_s(unit.frame.start_s + detection.time_s());
    detail.detections.push_back(
        {unit.frame.unit, std::move(detection), std::ranges::count(own, index, &Hit::index) == 0});
  }
  detail.finders.push_back(store::finder_of_result(db, input.result.value()));
}

}  // namespace

v1::Unit StoredCatalogue::unit_settings(UnitId id) {
  return parse_message<v1::Unit>(store::unit_input(db_, id).settings);
}

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query) {
  StoredCatalogue catalogue(db);
  return list_signals(catalogue, query);
}

int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough) {
  if (!query.filters_by_flags()) return store::count_stored_signals(db, query, enough);
  SignalQuery all = query;
  all.offset = 0;
  all.limit = enough;
  int64_t count = 0;
  StoredCatalogue catalogue(db);
  for_each_signal(catalogue, all, [&](const SignalRow&) { ++count; });
  return count;
}

std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id) {
  StoredCatalogue catalogue(db);
  std::optional<UnflaggedSignal> stored = store::find_stored_signal(db, id);
  if (!stored) return std::nullopt;
  Flagger(catalogue).flag(*stored);

  SignalDetail detail;
  detail.row = stored->row;
  for (const store::PieceId piece : store::central_pieces(db, detail.row.id)) {
    add_piece_to_detail(db, piece, detail);
  }
  std::ranges::stable_sort(detail.detections, {}, [](const SignalDetection& one) {
    return std::pair(one.side_effect, -one.detection.peak_power());
  });
  std::ranges::stable_sort(detail.finders, {}, &store::Finder::reported_at);
  std::vector<store::Finder> all = std::exchange(detail.finders, {});
  std::set<AccountId> named;
  for (store::Finder& finder : all) {
    if (named.insert(finder.account_id).second) detail.finders.push_back(std::move(finder));
  }
  return detail;
}

}  // namespace chirpgrid::server
