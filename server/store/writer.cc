#include "server/store/writer.h"

#include <fcntl.h>
#include <sqlite3.h>

#include <mutex>

namespace chirpgrid::server::store {

void lighten_sqlite() {
  sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  // Or each temporary table would start by taking 20 pages.
  sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0);
}

Writer::Writer(const DataFolder& folder)
    : db_(folder.open_or_create()), turnstile_(folder.writer_lock(), O_RDONLY | O_CREAT) {}

void Writer::transact(const std::function<void()>& work) {
  // Whoever waits for SQLite's lock holds the turnstile, so its last holder cannot take it again.
  std::unique_lock turn(turnstile_);
  sqlite::Transaction transaction(db_);
  turn.unlock();
  work();
  transaction.commit();
}

bool Writer::in_transaction() const { return sqlite3_get_autocommit(db_.handle()) == 0; }

void Writer::tune_for_serving() {
  db_.execute(
      "PRAGMA cache_size=-131072; PRAGMA temp_store=MEMORY; PRAGMA wal_autocheckpoint=4000");
}

void Writer::tune_for_repeatable_work() {
  db_.execute("PRAGMA synchronous=NORMAL; PRAGMA temp_store=MEMORY");
}

}  // namespace chirpgrid::server::store
