#include "server/store/folder/database_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <array>
#include <functional>

#include "server/store/folder/disk.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server::store {
namespace {

constexpr int64_t kBytesToRead = 256 << 10;  // The WAL's index starts at 32 KiB.

int64_t schema_of(sqlite::Database& db) { return db.integer("PRAGMA user_version").value_or(0); }

[[noreturn]] void throw_emptied(const DataFolder& folder) {
  throw sqlite::Error(SQLITE_CORRUPT, folder.database().string() +
                                          " is empty: all that it held is lost. Restore a backup");
}

// `fill` writes a database that takes the place of `file` if all goes well.
void write_database(const std::filesystem::path& file,
                    const std::function<void(sqlite::Database&)>& fill) {
  const std::filesystem::path draft = file.string() + ".new";
  remove_database(draft);
  try {
    sqlite::Database db(draft);
    fill(db);
    empty_wal(db);
  } catch (const std::exception&) {
    remove_database(draft);
    throw;
  }
  remove_database(file);
  std::filesystem::rename(draft, file);
  sync_folder(file.parent_path());
}

// Renaming the file keeps its stamp. A database that has a stamp keeps it, since it may be a copy.
void migrate_and_stamp(sqlite::Database& db) {
  sqlite::Transaction transaction(db);
  db.migrate(migrations());
  db.run(
      "INSERT INTO folder_identity (file_stamp) SELECT ? "
      "WHERE NOT EXISTS (SELECT 1 FROM folder_identity)",
      file_stamp(sqlite3_db_filename(db.handle(), "main")));
  transaction.commit();
}

void upgrade(const DataFolder& folder, sqlite::Database& db) {
  const OpenFile commit_lock(folder.commit_lock(), O_RDONLY | O_CREAT);
  commit_lock.lock();
  if (schema_of(db) >= std::ssize(migrations())) return;  // Another program has just done it.
  const OpenFile server_lock(folder.server_lock(), O_RDONLY | O_CREAT);
  if (!server_lock.try_lock()) {
    throw std::runtime_error(
        fmt::format("an older gpuserver is serving {}: stop it, so that this one can upgrade the "
                    "database",
                    folder.root().string()));
  }
  write_database(folder.database_before_upgrade(),
                 [&](sqlite::Database& copy) { copy_database(db, copy); });
  migrate_and_stamp(db);
  spdlog::info("upgraded the database. Its earlier form is in {}: delete that once all is well",
               folder.database_before_upgrade().string());
}

// It gets its name only when it is whole, so one that is found empty has been damaged.
void create_database(const DataFolder& folder) {
  if (std::filesystem::exists(folder.database())) return;
  const OpenFile commit_lock(folder.commit_lock(), O_RDONLY | O_CREAT);
  commit_lock.lock();
  if (std::filesystem::exists(folder.database())) return;
  if (std::filesystem::exists(folder.sample_folder())) {
    throw std::runtime_error(
        fmt::format("{} has samples but no database: it was lost, or this is an unfinished backup. "
                    "Restore a backup, or start in another folder",
                    folder.root().string()));
  }
  write_database(folder.database(), [](sqlite::Database& db) {
    migrate_and_stamp(db);
    insert_project(db, kDefaultProject, 0);
  });
}

}  // namespace

std::span<const std::string_view> migrations() {
  static constexpr auto kScripts = std::to_array<std::string_view>({
#include "migrations.inc"
  });
  return kScripts;
}

sqlite::Database DataFolder::open_or_create() const {
  make_root();
  create_database(*this);
  make_durable_folder(uploads());
  return open();
}

sqlite::Database DataFolder::open() const {
  // While the WAL's index exists, some connection has the room that reading needs.
  if (!std::filesystem::exists(existing().database() += "-shm"))
    draw_on_reserve(reserve(), kBytesToRead);
  // SQLite would take an empty file for a new database, and delete its WAL.
  if (std::filesystem::file_size(database()) == 0) throw_emptied(*this);
  sqlite::Database db(database());
  // secure_delete keeps a deleted account's name out of free space in the file.
  db.execute("PRAGMA secure_delete=FAST; PRAGMA journal_size_limit=67108864");
  const int64_t schema = schema_of(db);
  if (schema == 0) throw_emptied(*this);
  if (schema < std::ssize(migrations())) upgrade(*this, db);
  db.migrate(migrations());  // By now, this only refuses a newer schema.
  return db;
}

void copy_database(sqlite::Database& from, sqlite::Database& to) {
  sqlite3_backup* backup = sqlite3_backup_init(to.handle(), "main", from.handle(), "main");
  const int code = backup == nullptr ? SQLITE_ERROR : sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (code == SQLITE_DONE) return;
  throw sqlite::Error(code,
                      fmt::format("cannot copy the database to {}: {}",
                                  sqlite3_db_filename(to.handle(), "main"), sqlite3_errstr(code)));
}

void empty_wal(sqlite::Database& db) {
  const int code =
      sqlite3_wal_checkpoint_v2(db.handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  if (code == SQLITE_OK) return;
  throw sqlite::Error(
      code, fmt::format("{}: {}", sqlite3_db_filename(db.handle(), "main"), sqlite3_errstr(code)));
}

void remove_database(const std::filesystem::path& file) {
  for (const char* ending : {"-wal", "-shm", ""}) std::filesystem::remove(file.string() + ending);
}

}  // namespace chirpgrid::server::store
