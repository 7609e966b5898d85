// Owners for SQLite's connections, statements and transactions.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

struct sqlite3;
struct sqlite3_stmt;

namespace chirpgrid::sqlite {

class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] bool is_damaged() const;     // Corrupt, or not a database.
  [[nodiscard]] bool is_constraint() const;  // UNIQUE, CHECK, a foreign key...

 private:
  int code_;
};

// Binds as a BLOB, where a string binds as TEXT.
struct Blob {
  std::string_view bytes;
};

struct Release {
  void operator()(sqlite3* connection) const noexcept;
  void operator()(sqlite3_stmt* statement) const noexcept;
};

// A running statement. It must not outlive its database. Columns count from 0.
class Rows {
 public:
  Rows(Rows&&) = default;
  Rows& operator=(Rows&&) = delete;
  ~Rows();

  // Moves to the first row, then to each next one. Must not be called again once it says false.
  bool next();

  [[nodiscard]] int column_count() const;
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string text(int column) const;  // Or a BLOB's bytes.

 private:
  friend class Database;
  using Statement = std::unique_ptr<sqlite3_stmt, Release>;

  // The statement leaves its place in the cache while it runs, so that queries can be nested.
  Rows(Statement statement, Statement& home) : statement_(std::move(statement)), home_(&home) {}

  void bind(int index, std::nullopt_t null);
  void bind(int index, int64_t value);
  void bind(int index, double value);
  void bind(int index, std::string_view value);
  void bind(int index, Blob value);
  template <class T>
  std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>> bind(int index, T value) {
    bind(index, static_cast<int64_t>(value));
  }
  template <class T>
  void bind(int index, const std::optional<T>& value) {
    value ? bind(index, *value) : bind(index, std::nullopt);
  }
  void check(int code) const;

  Statement statement_;
  Statement* home_;
};

// One connection, for one thread at a time: WAL, synchronous=FULL, foreign keys on, and up to 30 s
// of waiting for another writer. Everything throws Error.
class Database {
 public:
  // Creates the file if there is none.
  explicit Database(const std::filesystem::path& file);

  // Runs those of the scripts that the file has not had yet, in one transaction. A released script
  // never changes; new ones go at the end. Refuses a file that has had more than these.
  void migrate(std::span<const std::string_view> scripts);

  // Any number of statements, with no parameters.
  void execute(const std::string& script);

  // One statement, prepared once and kept. Parameters are integers, enums, doubles, strings, Blob,
  // std::optional of these, or std::nullopt; they are copied.
  template <class... Parameters>
  [[nodiscard]] Rows query(std::string_view sql, const Parameters&... parameters) {
    Rows rows = prepare(sql, sizeof...(parameters));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, parameters), ...);
    return rows;
  }

  // Runs an INSERT, UPDATE or DELETE, and returns the number of rows that it changed.
  template <class... Parameters>
  int64_t run(std::string_view sql, const Parameters&... parameters) {
    return finish(query(sql, parameters...));
  }

  // The first column of the first row; nothing if there is no row, or the value is NULL.
  template <class... Parameters>
  std::optional<int64_t> integer(std::string_view sql, const Parameters&... parameters) {
    Rows rows = query(sql, parameters...);
    if (!rows.next()) return std::nullopt;
    const auto value = rows.is_null(0) ? std::nullopt : std::optional(rows.integer(0));
    finish(std::move(rows));  // With RETURNING, the last step is the one that commits.
    return value;
  }

  // Whether the query finds any row.
  template <class... Parameters>
  bool exists(std::string_view sql, const Parameters&... parameters) {
    return query(sql, parameters...).next();
  }

  [[nodiscard]] int64_t last_insert_id() const;

  // For what this class does not wrap, such as backups.
  [[nodiscard]] sqlite3* handle() const { return connection_.get(); }

 private:
  Rows prepare(std::string_view sql, int parameter_count);
  int64_t finish(Rows rows);

  std::unique_ptr<sqlite3, Release> connection_;
  std::map<std::string, Rows::Statement, std::less<>> statements_;
};

// Rolls back unless committed. Inside another transaction it is a savepoint.
class Transaction {
 public:
  enum class Mode {
    kWrite,  // Takes the write lock at once, so that it cannot be refused it halfway.
    kRead,   // One consistent view, which blocks nobody.
  };

  explicit Transaction(Database& database, Mode mode = Mode::kWrite);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool nested_;
  bool committed_ = false;
};

}  // namespace chirpgrid::sqlite
