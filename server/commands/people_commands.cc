// The commands about volunteers, their hosts and their devices.

#include <fmt/core.h>

#include <span>

#include "common/cli/command_line.h"
#include "common/cli/leaderboard_command.h"
#include "common/json.h"
#include "common/utc.h"
#include "server/base/refusal.h"
#include "server/commands/command_line.h"
#include "server/commands/operate.h"
#include "server/leaderboard/leaderboards.h"
#include "server/management/management.h"
#include "server/scheduler/rules.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/devices.h"
#include "server/store/accounts/secrets.h"
#include "server/validation/settlement.h"

namespace chirpgrid::server {
namespace {

// Few enough that a running server hardly waits.
constexpr size_t kRecallsPerCommit = 200;

struct PeopleFlags {
  v1::GetLeaderboardRequest board;
  int limit = 100;
  int64_t id = 0;
  std::string name;
  std::optional<int64_t> account;
  std::optional<int64_t> host;
  DeviceFilter filter;
  bool recall = false;
  bool block = false;
  bool json = false;
};

Json host_row(const store::HostSummary& host, const store::DeviceSummary& summary, bool json) {
  const Device& device = summary.device;
  const std::optional<double> speed = measured_operations_per_s(device);
  Json row{{"account", number(host.account)},
           {"account_name", host.account_name},
           {"host", number(host.id)},
           {"host_name", host.name},
           {"state", host.banned    ? "banned"
                     : host.revoked ? "revoked"
                     : host.held    ? "held"
                                    : "ok"},
           {"seen_utc", utc_text(unix_s(host.seen_at))},
           {"model", summary.description.model},
           {"driver", summary.description.driver},
           {"client_version", summary.client_version},
           {"gflops", speed ? Json(*speed / 1e9) : Json()},
           {"results", device.accepted_results},
           {"rejected", summary.rejected_results},
           {"good_replicas", device.good_replicas},
           {"passed_tests", device.passed_tests},
           {"strikes", device.strikes}};
  if (json) {
    row["uuid"] = summary.description.uuid;
    row["vendor"] = summary.description.vendor;
    row["back_end"] = store::back_end_name(summary.description.kind);
    row["memory_bytes"] = summary.description.memory_bytes;
  }
  return row;
}

void print_hosts(sqlite::Database db, const PeopleFlags& flags) {
  std::optional<AccountId> owner;
  if (flags.account) owner = existing_account(db, AccountId{*flags.account}).id;
  Json rows = Json::array();
  for (const store::HostSummary& host : store::list_hosts(db, owner, flags.limit)) {
    std::vector<store::DeviceSummary> devices = store::list_devices(db, host.id);
    if (devices.empty()) devices.emplace_back();
    for (const auto& device : devices) rows.push_back(host_row(host, device, flags.json));
  }
  print_rows(rows, flags.json, "No hosts.");
}

void print_blocks(sqlite::Database db, bool json) {
  Json rows = Json::array();
  for (const DeviceFilter& block : store::all_blocks(db)) {
    rows.push_back({{"model", block.model},
                    {"driver", block.driver},
                    {"client_version", block.client_version}});
  }
  print_rows(rows, json, "Nothing is blocked.");
}

void print_recalled(int64_t results, bool json) {
  json ? print_json({{"recalled", results}}) : fmt::print("Results recalled: {}.\n", results);
}

int64_t recall_all(Operator& operate, const std::vector<ResultId>& results) {
  int64_t recalled = 0;
  for (std::span rest(results); !rest.empty();) {
    const auto group = rest.first(std::min(rest.size(), kRecallsPerCommit));
    operate.run([&](const Context& context) {
      for (const ResultId result : group) recalled += recall_result(context, result) ? 1 : 0;
    });
    rest = rest.subspan(group.size());
  }
  return recalled;
}

// Returns the hosts that it concerns.
std::vector<HostId> set_banned(Operator& operate, const PeopleFlags& flags, bool banned) {
  std::vector<HostId> hosts;
  operate.run([&](const Context& context) {
    hosts = flags.account ? ban_account(context, AccountId{*flags.account}, banned)
                          : ban_host(context, HostId{flags.host.value()}, banned);
    if (!banned || !flags.account) return;
    // Nothing records which invitation an account came by, and its owner could use that again.
    for (const store::Invitation& open : store::live_invitations(context.db)) {
      store::cancel_invitation(context.db, std::to_string(open.id), "");
      fmt::print(stderr, "Cancelled invitation {}. `gpuserver invite` makes a new one.\n", open.id);
    }
  });
  return hosts;
}

void add_leaderboard_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<PeopleFlags>();
  CLI::App& board = add_command(app, "leaderboard", "Rank volunteers by credit",
                                "leaderboard --by team --period week --json");
  add_leaderboard_options(board, flags->board, 100);
  board.add_option("--project", *flags->board.mutable_project(), "Only this project's credit");
  board.add_flag("--json", flags->json, "Print JSON");
  board.callback([flags, folder] {
    const auto page = Leaderboards(folder()).read(flags->board, std::chrono::system_clock::now());
    print_leaderboard(flags->board, page, flags->json);
  });
}

void add_account_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<PeopleFlags>();
  CLI::App& hosts = add_command(app, "hosts", "List hosts with their devices' speed and record",
                                "hosts --account 7");
  hosts.add_option("--account", flags->account, "Only this account's");
  hosts.add_option("--limit", flags->limit, "The most recently seen hosts (default: 100)")
      ->check(CLI::PositiveNumber);
  hosts.add_flag("--json", flags->json, "Print JSON");
  hosts.callback([flags, folder] { print_hosts(open_to_view(folder()), *flags); });

  CLI::App& revoke = add_command(app, "revoke", "Revoke a host's token for good", "revoke 12");
  revoke.add_option("host", flags->id, "Its id, as `hosts` shows it")->required();
  add_yes_flag(revoke);
  revoke.callback([flags, folder, &revoke] {
    Operator operate(folder());
    confirm(revoke, fmt::format("This shuts out host {} and its clones.", flags->id),
            Unattended::kGoOn);
    operate.run([&](const Context& context) { revoke_host(context, HostId{flags->id}); });
  });

  CLI::App& forget =
      add_command(app, "delete-account", "Forget a person for good, and keep what they found",
                  "delete-account 7");
  forget.add_option("account", flags->id, "Its id, as `hosts` shows it")->required();
  add_yes_flag(forget);
  forget.callback([flags, folder, &forget] {
    sqlite::Database db = folder().open();
    const std::string name = existing_account(db, AccountId{flags->id}).name;
    confirm(forget, fmt::format("This deletes the account of \"{}\".", name), Unattended::kRefuse);
    Operator(folder()).run(
        [&](const Context& context) { delete_account(context, AccountId{flags->id}); });
  });
}

void add_team_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<PeopleFlags>();
  CLI::App& rename =
      add_command(app, "rename-team", "Replace a team's name; it keeps its members and credit",
                  "rename-team 3 'Dish Watchers'");
  rename.add_option("team", flags->id, "Its id, as `leaderboard --by team` shows it")->required();
  rename.add_option("name", flags->name, "(default: team-ID)");
  rename.callback([flags, folder] {
    Operator(folder()).run(
        [&](const Context& context) { rename_team(context, TeamId{flags->id}, flags->name); });
  });
}

void add_ban_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<PeopleFlags>();
  CLI::App& ban =
      add_command(app, "ban", "Shut out an account or host", "ban --account 7 --recall");
  CLI::App& unban = add_command(app, "unban", "Lift a ban", "unban --host 12");
  for (CLI::App* command : {&ban, &unban}) {
    CLI::Option* account = command->add_option("--account", flags->account, "Its id");
    command->add_option("--host", flags->host, "Its id")->excludes(account);
  }
  const auto require_target = [flags] {
    if (!flags->account && !flags->host) throw CLI::RequiredError("--account or --host");
  };
  ban.add_flag("--recall", flags->recall, "Also take back its results and credit");
  ban.add_flag("--json", flags->json, "Print JSON");
  add_yes_flag(ban);
  ban.callback([=, &ban] {
    require_target();
    if (flags->recall)
      confirm(ban, "This takes back all its results and credit.", Unattended::kGoOn);
    Operator operate(folder());
    int64_t recalled = 0;
    for (const HostId host : set_banned(operate, *flags, true)) {
      if (flags->recall)
        recalled += recall_all(operate, store::live_results_of(operate.db(), host));
    }
    print_recalled(recalled, flags->json);
  });
  unban.callback([=] {
    require_target();
    Operator operate(folder());
    set_banned(operate, *flags, false);
  });
}

void add_recall_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<PeopleFlags>();
  CLI::App& recall = add_command(
      app, "recall", "Take back the results that match all of these, and search their units again",
      "recall --model 'NVIDIA GeForce RTX 5070' --driver 580.65.06 --block");
  CLI::App& block = add_command(app, "block", "Give no work to the devices that match all of these",
                                "block --driver 580.65.06");
  CLI::App& unblock = add_command(app, "unblock", "Lift a block, given the same flags",
                                  "unblock --driver 580.65.06");
  for (CLI::App* command : {&recall, &block, &unblock}) {
    command->add_option("--model", flags->filter.model, "As `hosts` shows it");
    command->add_option("--driver", flags->filter.driver, "As `hosts` shows it");
    command->add_option("--client-version", flags->filter.client_version, "Of gpuclient");
  }
  const auto filter = [flags] {
    const DeviceFilter& given = flags->filter;
    if (given.model.empty() && given.driver.empty() && given.client_version.empty()) {
      throw CLI::RequiredError("--model, --driver or --client-version");
    }
    return given;
  };
  recall.add_flag("--block", flags->block, "Also give such devices no more work");
  recall.add_flag("--json", flags->json, "Print JSON");
  add_yes_flag(recall);
  recall.callback([flags, folder, filter, &recall] {
    const DeviceFilter chosen = filter();
    confirm(recall, "This takes back the matching results and their credit.", Unattended::kGoOn);
    Operator operate(folder());
    if (store::live_results_matching(operate.db(), chosen).empty()) {
      throw Refusal(Refusal::Kind::kNotFound,
                    "no result that stands matches that. `gpuserver hosts` shows the exact names, "
                    "and `gpuserver block` shuts out devices that have none");
    }
    // The block comes first, so that no result slips in after the list is made.
    if (flags->block)
      operate.run([&](const Context& context) { store::insert_block(context.db, chosen); });
    print_recalled(recall_all(operate, store::live_results_matching(operate.db(), chosen)),
                   flags->json);
  });
  CLI::App& blocks = add_command(app, "blocks", "List what is blocked", "blocks");
  blocks.add_flag("--json", flags->json, "Print JSON");
  blocks.callback([flags, folder] { print_blocks(folder().open(), flags->json); });
  block.callback([folder, filter] {
    const DeviceFilter chosen = filter();
    Operator(folder()).run(
        [&](const Context& context) { store::insert_block(context.db, chosen); });
  });
  unblock.callback([folder, filter] {
    const DeviceFilter chosen = filter();
    Operator(folder()).run([&](const Context& context) {
      if (!store::delete_block(context.db, chosen)) throw std::runtime_error("no such block");
    });
  });
}

}  // namespace

void add_people_commands(CLI::App& app, const ChosenFolder& folder) {
  add_leaderboard_command(app, folder);
  add_account_commands(app, folder);
  add_team_command(app, folder);
  add_ban_commands(app, folder);
  add_recall_commands(app, folder);
}

}  // namespace chirpgrid::server
