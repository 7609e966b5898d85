#include "server/management/restore.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <functional>

#include "server/scheduler/lease_life.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/restores.h"
#include "server/store/core.h"
#include "server/store/folder/backup.h"
#include "server/store/writer.h"

namespace chirpgrid::server {
namespace {

std::optional<store::Restore> unused_backup(sqlite::Database& db) {
  std::optional<store::Restore> restore = store::find_restore(db);
  return restore && restore->state == store::RestoreState::kUnusedBackup ? restore : std::nullopt;
}

// Another program may have finished the restore while this one waited for its turn to write.
void change_unused_backup(const store::DataFolder& folder,
                          const std::function<void(const Context&)>& change) {
  store::Writer writer(folder);
  const Policy policy;
  writer.transact([&] {
    if (unused_backup(writer.db())) change(live_context(writer.db(), policy));
  });
}

// Throws std::runtime_error with the reason if the old folder cannot tell all that was revoked.
void catch_up(const store::DataFolder& folder, const store::Restore& restore) {
  const std::optional<store::DataFolder> origin = store::find_origin(restore);
  if (!origin) throw std::runtime_error("it is gone, or another backup has taken over from it");
  static_cast<void>(origin->open());  // This refuses an emptied database, and upgrades an old one.
  const OpenFile lock(origin->server_lock(), O_RDONLY | O_CREAT);
  if (!lock.try_lock()) throw std::runtime_error("a server is running on it");
  change_unused_backup(folder, [&](const Context& context) {
    store::catch_up_access(context.db, origin->database());
    for (const AccountId account : store::deleted_accounts(context.db)) {
      store::erase_person(context.db, account);
    }
    for (const HostId host : store::banned_hosts(context.db)) undo_effects_of(context, host);
    // It will not hear of later revocations, so its other backups must not rely on it.
    std::filesystem::remove(origin->origin_marker());
  });
}

}  // namespace

void finish_restore(const store::DataFolder& folder) {
  sqlite::Database db = folder.open_or_create();
  const std::optional<store::Restore> restore = unused_backup(db);
  if (!restore) return;
  // The backup may have been copied over a folder, which is then no longer what its backups knew.
  std::filesystem::remove(folder.origin_marker());
  try {
    catch_up(folder, *restore);
  } catch (const std::runtime_error& obstacle) {
    spdlog::warn("the old data folder cannot tell what was revoked since this backup: {}",
                 obstacle.what());
    change_unused_backup(folder,
                         [](const Context& context) { store::lock_down(context.db, context.now); });
  }
}

}  // namespace chirpgrid::server
