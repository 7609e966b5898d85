#include "server/commands/announcements.h"

#include <spdlog/spdlog.h>

#include "common/utc.h"
#include "server/store/accounts/restores.h"

namespace chirpgrid::server {
namespace {

// A restart must not hide the warning from an operator who has not read it yet.
constexpr Seconds kRestoreWarningTime = std::chrono::days(7);

const char* what_to_redo(store::RestoreState state) {
  if (state == store::RestoreState::kCaughtUp) {
    return "Bans, revocations, deletions, keys, invitations, blocks and privacy were carried over "
           "from the old data folder. Redo what you did after that moment with recall, add and "
           "remove";
  }
  return "Redo what you did after that moment: ban, revoke, recall, block, delete-account, "
         "reset-key, add and remove. Ask volunteers to redo their changes of keys, names and "
         "consent, and their deletions";
}

}  // namespace

// With no --project, a client works for every project that there is or will be.
void print_join_command(const std::string& join_address, const std::string& invitation) {
  fmt::print("Join with: gpuclient{} --server '{}'\n",
             invitation.empty() ? "" : " --invitation " + invitation, join_address);
}

void print_private_link(const ListeningSockets& http, const std::string& site_token) {
  fmt::print("See private signals at: http://{}:{}/signals?token={}\n",
             http.all_interfaces ? "localhost" : http.host, http.port, site_token);
}

std::string held_hosts_notice(int64_t held_hosts) {
  return fmt::format(
      "Hosts held since a backup was restored: {}. Where sign-up needs an invitation, they get no "
      "work. Redo your bans and revocations, then run `gpuserver admit --all`",
      held_hosts);
}

void warn_if_restored(const Context& context) {
  store::note_serving(context.db, context.now);
  const std::optional<store::Restore> restore = store::find_restore(context.db);
  if (restore && context.now - restore->first_served_at.value() <= kRestoreWarningTime) {
    spdlog::warn(
        "this server was restored from a backup, and went back to {}. Rigs rejoin by themselves. "
        "{}",
        utc_text(unix_s(restore->backup_made_at)), what_to_redo(restore->state));
    if (restore->state == store::RestoreState::kLockedDown) {
      spdlog::warn(
          "the restore made every project private, cancelled all invitations, replaced the site's "
          "token and withdrew every consent to --share-stats. Redo `project public` and `invite`");
    }
  }
  if (const int64_t held = store::count_held_hosts(context.db)) {
    spdlog::warn("{}", held_hosts_notice(held));
  }
}

}  // namespace chirpgrid::server
