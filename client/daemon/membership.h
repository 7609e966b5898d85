#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "client/daemon/shared_state.h"

namespace chirpgrid {

inline constexpr uint32_t kProtocolVersion = 1;

// Throws if the folder's secrets came from another server, which must not be told them.
void check_folder_belongs_to_server(const Settings& settings, const v1::Identity& identity);

// This host's standing with its server: its token, and the sessions that tell it from its clones.
// For one thread.
class Membership {
 public:
  explicit Membership(SharedState& shared);

  // Registers if need be, and signs the request. Throws ServerError, or what a failed save does.
  CallContext sign(v1::SyncRequest& request, const std::stop_token& stop);
  void note_answer(const v1::SyncResponse& response);

  [[nodiscard]] bool is_cloned() const { return shared_.store.identity().cloned(); }
  [[nodiscard]] bool was_answered() const { return answered_; }

 private:
  void join(const std::stop_token& stop);
  void begin_session();

  SharedState& shared_;
  v1::HostInfo host_;
  uint64_t session_ = 0;  // 0 until one is saved.
  bool answered_ = false;
};

// An account's two keys, in the data folder of the rig that made it. The account key can do
// anything to the account. The rig key can only join, so it is the one to copy to other rigs.

std::filesystem::path account_key_file(const std::filesystem::path& data_dir);
std::filesystem::path rig_key_file(const std::filesystem::path& data_dir);

// Empty if there is no such file.
std::string read_key(const std::filesystem::path& file);
void write_key(const std::filesystem::path& file, const std::string& key);

// A key cannot be told again, so one that is in the file is kept under another name, unless it is
// the one that this key has `replaced`.
void save_account_key(const std::filesystem::path& data_dir, const std::string& key,
                      const std::string& replaced = "");

}  // namespace chirpgrid
