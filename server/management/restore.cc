#include "server/management/restore.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "server/scheduler/lease_life.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/restores.h"
#include "server/store/core.h"
#include "server/store/folder/lineage.h"
#include "server/store/writer.h"

namespace chirpgrid::server {
namespace {

std::optional<store::Restore> unused_backup(sqlite::Database& db) {
  std::optional<store::Restore> restore = store::find_restore(db);
  return restore && restore->state == store::RestoreState::kUnusedBackup ? restore : std::nullopt;
}

// Carries over to a restored folder what can be read of its origin and of the origin's successors.
class RestoreCatchUp {
 public:
  explicit RestoreCatchUp(store::DataFolder folder)
      : folder_(std::move(folder)), self_(store::stamp_folder(folder_)), seen_{self_.stamp} {}

  // Returns false if a revocation may have been missed.
  bool run(const store::StampedFolder& origin) {
    if (const std::optional<store::DataFolder> found = store::find_stamped_folder(origin)) {
      take_over_from(*found, store::catch_up_access);
    } else {
      note_gap(origin.path, "it is gone");
    }
    return complete_;
  }

 private:
  using Copy = void (&)(sqlite::Database&, const std::filesystem::path&);

  void take_over_from(const store::DataFolder& source, Copy copy) {
    // The source's backups must hear of what is revoked here, even if this folder locks down.
    attempt(source, [&] { store::record_successor(source, self_); });
    attempt(source, [&] { carry_over(source, copy); });
    attempt(source, [&] { follow_successors(source); });
  }

  void carry_over(const store::DataFolder& source, Copy copy) {
    static_cast<void>(source.open());  // This refuses an emptied database, and upgrades an old one.
    const OpenFile lock(source.server_lock(), O_RDONLY | O_CREAT);
    if (!lock.try_lock()) note_gap(source.root(), "a server is running on it");
    store::Writer writer(folder_);
    writer.transact([&] { copy(writer.db(), source.database()); });
  }

  void follow_successors(const store::DataFolder& source) {
    for (const store::StampedFolder& successor : store::successors_of(source)) {
      if (!seen_.insert(successor.stamp).second) continue;
      if (const std::optional<store::DataFolder> found = store::find_stamped_folder(successor)) {
        spdlog::warn("{} was restored earlier, so what is closed there is closed here too",
                     found->root().string());
        take_over_from(*found, store::add_revocations);
      } else {
        note_gap(successor.path, "it took over from " + source.root().string() + ", and is gone");
      }
    }
  }

  void attempt(const store::DataFolder& source, const std::function<void()>& step) {
    try {
      step();
    } catch (const std::runtime_error& obstacle) {
      note_gap(source.root(), obstacle.what());
    }
  }

  void note_gap(const std::filesystem::path& path, const std::string& reason) {
    spdlog::warn("the data folder {} cannot tell all that was revoked: {}", path.string(), reason);
    complete_ = false;
  }

  store::DataFolder folder_;
  store::StampedFolder self_;
  std::set<std::string> seen_;
  bool complete_ = true;
};

}  // namespace

void finish_restore(const store::DataFolder& folder) {
  sqlite::Database db = folder.open_or_create();
  if (!unused_backup(db)) return;
  // Another program may finish the restore while this one waits for the lock.
  const OpenFile root(folder.root(), O_RDONLY | O_DIRECTORY);
  root.lock();
  const std::optional<store::Restore> restore = unused_backup(db);
  if (!restore) return;
  // The backup may have been copied over a folder, which is then no longer what its backups knew.
  store::forget_lineage(folder);
  const bool caught_up = RestoreCatchUp(folder).run({restore->origin, restore->origin_stamp});

  store::Writer writer(folder);
  const Policy policy;
  writer.transact([&] {
    const Context context = live_context(writer.db(), policy);
    for (const AccountId account : store::deleted_accounts(context.db)) {
      store::erase_person(context.db, account);
    }
    for (const HostId host : store::banned_hosts(context.db)) undo_effects_of(context, host);
    if (caught_up) {
      store::mark_caught_up(context.db);
    } else {
      store::lock_down(context.db, context.now);
    }
  });
}

}  // namespace chirpgrid::server
