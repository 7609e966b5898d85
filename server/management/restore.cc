#include "server/management/restore.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "common/files.h"
#include "common/utc.h"
#include "server/base/context.h"
#include "server/scheduler/lease_life.h"
#include "server/store/folder/disk.h"
#include "server/store/writer.h"

namespace chirpgrid::server {
namespace {

// A restart must not hide the warning from an operator who has not read it yet.
constexpr Seconds kRestoreWarningTime = std::chrono::days(7);

// A copy that is written over its own original keeps the file's stamp. So each use of a folder is
// counted in the database and in the name of an empty file, which such a copy leaves in place.
void count_use(const store::DataFolder& folder, store::Writer& writer) {
  const std::string prefix = "use-";
  const std::vector<std::filesystem::path> files = folder_entries(folder.root(), prefix);
  int64_t uses = store::count_uses(writer.db());
  for (const std::filesystem::path& file : files) {
    const int64_t named = std::strtoll(file.filename().c_str() + prefix.size(), nullptr, 10);
    if (named > uses) writer.transact([&] { store::mark_as_replaced(writer.db()); });
    uses = std::max(uses, named);
  }
  try {
    const std::string path = std::filesystem::canonical(folder.root());
    writer.transact([&] { store::note_use(writer.db(), uses + 1, path); });
    OpenFile(folder.root() / (prefix + std::to_string(uses + 1)), O_RDONLY | O_CREAT).sync();
    for (const std::filesystem::path& file : files) std::filesystem::remove(file);
  } catch (const std::runtime_error& error) {
    spdlog::warn("{}", error.what());  // A server must start even on a full disk.
  }
}

}  // namespace

// It looks beside the backup's origin and beside the copy, since the original may be renamed.
std::optional<store::DataFolder> find_original(sqlite::Database& db,
                                               const store::DataFolder& copy) {
  const std::filesystem::path here = std::filesystem::canonical(copy.root());
  const std::filesystem::path origin = store::find_restore(db).value().origin;
  const std::string stamp = store::stamp_of_original(db);
  for (const std::filesystem::path& parent : {origin.parent_path(), here.parent_path()}) {
    for (const std::filesystem::path& path : folder_entries(parent)) {
      const store::DataFolder found(path);
      if (store::file_stamp(found.database()) == stamp) return found;
    }
  }
  return std::nullopt;
}

bool take_over(const store::DataFolder& original, const store::DataFolder& copy,
               bool admitting) try {
  // An original that is still served is not being replaced.
  const bool rehearsal =
      admitting && !OpenFile(original.server_lock(), O_RDONLY | O_CREAT).try_lock();
  const Policy policy;
  store::Writer writer(copy);
  writer.transact([&] {
    const Context context = live_context(writer.db(), policy);
    admitting ? store::carry_over_bans(context.db, original.database(), rehearsal)
              : store::carry_over_access(context.db, original.database());
    for (const HostId host : store::banned_hosts(context.db)) undo_effects_of(context, host);
  });
  if (admitting && !rehearsal) {
    store::Writer old(original);
    old.transact([&] { store::mark_as_replaced(old.db()); });
  }
  return true;
} catch (const std::runtime_error& error) {
  spdlog::warn("cannot take over from {}: {}", original.root().string(), error.what());
  return false;
}

void finish_restore(const store::DataFolder& folder) {
  store::Writer writer(folder, store::Writer::OnFullDisk::kFail);
  sqlite::Database& db = writer.db();
  const OpenFile root(folder.root(), O_RDONLY | O_DIRECTORY);
  root.lock();  // Another program may be doing the same.
  count_use(folder, writer);
  const std::string stamp = store::file_stamp(folder.database());
  if (!store::is_unfinished_restore(db, stamp)) return;

  const std::optional<store::Restore> backup = store::find_restore(db);
  const bool is_backup = backup && backup->state == store::RestoreState::kUnusedBackup;
  if (!is_backup) writer.transact([&] { store::mark_as_backup(db, std::nullopt, ""); });
  const std::optional<store::DataFolder> original = find_original(db, folder);
  auto state = store::RestoreState::kBackupOnly;
  if (original && take_over(*original, folder, false)) state = store::RestoreState::kCarriedOver;
  writer.transact([&] { store::lock_down(db, stamp, state); });
}

sqlite::Database open_to_view(const store::DataFolder& folder) {
  sqlite::Database db = folder.open();
  if (store::is_unfinished_restore(db, store::file_stamp(folder.database()))) {
    spdlog::warn("{}: this is a backup or a copy, or was replaced by one, and may lack later bans.",
                 folder.root().string());
  }
  return db;
}

std::string describe_restore(const store::Restore& restore) {
  return fmt::format(
      "This data folder was restored from a backup or a copy, or was replaced by one. It is "
      "complete up to {}. Later bans, revocations, deletions, new keys, withdrawals of consent, "
      "blocks and pauses {}. Redo any later recall, add and remove.",
      utc_text(unix_s(restore.went_back_to)),
      restore.state == store::RestoreState::kCarriedOver
          ? "were carried over from the original data folder at this one's first use. Any made "
            "since, or in another folder, are lost unless you redo them"
          : "are lost unless you redo them");
}

std::string held_hosts_notice(int64_t held_hosts) {
  return fmt::format(
      "Hosts held since a backup was restored: {}. Where sign-up needs an invitation, they get no "
      "work. Redo your bans and revocations, then run `gpuserver admit --all`",
      held_hosts);
}

void warn_if_restored(sqlite::Database& db, Time now) {
  store::note_serving(db, now);
  const std::optional<store::Restore> restore = store::find_restore(db);
  const int64_t held = store::count_held_hosts(db);
  if (!restore || (held == 0 && now - restore->first_served_at > kRestoreWarningTime)) return;
  spdlog::warn("{}", describe_restore(*restore));
  spdlog::warn(
      "The restore made every project private, cancelled all invitations and replaced the site's "
      "token. Rigs rejoin by themselves.");
  if (held > 0) spdlog::warn("{}.", held_hosts_notice(held));
}

}  // namespace chirpgrid::server
