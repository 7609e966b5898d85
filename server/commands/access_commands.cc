// The commands about invitations, other secrets, and admission after a restore.

#include <fmt/core.h>

#include "common/cli/command_line.h"
#include "common/json.h"
#include "common/utc.h"
#include "server/accounts/invitations.h"
#include "server/commands/command_line.h"
#include "server/commands/operate.h"
#include "server/management/management.h"
#include "server/store/accounts/secrets.h"

namespace chirpgrid::server {
namespace {

struct AccessFlags {
  int uses = 1;
  std::string note;
  std::string id_or_code;
  int64_t account = 0;
  bool all = false;
  bool replace = false;
  bool json = false;
};

void print_invitations(sqlite::Database db, bool json) {
  Json rows = Json::array();
  for (const store::Invitation& live : store::live_invitations(db)) {
    const Json unlimited = json ? Json() : Json("any");
    rows.push_back(
        {{"id", live.id},
         {"created_utc", live.created_at ? Json(utc_text(unix_s(*live.created_at))) : Json()},
         {"uses_left", live.uses_left ? Json(*live.uses_left) : unlimited},
         {"accounts", live.accounts},
         {"note", live.note}});
  }
  print_rows(rows, json, "No invitation can be used.");
}

void add_invite_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<AccessFlags>();
  CLI::App& invite =
      add_command(app, "invite", "Print a code for signing up; or list or cancel them",
                  "invite --uses 5 --note 'The radio club'");
  invite.require_subcommand(0, 1);
  invite.add_option("--uses", flags->uses, "Accounts that it can open (default: 1)")
      ->check(CLI::PositiveNumber);
  invite.add_option("--note", flags->note, "Whom it is for");
  invite.add_flag("--json", flags->json, "Print JSON");
  invite.callback([flags, folder, &invite] {
    if (!invite.get_subcommands().empty()) return;
    NewInvitation made;
    Operator(folder()).run([&](const Context& context) {
      made = create_invitation(context, flags->uses, flags->note);
    });
    if (!flags->json) return fmt::print("{}\n", made.code);
    print_json({{"code", made.code}, {"uses", flags->uses}, {"id", made.id}});
  });

  CLI::App& list = add_command(invite, "list", "List those that can still be used", "invite list");
  list.add_flag("--json", flags->json, "Print JSON");
  list.callback([flags, folder] { print_invitations(open_to_view(folder()), flags->json); });

  CLI::App& cancel =
      add_command(invite, "cancel", "End one; the accounts that it opened stay", "invite cancel 3");
  cancel.add_option("invitation", flags->id_or_code, "Its id or its code")->required();
  cancel.callback([flags, folder] {
    Operator(folder()).run(
        [&](const Context& context) { cancel_invitation(context.db, flags->id_or_code); });
  });
}

void print_secret(const std::string& name, const std::string& secret, bool json) {
  json ? print_json({{name, secret}}) : fmt::print("{}\n", secret);
}

void add_secret_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<AccessFlags>();
  CLI::App& token = add_command(app, "site-token", "Print the secret that shows private signals",
                                "site-token --replace");
  token.add_flag("--replace", flags->replace, "Make a new one; the old one stops working at once");
  token.add_flag("--json", flags->json, "Print JSON");
  token.callback([flags, folder] {
    std::string secret;
    Operator(folder()).run([&](const Context& context) {
      if (flags->replace) store::replace_site_token(context.db);
      secret = store::site_token(context.db);
    });
    print_secret("token", secret, flags->json);
  });

  CLI::App& reset =
      add_command(app, "reset-key", "Print a new key for an account whose key is lost or stolen",
                  "reset-key 7");
  reset.add_option("account", flags->account, "Its id, as `hosts` shows it")->required();
  reset.add_flag("--json", flags->json, "Print JSON");
  add_yes_flag(reset);
  reset.callback([flags, folder, &reset] {
    const AccountId id{flags->account};
    sqlite::Database db = folder().open();
    confirm(reset, fmt::format("This ends both keys of \"{}\".", existing_account(db, id).name),
            Unattended::kGoOn);
    std::string key;
    Operator(folder()).run([&](const Context& context) { key = reset_keys(context.db, id); });
    print_secret("account_key", key, flags->json);
  });
}

void add_admit_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<AccessFlags>();
  CLI::App& admit = add_command(
      app, "admit", "Let in the accounts and hosts that are held after a restore", "admit --all");
  CLI::Option* account =
      admit.add_option("--account", flags->account, "Only this one, with its hosts");
  admit.add_flag("--all", flags->all, "All that are held now; bans stay")->excludes(account);
  add_yes_flag(admit);
  admit.callback([flags, folder, account, &admit] {
    if (!flags->all && account->empty()) throw CLI::RequiredError("--all or --account");
    Operator operate(folder());
    std::optional<AccountId> chosen;
    if (!flags->all) chosen = existing_account(operate.db(), AccountId{flags->account}).id;
    if (const std::optional<store::Restore> restore = store::find_restore(operate.db())) {
      fmt::print(stderr, "{}\n", describe_restore(*restore));
      const std::optional<store::DataFolder> original = find_original(operate.db(), folder());
      if (original) {
        fmt::print(stderr, "This takes the bans in {}, and closes it unless it is served.\n",
                   original->root().string());
      }
      confirm(admit, "Whoever you have not shut out again will get samples.", Unattended::kRefuse);
      if (original) take_over(*original, folder(), true);
    }
    operate.run([&](const Context& context) {
      const int64_t held = store::count_held_hosts(context.db);
      store::admit(context.db, chosen);
      fmt::print("Hosts admitted: {}.\n", held - store::count_held_hosts(context.db));
    });
  });
}

}  // namespace

void add_access_commands(CLI::App& app, const ChosenFolder& folder) {
  add_invite_commands(app, folder);
  add_secret_commands(app, folder);
  add_admit_command(app, folder);
}

}  // namespace chirpgrid::server
