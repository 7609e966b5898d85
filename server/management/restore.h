// Keeps a restore from letting in somebody who was shut out after the backup.
//
// A backup, or any other copy of a data folder, cannot know what was revoked later, nor in which
// folders. So its first use closes everything: projects become private, invitations and the site's
// token end, and every account and host is held until the operator admits it. A held host's results
// are taken and paid, but it gets no work.
//
// If the original folder is at hand, its bans and keys are carried over first. That only spares the
// operator from redoing them. It lifts no hold.

#pragma once

#include <optional>
#include <string>

#include "server/store/accounts/restores.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

// Closes everything if the folder is a backup or a copy that has not been used yet. Call it before
// the folder is served, and before each change of the operator's, which it would overwrite.
void finish_restore(const store::DataFolder& folder);

// The folder that a restored one was copied from, if it is at hand.
std::optional<store::DataFolder> find_original(sqlite::Database& db, const store::DataFolder& copy);
// Carries over, or warns and returns false. At admission it closes an original that is not served.
bool take_over(const store::DataFolder& original, const store::DataFolder& copy, bool admitting);
// For commands that only look. It says on standard error if the folder is not a live one.
sqlite::Database open_to_view(const store::DataFolder& folder);

// Sentences for the operator: the moment that the server went back to, and what may be lost.
std::string describe_restore(const store::Restore& restore);

// One sentence, without its full stop.
std::string held_hosts_notice(int64_t held_hosts);

// For each start of the server. It logs a restore for a week, and for as long as hosts are held.
void warn_if_restored(sqlite::Database& db, Time now);

}  // namespace chirpgrid::server
