// gpuclient's commands. They print to standard output, and throw if they fail.

#pragma once

#include <functional>
#include <string>

#include "chirpgrid/v1/accounts.pb.h"
#include "chirpgrid/v1/client.pb.h"
#include "chirpgrid/v1/stats.pb.h"
#include "client/settings.h"
#include "common/json.h"

namespace chirpgrid {

// The join address of the server whose token the folder holds, or an empty string.
std::string joined_server(const std::filesystem::path& data_dir);

void show_probe(bool json);

// Whether all is well. It tries the server only if that was named, or the folder has joined one.
bool run_doctor(const Settings& settings, bool server_was_named, bool json);

void show_status(const Settings& settings, bool json, bool watch);

// To pause, resume or finish.
void command_daemon(const Settings& settings, const v1::ControlRequest& request, bool json);

// Of the settings' project, if they name just one.
v1::GetLeaderboardResponse fetch_leaderboard(const Settings& settings,
                                             v1::GetLeaderboardRequest request);

void manage_account(const Settings& settings, const v1::ManageAccountRequest& request, bool json);

// Runs the daemon as a process: the folder's lock, signals, the control socket, systemd and the
// metrics. Returns when it is stopped or done, and throws if it cannot go on. Call it before any
// thread is started. `reread` is called on SIGHUP, and may throw.
void run_service(const Settings& settings, const std::function<Preferences()>& reread);

// An account's hosts, as `gpuclient account` prints them.

// A line for each host, and below them the reasons and troubles in full.
std::string rig_list_text(const v1::ManageAccountResponse& response);
Json rig_list_json(const v1::ManageAccountResponse& response);

}  // namespace chirpgrid
