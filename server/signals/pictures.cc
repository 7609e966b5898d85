#include "workunits/signals/pictures/pictures.h"

#include "server/base/refusal.h"
#include "server/signals/stored_messages.h"
#include "server/store/signals/signal_pieces.h"
#include "server/store/signals/signals.h"
#include "server/store/work/units.h"
#include "workunits/signals/pictures/sighting.h"
#include "workunits/split/recorded_samples.h"

namespace chirpgrid::server {
namespace {

// Gives the reason if there are none.
std::string fetch_samples(sqlite::Database& db, const store::DataFolder& folder,
                          const store::MergeInput& input, Sighting& sighting) {
  const UnitId unit = sighting.frame.unit;
  sighting.was_cleaned = input.recorded_sha256.has_value();
  try {
    if (sighting.was_cleaned) {
      sighting.samples = decode_recorded_samples(folder.load_samples(*input.recorded_sha256));
    } else {
      v1::Samples samples = sighting.unit.samples();
      samples.set_data(folder.load_samples(store::unit_input(db, unit).samples_sha256));
      sighting.samples = decode_samples(samples);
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
  Sighting sighting;
  SignalPictures pictures;
  {
    const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
    const std::optional<store::StoredSignal> stored = store::find_stored_signal(db, id);
    if (!stored) return std::nullopt;
    const store::MergeInput input = store::merged_input(db, stored->row.unit_id);
    sighting.signal = stored->row.signal;
    sighting.frame = input.frame;
    sighting.unit = parse_stored<v1::Unit>(input.settings);
    sighting.plan = make_plan(sighting.unit);
    follow_detection(stored_findings(input), stored->detection, sighting);
    pictures.why_missing = fetch_samples(db, folder, input, sighting);
  }
  if (pictures.why_missing.empty()) {
    pictures.waterfall = draw_waterfall(sighting);
    pictures.spectra = draw_spectra(sighting);
  }
  pictures.profile = draw_profile(sighting);
  return pictures;
}

}  // namespace chirpgrid::server
