// What a server needs in order to go on from a backup.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <filesystem>
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// The numbers are stored.
enum class RestoreState : uint8_t {
  kUnusedBackup = 0,
  kCaughtUp = 1,    // The old data folder told what had been revoked since.
  kLockedDown = 2,  // It could not tell, so all that can be revoked was closed or held.
  kUnguarded = 3,   // An earlier release restored it, and did neither.
};

struct Restore {
  Time backup_made_at;
  std::string origin;  // The path of the data folder that the backup was made of.
  std::string origin_stamp;
  RestoreState state = RestoreState::kUnusedBackup;
  std::optional<Time> first_served_at;
};

void mark_as_backup(sqlite::Database& copy, Time made_at, const std::string& origin,
                    const std::string& origin_stamp);
// Nothing unless this database began as a backup.
std::optional<Restore> find_restore(sqlite::Database& db);
void note_serving(sqlite::Database& db, Time now);

// Copies who may do what from the database that the backup was made of, which stays attached to
// this connection. Throws sqlite::Error if that is damaged, or has been overwritten by a backup.
void catch_up_access(sqlite::Database& db, const std::filesystem::path& origin_database);
// The same for a database that was restored from that one. Neither is simply the later of the two,
// so this closes whatever is closed there, and opens nothing.
void add_revocations(sqlite::Database& db, const std::filesystem::path& successor_database);
void mark_caught_up(sqlite::Database& db);
// Holds every account and host, and ends every consent, invitation and publication.
void lock_down(sqlite::Database& db, Time now);

std::vector<AccountId> deleted_accounts(sqlite::Database& db);
std::vector<HostId> banned_hosts(sqlite::Database& db);

void hold_account(sqlite::Database& db, AccountId account);
void hold_host(sqlite::Database& db, HostId host);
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
