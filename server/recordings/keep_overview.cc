#include "server/recordings/keep_overview.h"

#include "server/store/recordings/overviews.h"
#include "workunits/input_error.h"
#include "workunits/intake/input_walk.h"
#include "workunits/intake/request.h"
#include "workunits/overview/overview.h"

namespace chirpgrid::server {

void keep_overview(store::Writer& writer, RecordingId id, Recording& recording,
                   const Selection& selection) {
  const std::string ranges = selection_json(selection);
  if (store::has_overview(writer.db(), id, ranges)) return;
  try {
    const v1::RecordingOverview overview = measure_overview(recording, selection);
    writer.transact([&] { store::save_overview(writer.db(), id, ranges, overview); });
  } catch (const InputError& error) {
    tell(recording.description().name,
         std::string("warning: its page will have no picture: ") + error.what());
  }
}

}  // namespace chirpgrid::server
