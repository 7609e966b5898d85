#include "client/daemon/membership.h"

#include <spdlog/spdlog.h>

#include <random>
#include <stdexcept>

#include "common/crypto.h"
#include "common/files.h"
#include "common/os.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

v1::HostInfo describe_host() {
  const CpuInfo cpu = probe_cpu();
  v1::HostInfo host;
  host.set_name(printable(host_name()));
  host.set_operating_system(printable(operating_system_name()));
  host.set_cpu_model(printable(cpu.name));
  host.set_cpu_cores(cpu.cores);
  host.set_memory_bytes(cpu.memory_bytes);
  return host;
}

void warn_of_unused_names(const Settings& settings, const v1::Account& account) {
  const auto differs = [](const std::string& given, const std::string& has) {
    return !given.empty() && given != has;
  };
  if (differs(settings.account_name, account.name()) ||
      differs(settings.team_name, account.team_name()) ||
      (settings.share_stats && !account.share_stats())) {
    spdlog::warn(
        "--name, --team and --share-stats are for a new account, and this rig works for {}. Change "
        "them with `gpuclient account`",
        account.name());
  }
}

const std::string& key_to_join_with(const Settings& settings) {
  return settings.rig_key.empty() ? settings.account_key : settings.rig_key;
}

void keep_keys(const Settings& settings, const v1::RegisterResponse& response) {
  if (response.account_key().empty()) return;
  save_account_key(settings.data_dir, response.account_key());
  write_key(rig_key_file(settings.data_dir), response.rig_key());
  spdlog::info("made an account. Keep a copy of {}, which manages it. More rigs join with {}",
               account_key_file(settings.data_dir).string(),
               rig_key_file(settings.data_dir).string());
}

}  // namespace

void check_folder_belongs_to_server(const Settings& settings, const v1::Identity& identity) {
  if (identity.host_token().empty() || settings.server_moved) return;
  if (JoinAddress(identity.server()).is_same_server(JoinAddress(settings.server))) return;
  throw std::runtime_error(fmt::format(
      "{} belongs to the server {}. For another server, use another --data-dir. If {} is the same "
      "server at a new address, add --server-moved once",
      settings.data_dir.string(), identity.server(), settings.server));
}

Membership::Membership(SharedState& shared) : shared_(shared), host_(describe_host()) {
  const v1::Identity identity = shared.store.identity();
  const Settings& settings = shared.settings;
  const std::string& key = key_to_join_with(settings);
  check_folder_belongs_to_server(settings, identity);
  if (key.empty() || identity.host_token().empty()) return;
  if (sha256_hex(key) == identity.account_key_sha256() ||
      key == system_file(account_key_file(settings.data_dir)) ||
      key == system_file(rig_key_file(settings.data_dir))) {
    return;
  }
  spdlog::warn(
      "{} is not used, because this data folder has joined already, with another key. To join "
      "another account, use a new --data-dir",
      settings.rig_key.empty() ? "--account-key" : "--rig-key");
}

CallContext Membership::sign(v1::SyncRequest& request, const std::stop_token& stop) {
  if (shared_.store.identity().host_token().empty() || is_cloned()) join(stop);
  if (session_ == 0) begin_session();
  const v1::Identity identity = shared_.store.identity();
  request.set_protocol_version(kProtocolVersion);
  request.set_session(session_);
  for (const uint64_t session : identity.sessions()) {
    if (session != session_) request.add_earlier_sessions(session);
  }
  // Every time, since a server that was restored from a backup may have lost it.
  *request.mutable_host() = host_;
  return {identity.host_token(), stop};
}

void Membership::join(const std::stop_token& stop) {
  const Settings& settings = shared_.settings;
  v1::Identity identity = shared_.store.identity();
  // A secret that another server was told would let it work out our token.
  if (identity.request_secret().empty() || identity.server() != settings.server) {
    std::random_device random;
    identity.mutable_request_secret()->resize(32);
    for (char& byte : *identity.mutable_request_secret()) byte = static_cast<char>(random());
    identity.set_server(settings.server);
  }
  shared_.store.save_identity(identity);

  v1::RegisterRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_request_secret(identity.request_secret());
  *request.mutable_host() = host_;
  if (identity.cloned()) {
    request.set_cloned_host_token(identity.host_token());
  } else if (!key_to_join_with(settings).empty()) {
    request.set_account_key(key_to_join_with(settings));
  } else {
    request.set_account_name(settings.account_name);
    request.set_team_name(settings.team_name);
    request.set_share_stats(settings.share_stats);
    request.set_invitation(settings.invitation);
  }
  const v1::RegisterResponse response = shared_.surroundings.server->call({"", stop}, request);

  keep_keys(settings, response);
  const std::string& key =
      response.account_key().empty() ? key_to_join_with(settings) : response.account_key();
  const std::string key_sha256 =
      identity.cloned() ? identity.account_key_sha256() : sha256_hex(key);
  identity.Clear();
  identity.set_account_key_sha256(key_sha256);
  identity.set_server(settings.server);
  identity.set_host_id(response.host_id());
  identity.set_host_token(response.host_token());
  session_ = 0;
  answered_ = false;
  shared_.store.save_identity(identity);
  spdlog::info("joined as host {} of {}", response.host_id(), response.account().name());
  if (request.has_account_key() && settings.rig_key.empty()) {
    spdlog::warn(
        "--account-key is needed no more on this rig: remove it, since it can delete the account. "
        "Rigs can join with --rig-key, which cannot");
  }
}

void Membership::begin_session() {
  constexpr int kMaxEarlierSessions = 64;
  std::random_device random;
  const uint64_t session = std::uniform_int_distribution<uint64_t>(1)(random);
  v1::Identity identity = shared_.store.identity();
  auto& sessions = *identity.mutable_sessions();
  if (sessions.size() > kMaxEarlierSessions) sessions.erase(sessions.begin() + 1);
  sessions.Add(session);
  shared_.store.save_identity(identity);
  session_ = session;
}

void Membership::note_answer(const v1::SyncResponse& response) {
  if (answered_ && !response.cloned()) return;
  v1::Identity identity = shared_.store.identity();
  if (response.cloned()) {
    spdlog::warn("another machine runs a copy of this data folder, so this one becomes a new host");
    identity.set_cloned(true);
  } else {
    identity.set_server(shared_.settings.server);
    identity.clear_sessions();
    identity.add_sessions(session_);
    warn_of_unused_names(shared_.settings, response.account());
  }
  shared_.store.save_identity(identity);
  answered_ = true;
}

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
