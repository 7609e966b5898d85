// What a server needs in order to go on from a backup.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// The numbers are stored. An earlier release left 3, which reads as kBackupOnly does.
enum class RestoreState : uint8_t {
  kUnusedBackup = 0,
  kCarriedOver = 1,  // It has what the original folder had revoked.
  kBackupOnly = 2,
};

struct Restore {
  Time went_back_to;
  std::string origin;  // The path of the data folder that the backup was made of.
  RestoreState state = RestoreState::kUnusedBackup;
  Time first_served_at;  // 0 until then.
};

// Whether the database is an unused backup, or was last live in a file with another stamp.
bool is_unfinished_restore(sqlite::Database& db, const std::string& file_stamp);
// With no `moment`, it takes when a host was last seen. With no `origin`, the path before this use.
void mark_as_backup(sqlite::Database& copy, std::optional<Time> moment, const std::string& origin);
// Nothing unless this database began as a backup or a copy.
std::optional<Restore> find_restore(sqlite::Database& db);
void note_serving(sqlite::Database& db, Time now);

int64_t count_uses(sqlite::Database& db);
void note_use(sqlite::Database& db, int64_t uses, const std::string& path);

// The stamp of the file that this database is a copy of.
std::string stamp_of_original(sqlite::Database& db);
// Copies who may do what from that file, which stays attached to this connection. Throws
// sqlite::Error if it is damaged, or has itself gone back to a backup.
void carry_over_access(sqlite::Database& db, const std::filesystem::path& original);
// Lifts no ban, so both may have gone on. A rehearsal becomes an unused backup again.
void carry_over_bans(sqlite::Database& db, const std::filesystem::path& original, bool rehearsal);
// The database will take itself for a copy, and so hold everybody if it is used again.
void mark_as_replaced(sqlite::Database& db);
// Holds every account and host, and ends every invitation and publication. This ends the restore.
void lock_down(sqlite::Database& db, const std::string& file_stamp, RestoreState state);

std::vector<HostId> banned_hosts(sqlite::Database& db);

// Leaves out those that are banned or revoked.
int64_t count_held_hosts(sqlite::Database& db);
// Ends the hold on one account and its hosts, or on all.
void admit(sqlite::Database& db, std::optional<AccountId> account);

// A unit's digest names it in any copy of the database, which its id does not.
std::string digest_of_leased_unit(sqlite::Database& db, LeaseId lease);

struct DigestedUnit {
  UnitId id{};
  std::string digest;
};
// Those whose results are still welcome.
std::vector<DigestedUnit> units_with_samples(sqlite::Database& db, std::string_view sha256);

bool is_lease_id_taken(sqlite::Database& db, LeaseId id);
Time time_of_lease_id(LeaseId id);
// As an expired one, which holds no unit but may be reported.
void reinsert_lease(sqlite::Database& db, LeaseId id, UnitId unit, const Device& device);

}  // namespace chirpgrid::server::store
