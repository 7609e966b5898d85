#pragma once

#include <optional>

#include "server/store/folder/data_folder.h"
#include "workunits/signals/ids.h"
#include "workunits/signals/pictures/pictures.h"

namespace chirpgrid::server {

// Nothing if there is no such signal. It takes about 0.2 s and 50 MB, and any thread may call it
// with a connection of its own. The answer lasts while the signal's row stays the same.
std::optional<SignalPictures> draw_signal(sqlite::Database& db, const store::DataFolder& folder,
                                          SignalId id);

}  // namespace chirpgrid::server
