#include <fmt/core.h>

#include "client/commands/account_call.h"
#include "client/commands/commands.h"
#include "client/commands/rig_list.h"
#include "client/daemon/membership.h"
#include "client/net/server.h"
#include "common/crypto.h"
#include "common/json.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

std::string credit_text(double credit) { return fmt::format("{:.2f}", credit); }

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

void manage_account(const Settings& settings, const AccountChange& change, bool json) {
  v1::ManageAccountRequest request;
  if (change.name) request.set_name(*change.name);
  if (change.team) request.set_team_name(*change.team);
  if (change.share_stats) request.set_share_stats(*change.share_stats);
  if (change.host_name) {
    const auto& [id, name] = *change.host_name;
    if (printable(name) != name) {
      throw std::runtime_error("the host's name must be UTF-8 without control characters");
    }
    request.mutable_rename_host()->set_host_id(id);
    request.mutable_rename_host()->set_name(name);
  }
  request.set_revoke_host_id(change.revoke_host_id);
  request.set_delete_account(change.delete_account);
  constexpr size_t kKeyBytes = 32;
  if (change.new_account_key) request.set_new_account_key(random_hex(kKeyBytes));
  if (change.new_rig_key) request.set_new_rig_key(random_hex(kKeyBytes));
  const v1::ManageAccountResponse response = call_with_account_key(settings, request);
  if (change.delete_account) {
    fmt::print("{}\n", json ? R"({"deleted": true})" : "The account is deleted.");
    return;
  }
  const v1::Account& account = response.account();
  if (json) {
    const Json out{{"id", account.id()},
                   {"name", account.name()},
                   {"team", account.team_name()},
                   {"credit", account.credit()},
                   {"recent_credit", account.recent_credit()},
                   {"share_stats", account.share_stats()},
                   {"hosts", rig_list_json(response)}};
    fmt::print("{}\n", out.dump(2));
  } else {
    const std::string team = account.team_name().empty() ? "" : ", team " + account.team_name();
    fmt::print("{}: credit {}, {} with BOINC credit sites\n\n{}", printable(account.name() + team),
               credit_text(account.credit()), account.share_stats() ? "shared" : "not shared",
               rig_list_text(response));
  }
}

}  // namespace chirpgrid
