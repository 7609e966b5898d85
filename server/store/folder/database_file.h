// A data folder's database as a file: making it, copying it, and bringing it up to date.

#pragma once

#include <filesystem>

#include <span>
#include <string_view>
#include "common/sqlite.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// The scripts in ../schema/, in the order of their numbers. A released one never changes.
std::span<const std::string_view> migrations();

// Makes the database, with the default project, unless there is one. It gets its name only when it
// is whole, so one that is found empty has been damaged. Throws if the folder has samples already.
void create_database(const DataFolder& folder);

// A connection to the database, which must exist. An older schema is migrated, once a copy has been
// put aside and unless a server still runs on it. Throws sqlite::Error for an emptied file.
sqlite::Database connect_to_database(const DataFolder& folder);

// Writes what `from` sees to `to`, page by page.
void copy_database(sqlite::Database& from, sqlite::Database& to);

// Moves all of the WAL into the database's own file, which can then be renamed.
void empty_wal(sqlite::Database& db);

// With its WAL and index, if there are any.
void remove_database(const std::filesystem::path& file);

}  // namespace chirpgrid::server::store
