#include "server/store/folder/backup.h"

#include <fcntl.h>

#include <map>

#include "common/files.h"
#include "common/open_file.h"
#include "server/base/refusal.h"
#include "server/store/accounts/restores.h"
#include "server/store/folder/database_file.h"
#include "server/store/folder/disk.h"
#include "server/store/work/results.h"
#include "server/store/writer.h"

namespace chirpgrid::server::store {
namespace {

// Copies the database and the uploads that it refers to, as they were at one moment.
void copy_snapshot(const DataFolder& source, const DataFolder& target, sqlite::Database& copy) {
  sqlite::Database db = source.open();
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  const Time moment = std::chrono::system_clock::now();
  // The snapshot starts with its first read. While no one else can commit, none of its segments
  // can fall out of use. An open file can be read even after the server has removed it.
  std::map<std::string, OpenFile> segments;
  Writer(source, Writer::OnFullDisk::kFail).transact([&] {
    for (const int64_t segment : segments_in_use(db)) {
      const std::filesystem::path path = source.uploads() / std::to_string(segment);
      if (std::filesystem::exists(path)) segments.try_emplace(path.filename(), path, O_RDONLY);
    }
  });
  for (const auto& [name, file] : segments) {
    std::string bytes;
    while (file.read_more(bytes)) {
    }
    OpenFile(target.uploads() / name, O_WRONLY | O_CREAT).write_at(0, bytes);
  }
  copy_database(db, copy);
  // A restore that has not begun stays at its own moment.
  const bool is_live = !is_unfinished_restore(copy, file_stamp(source.database()));
  if (is_live && count_uses(copy) > 0) {
    mark_as_backup(copy, moment, std::filesystem::canonical(source.root()));
  } else if (is_live) {  // Unused since its upgrade, it may be an old backup and is no original.
    mark_as_replaced(copy);
    mark_as_backup(copy, {}, "");
  }
  empty_wal(copy);
}

std::vector<std::string> copy_samples(const DataFolder& source, const DataFolder& target,
                                      sqlite::Database& copy) {
  std::vector<std::string> faults;
  sqlite::Rows rows = copy.query("SELECT DISTINCT sha256 FROM needed_samples");
  while (rows.next()) {
    try {
      const std::string data = source.load_packed_samples(rows.text(0));
      const std::filesystem::path path = target.samples(rows.text(0));
      std::filesystem::create_directories(path.parent_path());
      OpenFile(path, O_WRONLY | O_CREAT).write_at(0, data);
    } catch (const Refusal& damage) {
      faults.emplace_back(damage.what());
    }
  }
  return faults;
}

void copy_tls_identity(const DataFolder& source, const DataFolder& target) {
  if (!std::filesystem::exists(source.tls_identity())) return;
  constexpr size_t kMaxIdentityBytes = size_t{1} << 20;
  write_file_atomically(target.tls_identity(), read_file(source.tls_identity(), kMaxIdentityBytes),
                        FileAccess::kOwnerOnly);
}

// This file is made first and removed last, so a folder that has it holds nothing but a backup.
std::filesystem::path unfinished_database(const DataFolder& target) {
  return target.root() / "unfinished.db";
}

void remove_unfinished_backup(const DataFolder& target) {
  std::filesystem::remove_all(target.sample_folder());
  std::filesystem::remove_all(target.uploads());
  std::filesystem::remove(target.tls_identity());
  remove_database(unfinished_database(target));
}

// The folder must be empty or an unfinished backup. The root of a disk also has lost+found.
bool may_take_backup(const DataFolder& target) {
  if (std::filesystem::exists(unfinished_database(target))) {
    return !std::filesystem::exists(target.database());
  }
  for (const auto& entry : std::filesystem::directory_iterator(target.root())) {
    if (entry.path().filename() != "lost+found") return false;
  }
  return true;
}

std::vector<std::string> write_backup(const DataFolder& source, const DataFolder& target) {
  sqlite::Database copy(unfinished_database(target));
  make_durable_folder(target.uploads());
  copy_snapshot(source, target, copy);
  copy_tls_identity(source, target);
  return copy_samples(source, target, copy);
}

}  // namespace

std::vector<std::string> back_up(const DataFolder& source,
                                 const std::filesystem::path& destination) {
  const DataFolder target(destination);
  const bool is_new = target.make_root();
  // syncfs reports only the write errors that come after its descriptor was opened.
  const OpenFile root(destination, O_RDONLY | O_DIRECTORY);
  if (!root.try_lock()) {
    throw std::runtime_error("another backup is being written to " + destination.string());
  }
  if (!may_take_backup(target)) {
    throw std::runtime_error(destination.string() + " is not empty: back up into a new folder");
  }
  std::vector<std::string> faults;
  try {
    remove_unfinished_backup(target);
    faults = write_backup(source, target);
    root.sync_all();
  } catch (const std::exception&) {
    remove_unfinished_backup(target);
    std::error_code holds_more;
    if (is_new) std::filesystem::remove(destination, holds_more);
    throw;
  }
  std::filesystem::rename(unfinished_database(target), target.database());
  root.sync();
  return faults;
}

}  // namespace chirpgrid::server::store
