#include "client/daemon/membership_keys.h"

#include <spdlog/spdlog.h>

#include "common/crypto.h"
#include "common/files.h"
#include "common/text.h"

namespace chirpgrid {

std::filesystem::path account_key_file(const std::filesystem::path& data_dir) {
  return data_dir / "account-key";
}

std::filesystem::path rig_key_file(const std::filesystem::path& data_dir) {
  return data_dir / "rig-key";
}

std::string read_key(const std::filesystem::path& file) {
  std::string key = trimmed(system_file(file));
  if (is_code(key)) return key;
  throw std::runtime_error(file.string() + " holds more than a key");
}

void write_key(const std::filesystem::path& file, const std::string& key) {
  std::filesystem::create_directories(file.parent_path());
  write_file_atomically(file, key + '\n', FileAccess::kOwnerOnly);
}

void save_account_key(const std::filesystem::path& data_dir, const std::string& key,
                      const std::string& replaced) {
  const std::filesystem::path file = account_key_file(data_dir);
  const std::string present = trimmed(system_file(file));
  if (std::filesystem::exists(file) && present != key && (present != replaced || present.empty())) {
    const std::string kept = file.string() + ".old-" + random_hex(4);
    std::filesystem::rename(file, kept);
    spdlog::warn(
        "the key of an earlier account is now in {}. To work for that account, give it as "
        "--account-key with a new --data-dir",
        kept);
  }
  write_key(file, key);
}

}  // namespace chirpgrid
