#include "server/commands/announcements.h"

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/store/accounts/restores.h"
#include "server/store/site/site_projects.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

// A restart must not hide the warning from an operator who has not read it yet.
constexpr Seconds kRestoreWarningTime = std::chrono::days(7);

std::string public_project_names(sqlite::Database& db) {
  const std::vector<ProjectId> open = store::public_projects(db);
  std::string names;
  for (const Project& project : store::all_projects(db)) {
    if (std::ranges::count(open, project.id) == 0) continue;
    names += (names.empty() ? "" : ", ") + project.name;
  }
  return names.empty() ? "none" : names;
}

}  // namespace

std::string utc_moment(Time time) {
  const auto unix_s = static_cast<std::time_t>(time.time_since_epoch().count());
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(unix_s));
}

// With no --project, a client works for every project that there is or will be.
void print_join_command(const std::string& join_address, const std::string& invitation) {
  fmt::print("Join with: gpuclient{} --server '{}'\n",
             invitation.empty() ? "" : " --invitation " + invitation, join_address);
}

void print_private_link(const ListeningSockets& http, const std::string& site_token) {
  fmt::print("See private signals at: http://{}:{}/signals?token={}\n",
             http.all_interfaces ? "localhost" : http.host, http.port, site_token);
}

void warn_if_restored(const Context& context) {
  const std::optional<store::Restore> restore = store::note_serving(context.db, context.now);
  if (!restore || context.now - restore->first_served_at > kRestoreWarningTime) return;
  spdlog::warn(
      "this server was restored from a backup, and went back to {}. Rigs rejoin by themselves. "
      "Redo what you did after that moment: ban, revoke, recall, block, delete-account, reset-key, "
      "invite cancel, site-token --replace, add, remove, and project private (public now: {}). Ask "
      "volunteers to redo their changes of keys, names and consent, and their deletions",
      utc_moment(restore->backup_made_at), public_project_names(context.db));
}

}  // namespace chirpgrid::server
