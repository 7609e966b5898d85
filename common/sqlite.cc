#include "common/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <chrono>
#include <thread>

namespace chirpgrid::sqlite {
namespace {

constexpr std::chrono::milliseconds kLockWait = std::chrono::seconds(30);

[[noreturn]] void throw_last_error(sqlite3* connection) {
  const int code = sqlite3_errcode(connection);
  const std::string cause = sqlite3_errmsg(connection);
  throw Error(code, fmt::format("{}: {}", sqlite3_db_filename(connection, "main"), cause));
}

// The change of journal mode does not always wait for a lock, as other statements do. It meets one
// when two programs open a new file at once.
void switch_to_wal(sqlite3* connection) {
  const auto deadline = std::chrono::steady_clock::now() + kLockWait;
  while (true) {
    const int code = sqlite3_exec(connection, "PRAGMA journal_mode=WAL", nullptr, nullptr, nullptr);
    if (code == SQLITE_OK) return;
    if (code != SQLITE_BUSY || std::chrono::steady_clock::now() > deadline) {
      throw_last_error(connection);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

// SQLite binds a null pointer as NULL, and an empty view may hold one.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

bool Error::is_damaged() const { return code_ == SQLITE_CORRUPT || code_ == SQLITE_NOTADB; }
bool Error::is_constraint() const { return code_ == SQLITE_CONSTRAINT; }

void Release::operator()(sqlite3* connection) const noexcept { sqlite3_close_v2(connection); }
void Release::operator()(sqlite3_stmt* statement) const noexcept { sqlite3_finalize(statement); }

Rows::~Rows() {
  if (!statement_) return;
  sqlite3_reset(statement_.get());
  sqlite3_clear_bindings(statement_.get());
  *home_ = std::move(statement_);
}

bool Rows::next() {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) check(code);
  return code == SQLITE_ROW;
}

int Rows::column_count() const { return sqlite3_column_count(statement_.get()); }
bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}
int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }
double Rows::real(int column) const { return sqlite3_column_double(statement_.get(), column); }
std::string Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Rows::bind(int index, std::nullopt_t /*null*/) {
  check(sqlite3_bind_null(statement_.get(), index));
}
void Rows::bind(int index, int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), index, value));
}
void Rows::bind(int index, double value) {
  check(sqlite3_bind_double(statement_.get(), index, value));
}
void Rows::bind(int index, std::string_view value) {
  check(sqlite3_bind_text64(statement_.get(), index, never_null(value), value.size(),
                            SQLITE_TRANSIENT, SQLITE_UTF8));
}
void Rows::bind(int index, Blob value) {
  check(sqlite3_bind_blob64(statement_.get(), index, never_null(value.bytes), value.bytes.size(),
                            SQLITE_TRANSIENT));
}

void Rows::check(int code) const {
  if (code != SQLITE_OK) throw_last_error(sqlite3_db_handle(statement_.get()));
}

Database::Database(const std::filesystem::path& file) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open(file.c_str(), &connection);
  connection_.reset(connection);
  if (code != SQLITE_OK) throw Error(code, file.string() + ": " + sqlite3_errstr(code));
  sqlite3_busy_timeout(connection, kLockWait.count());
  switch_to_wal(connection);
  execute("PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON");
}

void Database::migrate(std::span<const std::string_view> scripts) {
  const auto scripts_done = [&] {
    const auto done = static_cast<size_t>(integer("PRAGMA user_version").value_or(0));
    if (done <= scripts.size()) return done;
    throw Error(SQLITE_ERROR,
                fmt::format("{}: written by a newer Chirpgrid (schema {}, and this one knows up to "
                            "{}). Upgrade the program",
                            sqlite3_db_filename(handle(), "main"), done, scripts.size()));
  };
  if (scripts_done() == scripts.size()) return;
  Transaction transaction(*this);
  // Another program may have migrated while this one waited for the lock.
  for (const std::string_view script : scripts.subspan(scripts_done())) {
    execute(std::string(script));
  }
  execute(fmt::format("PRAGMA user_version={}", scripts.size()));
  transaction.commit();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the database.
void Database::execute(const std::string& script) {
  if (sqlite3_exec(handle(), script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw_last_error(handle());
  }
}

int64_t Database::last_insert_id() const { return sqlite3_last_insert_rowid(handle()); }

Rows Database::prepare(std::string_view sql, int parameter_count) {
  auto place = statements_.find(sql);
  if (place == statements_.end()) place = statements_.emplace(sql, nullptr).first;
  Rows::Statement statement = std::move(place->second);
  if (!statement) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v3(handle(), place->first.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &prepared,
                           nullptr) != SQLITE_OK) {
      throw_last_error(handle());
    }
    statement.reset(prepared);
  }
  if (sqlite3_bind_parameter_count(statement.get()) != parameter_count) {
    throw std::logic_error(fmt::format("{} parameters given to: {}", parameter_count, sql));
  }
  return {std::move(statement), place->second};
}

int64_t Database::finish(Rows rows) {
  while (rows.next()) {
  }
  return sqlite3_changes64(connection_.get());
}

Transaction::Transaction(Database& database, Mode mode)
    : database_(database), nested_(sqlite3_get_autocommit(database.handle()) == 0) {
  const char* begin = mode == Mode::kWrite ? "BEGIN IMMEDIATE" : "BEGIN";
  database_.run(nested_ ? "SAVEPOINT nested" : begin);
}

Transaction::~Transaction() {
  if (committed_) return;
  // This fails harmlessly where an error has made SQLite roll back already.
  sqlite3_exec(database_.handle(), nested_ ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK",
               nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  database_.run(nested_ ? "RELEASE nested" : "COMMIT");
  committed_ = true;
}

}  // namespace chirpgrid::sqlite
