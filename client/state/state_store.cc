#include "client/state/state_store.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "common/crypto.h"
#include "common/files.h"
#include "common/os.h"

namespace chirpgrid {
namespace {

constexpr const char* kDatabaseFile = "state.sqlite";
constexpr const char* kIdentityFile = "identity";
constexpr const char* kIdentityFact = "identity";

constexpr std::array<std::string_view, 1> kStateMigrations{R"(
  CREATE TABLE tasks (lease_id INTEGER PRIMARY KEY, body BLOB NOT NULL);
  CREATE TABLE facts (name TEXT PRIMARY KEY, body BLOB NOT NULL);
)"};

// Each body ends in its own hash, because SQLite does not notice a changed byte within a value.
std::string sealed(const std::string& body) { return body + sha256_hex(body); }

std::optional<std::string> unsealed(const std::string& text) {
  constexpr size_t kHashSize = 64;
  if (text.size() < kHashSize) return std::nullopt;
  std::string body = text.substr(0, text.size() - kHashSize);
  return text.ends_with(sha256_hex(body)) ? std::optional(body) : std::nullopt;
}

// The deepest part of the path that is there decides, since the rest would be made in it.
std::string folder_fault(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::path part = std::filesystem::absolute(folder);
  while (!exists(symlink_status(part, error)) && part.has_relative_path())
    part = part.parent_path();
  const std::filesystem::file_status target = status(part, error);
  if (!exists(target)) {
    const std::string cause = error == std::errc::no_such_file_or_directory
                                  ? "is not there. Is its disk mounted?"
                                  : "cannot be reached: " + error.message();
    return fmt::format("{} is a link to {}, which {}", part.string(),
                       read_symlink(part, error).string(), cause);
  }
  if (!is_directory(target)) return part.string() + " is not a folder";
  error = why_folder_is_unwritable(part);
  return error ? fmt::format("{} cannot be written: {}", part.string(), error.message()) : "";
}

}  // namespace

StateStore::StateStore(const std::filesystem::path& folder) : folder_(folder) {
  try {
    open_database();
  } catch (const sqlite::Error& error) {
    if (!error.is_damaged()) throw;
    database_.reset();
    const std::string file = folder / kDatabaseFile;
    std::filesystem::remove(file + "-wal");
    std::filesystem::remove(file + "-shm");
    std::filesystem::rename(file, file + ".damaged");
    spdlog::warn("{} was damaged ({}), and is set aside. The server will send its units again",
                 file, error.what());
    open_database();
  }
  identity_.ParseFromString(facts_[kIdentityFact]);
  const v1::Identity copy = identity_in(folder);
  if (copy.revision() > identity_.revision()) identity_ = copy;
}

v1::Identity StateStore::identity_in(const std::filesystem::path& folder) {
  v1::Identity copy;
  copy.ParseFromString(unsealed(system_file(folder / kIdentityFile)).value_or(""));
  return copy;
}

void StateStore::open_database() {
  // It holds the token. SQLite gives its other files the permissions of this one.
  const std::filesystem::path file = folder_ / kDatabaseFile;
  if (!path_exists(file)) write_file_atomically(file, "", FileAccess::kOwnerOnly);
  database_ = std::make_unique<sqlite::Database>(file);
  if (auto check = database_->query("PRAGMA quick_check(1)"); check.next()) {
    if (check.text(0) != "ok") throw sqlite::Error(SQLITE_CORRUPT, check.text(0));
  }
  database_->migrate(kStateMigrations);
  for (auto rows = database_->query("SELECT name, body FROM facts"); rows.next();) {
    if (const auto body = unsealed(rows.text(1))) facts_[rows.text(0)] = *body;
  }
}

v1::Identity StateStore::identity() {
  const std::scoped_lock lock(memory_mutex_);
  return identity_;
}

void StateStore::save_identity(v1::Identity identity) {
  identity.set_revision(this->identity().revision() + 1);
  const std::string body = identity.SerializeAsString();
  write_file_atomically(folder_ / kIdentityFile, sealed(body), FileAccess::kOwnerOnly);
  {
    const std::scoped_lock lock(memory_mutex_);
    identity_ = std::move(identity);
  }
  put_fact(kIdentityFact, body);
  flush();
}

std::vector<v1::Task> StateStore::load_tasks() {
  const std::scoped_lock lock(database_mutex_);
  std::vector<v1::Task> tasks;
  for (auto rows = database_->query("SELECT lease_id, body FROM tasks"); rows.next();) {
    const auto body = unsealed(rows.text(1));
    if (v1::Task task; body && task.ParseFromString(*body)) {
      tasks.push_back(std::move(task));
    } else {
      erase_task(rows.integer(0));
    }
  }
  return tasks;
}

void StateStore::put_task(const v1::Task& task) {
  std::string body = task.SerializeAsString();
  const std::scoped_lock lock(memory_mutex_);
  unsaved_.tasks[task.lease().id()] = std::move(body);
}

void StateStore::erase_task(uint64_t lease_id) {
  const std::scoped_lock lock(memory_mutex_);
  unsaved_.tasks[lease_id] = std::nullopt;
}

std::string StateStore::fact(const std::string& name) {
  const std::scoped_lock lock(memory_mutex_);
  return facts_[name];
}

void StateStore::put_fact(const std::string& name, const std::string& value) {
  const std::scoped_lock lock(memory_mutex_);
  facts_[name] = value;
  unsaved_.facts[name] = value;
}

void StateStore::flush() {
  const std::scoped_lock writing(database_mutex_);
  Changes changes;
  {
    const std::scoped_lock lock(memory_mutex_);
    std::swap(changes, unsaved_);
  }
  if (changes.tasks.empty() && changes.facts.empty()) return;
  try {
    write(changes);
  } catch (const sqlite::Error&) {
    const std::scoped_lock lock(memory_mutex_);
    unsaved_.tasks.merge(changes.tasks);  // Newer changes win.
    unsaved_.facts.merge(changes.facts);
    throw;
  }
}

void StateStore::write(const Changes& changes) {
  sqlite::Transaction transaction(*database_);
  for (const auto& [lease_id, body] : changes.tasks) {
    if (body) {
      database_->run("REPLACE INTO tasks VALUES (?, ?)", lease_id, sqlite::Blob{sealed(*body)});
    } else {
      database_->run("DELETE FROM tasks WHERE lease_id = ?", lease_id);
    }
  }
  for (const auto& [name, body] : changes.facts) {
    database_->run("REPLACE INTO facts VALUES (?, ?)", name, sqlite::Blob{sealed(body)});
  }
  transaction.commit();
}

std::string data_folder_fault(const std::filesystem::path& data_dir) {
  std::string fault = folder_fault(data_dir);
  // The samples take the most room, so an owner may have linked them to another disk.
  return fault.empty() ? folder_fault(data_dir / "samples") : fault;
}

}  // namespace chirpgrid
