// Keeps the restore of a backup from undoing what was revoked after the backup was made.
//
// Only the old data folder knows what that was, with the folders that were restored from it before.
// The restored database catches up with all of them that can be read. If one cannot, the server
// also assumes the worst: it closes all that is public, and holds every host, whose results it
// takes but which gets no work until the operator admits it.

#pragma once

#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

// Does nothing unless the folder is a backup that has not been used yet. Call it before the folder
// is served, and before any change of the operator's, which it would overwrite.
void finish_restore(const store::DataFolder& folder);

}  // namespace chirpgrid::server
