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

// Writes what `from` sees to `to`, page by page.
void copy_database(sqlite::Database& from, sqlite::Database& to);

// Moves all of the WAL into the database's own file, which can then be renamed.
void empty_wal(sqlite::Database& db);

// With its WAL and index, if there are any.
void remove_database(const std::filesystem::path& file);

}  // namespace chirpgrid::server::store
