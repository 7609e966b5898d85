#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "chirpgrid/v1/accounts.pb.h"
#include "client/commands/commands.h"
#include "client/daemon/membership.h"
#include "client/net/server.h"
#include "client/settings.h"
#include "common/json.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

// A new account key waits here from before the call until its reply, which may be lost.
std::filesystem::path pending_key_file(const Settings& settings) {
  return account_key_file(settings.data_dir) += ".new";
}

void adopt_key(const Settings& settings, const std::string& key, const std::string& replaced) {
  save_account_key(settings.data_dir, key, replaced);
  std::filesystem::remove(pending_key_file(settings));
  spdlog::info("the new account key is in {}. Keep a copy",
               account_key_file(settings.data_dir).string());
}

bool is_key_in_force(Server& server, const std::string& key) {
  try {
    server.call({key, {}}, v1::ManageAccountRequest());
    return true;
  } catch (const ServerError& error) {
    if (error.kind() != ServerError::Kind::kUnknownSecret) throw;
    return false;
  }
}

std::string present_account_key(Server& server, const Settings& settings) {
  const std::filesystem::path file = account_key_file(settings.data_dir);
  std::string key = settings.account_key;
  std::string pending = read_key(pending_key_file(settings));
  if (!key.empty() && pending.empty()) return key;
  if (key.empty()) key = read_key(file);
  if (key.empty() && pending.empty()) {
    throw std::runtime_error("give --account-key: there is none in " + file.string() +
                             ". It is on the rig that made the account");
  }
  check_folder_belongs_to_server(settings, StateStore::identity_in(settings.data_dir));
  if (pending.empty() || !is_key_in_force(server, pending)) return key;
  adopt_key(settings, pending, key);
  return pending;
}

// Makes the call with the account key from the settings, or else from the data folder, and saves
// there the new keys that the request has. Throws.
v1::ManageAccountResponse call_with_account_key(const Settings& settings,
                                                const v1::ManageAccountRequest& request) {
  const std::unique_ptr<Server> server = connect_to_server(JoinAddress(settings.server));
  const std::string key = present_account_key(*server, settings);
  const std::string& new_key = request.new_account_key();
  if (!new_key.empty()) write_key(pending_key_file(settings), new_key);
  v1::ManageAccountResponse response = server->call({key, {}}, request);
  if (!new_key.empty()) {
    // The old key is about to be overwritten, and a server skips fields that it does not know.
    if (!is_key_in_force(*server, new_key)) {
      throw std::runtime_error("the server did not take the new key, so the old one stays");
    }
    adopt_key(settings, new_key, key);
  }
  if (!request.new_rig_key().empty()) {
    write_key(rig_key_file(settings.data_dir), request.new_rig_key());
    spdlog::info("the new rig key is in {}", rig_key_file(settings.data_dir).string());
  }
  return response;
}

std::string host_token_of(const Settings& settings) {
  const v1::Identity identity = StateStore::identity_in(settings.data_dir);
  if (identity.host_token().empty()) {
    throw std::runtime_error(settings.data_dir.string() + " has not joined a server yet");
  }
  check_folder_belongs_to_server(settings, identity);
  return identity.host_token();
}

}  // namespace

std::string joined_server(const std::filesystem::path& data_dir) {
  const v1::Identity identity = StateStore::identity_in(data_dir);
  return identity.host_token().empty() ? "" : identity.server();
}

v1::GetLeaderboardResponse fetch_leaderboard(const Settings& settings,
                                             v1::GetLeaderboardRequest request) {
  const auto& projects = settings.preferences.projects;
  if (projects.size() == 1) request.set_project(projects.front());
  const std::string token = request.around_caller() ? host_token_of(settings) : "";
  return connect_to_server(JoinAddress(settings.server))->call({token, {}}, request);
}

void manage_account(const Settings& settings, const v1::ManageAccountRequest& request, bool json) {
  if (printable(request.rename_host().name()) != request.rename_host().name()) {
    throw std::runtime_error("the host's name must be UTF-8 without control characters");
  }
  const v1::ManageAccountResponse response = call_with_account_key(settings, request);
  if (request.delete_account()) {
    return fmt::print("{}\n", json ? R"({"deleted": true})" : "The account is deleted.");
  }
  const v1::Account& account = response.account();
  if (json) {
    return print_json({{"id", account.id()},
                       {"name", account.name()},
                       {"team", account.team_name()},
                       {"credit", account.credit()},
                       {"recent_credit", account.recent_credit()},
                       {"share_stats", account.share_stats()},
                       {"hosts", rig_list_json(response)}});
  }
  const std::string team = account.team_name().empty() ? "" : ", team " + account.team_name();
  fmt::print("{}: credit {:.2f}, {} with BOINC credit sites\n\n{}",
             printable(account.name() + team), account.credit(),
             account.share_stats() ? "shared" : "not shared", rig_list_text(response));
}

}  // namespace chirpgrid
