#include "server/signals/catalogue.h"

#include "server/base/refusal.h"
#include "server/signals/events.h"
#include "server/store/work/units.h"
#include "workunits/signals/flags/flagger.h"
#include "workunits/signals/pictures/pass.h"

namespace chirpgrid::server {
namespace {

// Gives the reason if there are none.
std::string fetch_samples(sqlite::Database& db, const store::DataFolder& folder,
                          const store::MergeInput& input, SignalToDraw& source) {
  const UnitId unit = input.frame.unit;
  try {
    if (input.recorded_sha256)
      source.recorded_samples = folder.load_samples(*input.recorded_sha256);
    // Of a filterbank, only what cleaning changed is recorded.
    if (!input.recorded_sha256 ||
        source.unit.settings.samples().encoding() == v1::Samples::SPECTRA_POWER_UINT8) {
      source.unit.settings.mutable_samples()->set_data(
          folder.load_samples(store::unit_input(db, unit).samples_sha256));
    }
  } catch (const Refusal&) {
    return store::samples_were_freed(db, unit)
               ? "The operator has freed this recording's samples, so there is nothing to draw "
                 "from."
               : "The samples of this signal are missing or damaged on the server.";
  }
  return "";
}

}  // namespace

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query) {
  store::StoredCatalogue catalogue(db);
  return list_signals(catalogue, query);
}

int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough) {
  if (!query.filters_by_flags()) return store::count_stored_signals(db, query, enough);
  SignalQuery all = query;
  all.offset = 0;
  all.limit = enough;
  int64_t count = 0;
  store::StoredCatalogue catalogue(db);
  for_each_signal(catalogue, all, [&](const SignalRow&) { ++count; });
  return count;
}

std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id) {
  store::StoredCatalogue catalogue(db);
  std::optional<UnflaggedSignal> stored = store::find_stored_signal(db, id);
  if (!stored) return std::nullopt;
  Flagger(catalogue).flag(*stored);

  return SignalDetail{stored->row,
                      store::finders_of(db, store::central_pieces(db, stored->row.id))};
}

std::optional<SignalPictures> draw_signal(sqlite::Database& db, const store::DataFolder& folder,
                                          SignalId id) {
  store::StoredCatalogue catalogue(db);
  const std::optional<UnflaggedSignal> stored = store::find_stored_signal(db, id);
  if (!stored) return std::nullopt;
  const store::MergeInput input = store::merged_input(db, stored->row.unit_id);
  SignalToDraw source{stored->row.signal, parse_searched_unit(input), stored->detection,
                      input.recorded_sha256.has_value()};
  const std::string why_no_samples = fetch_samples(db, folder, input, source);
  SignalPictures pictures = reader_of(source.unit).draw(source);
  if (pictures.plots.why_missing().empty()) pictures.plots.set_why_missing(why_no_samples);
  const DrawnSignal drawn{&stored->row, &pictures};
  show_whole_passes(catalogue, *stored_scans(db, folder), {&drawn, 1});
  return pictures;
}

}  // namespace chirpgrid::server
