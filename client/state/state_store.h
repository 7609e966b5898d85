// The daemon's memory between runs: one SQLite file, and a second copy of the identity.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/client.pb.h"
#include "common/sqlite.h"

namespace chirpgrid {

// Changes wait in memory for the next flush, so a slow or full disk holds up no device. Losing the
// last of them is safe, because the server sends lost leases again and pays a repeat only once.
// Any thread may call.
class StateStore {
 public:
  // A damaged database is set aside, and a new one begun. Throws for one from a newer version.
  explicit StateStore(const std::filesystem::path& folder);

  // The second copy, which can be read while a daemon runs. Empty if it is missing or damaged.
  static v1::Identity identity_in(const std::filesystem::path& folder);

  v1::Identity identity();
  // On return it is on the disk. Throws if it is not.
  void save_identity(v1::Identity identity);

  // Those that were on the disk, less any that are damaged.
  std::vector<v1::Task> load_tasks();
  void put_task(const v1::Task& task);
  void erase_task(uint64_t lease_id);

  // Empty if it was never put.
  std::string fact(const std::string& name);
  void put_fact(const std::string& name, const std::string& value);

  // Throws sqlite::Error, and then keeps the changes for the next try.
  void flush();

 private:
  struct Changes {
    std::map<uint64_t, std::optional<std::string>> tasks;
    std::map<std::string, std::string> facts;
  };

  void open_database();
  void write(const Changes& changes);

  std::filesystem::path folder_;
  std::mutex database_mutex_;  // Taken before memory_mutex_.
  std::unique_ptr<sqlite::Database> database_;
  std::mutex memory_mutex_;
  v1::Identity identity_;
  std::map<std::string, std::string> facts_;
  Changes unsaved_;
};

// Why this user could not make or use the data folder, or an empty string. It changes nothing.
std::string data_folder_fault(const std::filesystem::path& data_dir);

}  // namespace chirpgrid
