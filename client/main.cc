#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "client/commands/commands.h"
#include "client/net/server.h"
#include "client/offline/commands.h"
#include "client/search/command.h"
#include "client/settings.h"
#include "common/cli/command_line.h"
#include "common/cli/leaderboard_command.h"
#include "common/crypto.h"
#include "common/durations.h"
#include "common/environment.h"
#include "common/text.h"
#include "gpu/probe/device_choice.h"

namespace chirpgrid {
namespace {

constexpr size_t kNewKeyBytes = 32;

// An option whose text goes through a parser that throws std::invalid_argument.
template <class Text>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, const std::string& help,
                        const std::function<void(const Text&)>& parse) {
  const auto store = [flag, parse](const Text& text) {
    try {
      parse(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(flag, error.what());
    }
  };
  return as_setting(app.add_option_function<Text>(flag, store, help));
}

// CLI::Range lets NaN through, and prints its limits with six decimals.
void add_number(CLI::App& app, const std::string& flag, const std::string& help,
                std::pair<double, double> range, double& setting) {
  add_parsed<double>(
      app, flag, fmt::format("{} (default: {:g})", help, setting),
      [range, &setting](const double& value) {
        if (!(value >= range.first && value <= range.second)) {
          throw std::invalid_argument(
              fmt::format("{:g} is not between {:g} and {:g}", value, range.first, range.second));
        }
        setting = value;
      });
}

// As in BOINC's preferences, 0 means no limit.
void add_limit_mb(CLI::App& app, const std::string& flag, const std::string& help,
                  const std::function<void(double)>& store) {
  add_parsed<std::string>(
      app, flag, help + "; 0 or unlimited for no limit",
      [store](const std::string& text) {
        double limit_mb = 0;
        const bool is_number = CLI::detail::lexical_cast(text, limit_mb) && limit_mb >= 0;
        if (!is_number && fold_case(text) != "unlimited") {
          throw std::invalid_argument('"' + text +
                                      R"(" is neither a number of MB nor "unlimited")");
        }
        store(is_number && limit_mb > 0 ? limit_mb : std::numeric_limits<double>::infinity());
      })
      ->type_name("MB");
}

void add_preferences(CLI::App& app, Preferences& out) {
  using Words = std::vector<std::string>;
  as_name(as_setting(
              app.add_option("--project", out.projects, "The projects to work for (default: all)")))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
  add_parsed<Words>(app, "--device",
                    "auto (the default), cpu, gpu, opencl, GPUs' UUIDs, or a list of these",
                    [&](const Words& words) {
                      out.devices = CLI::detail::join(parse_device_list(CLI::detail::join(words)));
                    })
      ->allow_extra_args(false);
  as_setting(app.add_option("--threads", out.threads, "For the CPU (default: one for each core)"))
      ->check(CLI::Range(0, 1024));
  add_number(app, "--max-temperature", "Rest a GPU that gets this hot, in C", {30, 110},
             out.max_temperature_c);
  add_number(app, "--time-share", "Work this percentage of the time", {1, 100},
             out.time_share_percent);
  add_parsed<Words>(app, "--hours", "Work only at these times, as \"mon-fri 22:00-07:00;sat-sun\"",
                    [&](const Words& spans) { out.hours = WeekHours(spans); })
      ->allow_extra_args(false);
  as_setting(
      app.add_option("--rest-on-battery", out.rest_on_battery, "true (the default) or false"));
  as_setting(app.add_option("--yield-to-programs", out.yield_to_programs,
                            "Leave a GPU to other programs: true (the default) or false"));
  add_number(app, "--buffer-minutes", "Keep this much work in hand", {0, 14400},
             out.buffer_minutes);
  add_limit_mb(app, "--max-disk-mb",
               fmt::format("Disk space for the queue (default: {:g})", out.max_disk_mb),
               [&](double limit_mb) { out.max_disk_mb = limit_mb; });
  add_limit_mb(app, "--daily-traffic-mb",
               fmt::format("Traffic in 24 hours (default: {:g} across the internet)",
                           kDefaultDailyTrafficMb),
               [&](double limit_mb) { out.daily_traffic_mb = limit_mb; });
  add_number(app, "--checkpoint-seconds", "Save a search this often", {0, 3600},
             out.checkpoint_seconds);
}

void add_settings(CLI::App& app, Settings& out) {
  add_parsed<std::string>(app, "--server", "The join address (default: " + out.server + ")",
                          [&](const std::string& text) { out.server = JoinAddress(text).text(); })
      ->type_name("ADDRESS");
  add_parsed<std::string>(app, "--data-dir",
                          "For identity and queue (default: ~/.local/share/chirpgrid/gpuclient)",
                          [&](const std::string& folder) { out.data_dir = folder; })
      ->type_name("DIR");
  as_name(as_setting(
      app.add_option("--name", out.account_name, "Your public name, for a new account")));
  as_name(as_setting(app.add_option("--team", out.team_name, "The team that a new account joins")));
  as_setting(
      app.add_flag("--share-stats", out.share_stats,
                   "Show a new account's hardware, and let BOINC credit sites copy its figures"));
  as_code(as_setting(
      app.add_option("--rig-key", out.rig_key, "Join this rig to an account that you have")));
  as_code(as_setting(app.add_option("--account-key", out.account_key,
                                    "For `account`, on a rig that did not make the account")));
  as_code(as_setting(app.add_option("--invitation", out.invitation,
                                    "For a new account, from the server's operator")));
  as_setting(app.add_option("--metrics", out.metrics_address, "Serve Prometheus metrics here"))
      ->type_name("[HOST:]PORT");
  as_setting(app.add_flag("--exit-when-idle", out.exit_when_idle,
                          "Exit once the server has no work and all results are checked"));
  as_setting(app.add_flag("--hand-back-on-stop", out.hand_back_on_stop,
                          "On SIGTERM, return all units: for a job that will not come back"));
  as_setting(app.add_option("--mirrors", out.mirrors,
                            "The server's HTTP mirrors to use, by address (default: public)"))
      ->transform(CLI::IsMember({"public", "any", "none"}, CLI::ignore_case));
  app.add_flag("--server-moved", out.server_moved, "This data folder's server has a new address");
  add_preferences(app, out.preferences);
}

void confirm_account_change(const CLI::App& command, const v1::ManageAccountRequest& change) {
  if (change.delete_account()) {
    confirm(command, "This deletes your account, with its credit and all its hosts.",
            Unattended::kRefuse);
  }
  if (change.revoke_host_id() != 0) {
    confirm(command, fmt::format("This shuts out host {} and its clones.", change.revoke_host_id()),
            Unattended::kGoOn);
  }
  if (!change.new_account_key().empty() || !change.new_rig_key().empty()) {
    confirm(command, "Every copy of the old key will stop working.", Unattended::kGoOn);
  }
}

class ClientCommandLine {
 public:
  ClientCommandLine() {
    add_settings(app_, settings_);
    add_device_commands();
    add_daemon_commands();
    add_leaderboard_command();
    add_account_command();
    add_search_command(app_);
    add_analyze_command(app_);
    add_bench_command(app_);
    app_.require_subcommand(0, 1);
    app_.footer(
        "With no subcommand, it works for a server until it is stopped.\n"
        "Example: gpuclient --project seti-like --name Ada");
  }

  int run(int argc, const char* const* argv) {
    const auto reread = [=] {
      ClientCommandLine again;
      read_settings_again(again.app_, argc, argv);
      return again.settings_.preferences;
    };
    app_.callback([&] {
      if (app_.get_subcommands().empty()) run_service(with_data_dir_and_server(), reread);
    });
    return run_command_line(app_, argc, argv);
  }

 private:
  const Settings& with_data_dir() {
    if (settings_.data_dir.empty()) settings_.data_dir = default_data_dir("gpuclient");
    return settings_;
  }

  // With no --server, a folder that joined a remote server stays with it.
  const Settings& with_server() {
    if (!app_.get_option("--server")->empty()) return settings_;
    const std::string joined = joined_server(with_data_dir().data_dir);
    if (!joined.empty() && !JoinAddress(joined).is_loopback()) settings_.server = joined;
    return settings_;
  }

  const Settings& with_data_dir_and_server() {
    with_data_dir();
    return with_server();
  }

  CLI::App& add_command(const std::string& name, const std::string& help,
                        const std::string& example_flags, std::function<void()> action) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.add_flag("--json", json_, "Print JSON");
    command.footer(
        "It also takes the settings that `gpuclient --help` lists, such as --data-dir.\n"
        "Example: gpuclient " +
        name + example_flags);
    return *command.callback(std::move(action));
  }

  void add_device_commands() {
    add_command("probe", "List the GPUs and the CPU, and whether each can be used", " --json",
                [this] { show_probe(json_); });
    add_command("doctor", "Find out why the rig does not work, and how to mend it", " --device gpu",
                [this] {
                  const bool server_was_named = !app_.get_option("--server")->empty();
                  // A user with no home has no data folder, and can still have the GPUs checked.
                  if (!settings_.data_dir.empty() || default_config_file("gpuclient"))
                    with_data_dir_and_server();
                  if (!run_doctor(settings_, server_was_named, json_)) throw CLI::RuntimeError();
                });
  }

  void add_daemon_commands() {
    add_command("status", "Show what the running daemon does", " --watch", [this] {
      show_status(with_data_dir(), json_, watch_);
    }).add_flag("--watch", watch_, "Show it afresh every second");
    const auto add_order = [this](const std::string& name, const std::string& help,
                                  const std::string& example_flags) -> CLI::App& {
      return add_command(name, help, example_flags, [this, name] {
        order_.set_command(name);
        command_daemon(with_data_dir(), order_, json_);
      });
    };
    CLI::App& pause = add_order("pause", "Make the daemon save its work and free the GPUs",
                                " --device GPU-6f1c --for 2h");
    add_devices_of_order(pause);
    pause
        .add_option_function<std::string>(
            "--for",
            [this](const std::string& text) {
              order_.set_duration_s(parse_duration(text).count());
            },
            "Resume by itself after this long, as 45m, 2h or 1d")
        ->check(accepted_by(parse_duration))
        ->type_name("TIME");
    add_devices_of_order(add_order("resume", "Make the daemon go on after pause or finish", ""));
    add_order("finish", "Make the daemon complete the units under way, hand back the rest and exit",
              "");
  }

  // It is no setting, so that the daemon's own list of devices does not narrow the command.
  void add_devices_of_order(CLI::App& command) {
    const auto store = [this](const std::vector<std::string>& words) {
      order_.set_devices(CLI::detail::join(parse_device_list(CLI::detail::join(words))));
    };
    command
        .add_option_function<std::vector<std::string>>(
            "--device", store, "Only these: cpu, gpu, opencl or GPUs' UUIDs (default: all)")
        ->check(accepted_by(parse_device_list))
        ->allow_extra_args(false)
        ->type_name("DEVICE,...");
  }

  void add_leaderboard_command() {
    CLI::App& command =
        add_command("leaderboard", "Show who has the most credit", " --period week --me", [this] {
          if (leaderboard_.around_caller()) with_data_dir();
          print_leaderboard(leaderboard_, fetch_leaderboard(with_server(), leaderboard_), json_);
        });
    add_leaderboard_options(command, leaderboard_, 20);
    const auto choose_own = [this] { leaderboard_.set_around_caller(true); };
    command.add_flag_callback("--me", choose_own, "Your own row, with its neighbours")
        ->excludes("--around", "--search", "--offset");
  }

  void add_account_command() {
    CLI::App& command = add_command(
        "account", "Show or change your account and its hosts", " --set-team Andromeda", [this] {
          confirm_account_change(*app_.get_subcommand("account"), account_);
          manage_account(with_data_dir_and_server(), account_, json_);
        });
    as_name(command.add_option_function<std::string>(
        "--set-name", [this](const std::string& name) { account_.set_name(name); },
        "Change your public name"));
    as_name(command.add_option_function<std::string>(
        "--set-team", [this](const std::string& team) { account_.set_team_name(team); },
        "Join a team, or with \"\" leave it"));
    command.add_option_function<bool>(
        "--set-share-stats", [this](const bool& share) { account_.set_share_stats(share); },
        "true or false: whether your hardware is shown, and BOINC credit sites may copy your "
        "figures");
    command
        .add_option_function<std::pair<uint64_t, std::string>>(
            "--rename-host",
            [this](const auto& host) {
              account_.mutable_rename_host()->set_host_id(host.first);
              account_.mutable_rename_host()->set_name(host.second);
            },
            "Give the host with this number a name that only you see, or with \"\" its own again")
        ->type_name("N NAME");
    command.add_option_function<uint64_t>(
        "--revoke-host", [this](const uint64_t& id) { account_.set_revoke_host_id(id); },
        "Shut the host with this number out");
    CLI::Option* deletion = command.add_flag_callback(
        "--delete-for-good", [this] { account_.set_delete_account(true); },
        "Delete the account; its detections stay");
    command
        .add_flag_callback(
            "--new-account-key", [this] { account_.set_new_account_key(random_hex(kNewKeyBytes)); },
            "Replace the key that manages the account")
        ->excludes(deletion);
    command
        .add_flag_callback(
            "--new-rig-key", [this] { account_.set_new_rig_key(random_hex(kNewKeyBytes)); },
            "Replace the key that rigs join with; those that have joined stay")
        ->excludes(deletion);
    add_yes_flag(command);
  }

  CLI::App app_{"Searches radio recordings for signals, on your GPUs.", "gpuclient"};
  Settings settings_;
  bool json_ = false;
  bool watch_ = false;
  v1::GetLeaderboardRequest leaderboard_;
  v1::ControlRequest order_;
  v1::ManageAccountRequest account_;
};

// Overwrites the keys and invitations among main's arguments, which any user can read with ps.
void hide_secret_arguments(std::span<char*> arguments) {
  const auto hide = [](char* text) { std::memset(text, 'x', std::strlen(text)); };
  for (size_t index = 1; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index];
    const std::string_view flag = word.substr(0, word.find('='));
    if (flag != "--account-key" && flag != "--rig-key" && flag != "--invitation") continue;
    if (flag != word) {
      hide(arguments[index] + flag.size() + 1);
    } else if (index + 1 < arguments.size()) {
      hide(arguments[++index]);
    }
  }
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  chirpgrid::hide_secret_arguments({argv, words.size()});
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), &std::string::c_str);
  return chirpgrid::ClientCommandLine().run(argc, arguments.data());
}
