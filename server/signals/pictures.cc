#include "server/signals/pictures.h"

#include "server/base/refusal.h"
#include "server/signals/stored_messages.h"
#include "server/store/signals/signal_pieces.h"
#include "server/store/signals/signals.h"
#include "server/store/work/units.h"

namespace chirpgrid::server {
namespace {

// Gives the reason if there are none.
std::string fetch_samples(sqlite::Database& db, const store::DataFolder& folder,
                          const store::MergeInput& input, SignalToDraw& source) {
  const UnitId unit = input.frame.unit;
  try {
    if (input.recorded_sha256) {
      source.recorded_samples = folder.load_samples(*input.recorded_sha256);
    } else {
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

std::optional<SignalPictures> draw_signal(sqlite::Database& db, const store::DataFolder& folder,
                                          SignalId id) {
  SignalToDraw source;
  std::string why_no_samples;
  {
    const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
    const std::optional<UnflaggedSignal> stored = store::find_stored_signal(db, id);
    if (!stored) return std::nullopt;
    const store::MergeInput input = store::merged_input(db, stored->row.unit_id);
    source = {stored->row.signal, parse_searched_unit(input), stored->detection,
              input.recorded_sha256.has_value()};
    why_no_samples = fetch_samples(db, folder, input, source);
  }
  SignalPictures pictures = reader_of(source.unit).draw(source);
  if (pictures.why_missing.empty()) pictures.why_missing = why_no_samples;
  return pictures;
}

}  // namespace chirpgrid::server
