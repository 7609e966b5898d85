#pragma once

#include <cstdint>
#include <functional>

#include "common/open_file.h"
#include "common/sqlite.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// Switches off SQLite's locks and accounts, which connections that each have one thread do not
// need. It must come before the program's first connection.
void lighten_sqlite();

// A connection that takes turns with other programs. SQLite's own lock is polled for, so a busy
// server would keep an operator's command waiting for ever, or the other way round.
//
// A turn also covers the checkpoint that may follow a commit, which SQLite's own lock does not.
// Before 3.51.3, a commit during another connection's checkpoint can corrupt the database
// (sqlite.org/wal.html#walresetbug). The checkpoint of the last connection to close is safe,
// because it locks the whole file.
class Writer {
 public:
  enum class OnFullDisk : uint8_t {
    kUseReserve,
    kFail,  // For the server, which would use up what the operator's commands need.
  };

  explicit Writer(const DataFolder& folder, OnFullDisk on_full_disk = OnFullDisk::kUseReserve);

  // Runs `work` in a write transaction, and commits unless it throws.
  void transact(const std::function<void()>& work);

  // For a program that writes all the time: more memory, and fewer checkpoints.
  void tune_for_serving();
  // Commits do not wait for the disk, so a power cut may undo the latest.
  void tune_for_repeatable_work();

  [[nodiscard]] bool in_transaction() const;
  sqlite::Database& db() { return db_; }

 private:
  sqlite::Database db_;
  OpenFile turnstile_;
  OpenFile commit_lock_;
};

}  // namespace chirpgrid::server::store
