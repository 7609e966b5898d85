#include "server/accounts/rig_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/credit/credit.h"
#include "server/store/accounts/accounts.h"

namespace chirpgrid::server {
namespace {

// A client takes a reply of 4 MiB, and the rest of a full list needs far less than 1 MiB.
constexpr size_t kMaxListedHealthBytes = size_t{3} << 20;

v1::HostHealth::Device cleaned_device(const v1::HostHealth::Device& told) {
  v1::HostHealth::Device device;
  device.set_uuid(cleaned(told.uuid(), kMaxNameBytes));
  device.set_model(cleaned(told.model(), kMaxNameBytes));
  device.set_state(cleaned(told.state(), kMaxNameBytes));
  device.set_reason(cleaned(told.reason(), kMaxTextBytes));
  if (told.has_units_per_hour() && std::isfinite(told.units_per_hour())) {
    device.set_units_per_hour(told.units_per_hour());
  }
  if (told.has_temperature_c() && std::isfinite(told.temperature_c())) {
    device.set_temperature_c(told.temperature_c());
  }
  return device;
}

}  // namespace

void record_health(const Context& context, HostId host, const v1::HostHealth& health) {
  v1::HostHealth kept;
  for (int index = 0; index < std::min(health.devices_size(), kMaxShortList); ++index) {
    *kept.add_devices() = cleaned_device(health.devices(index));
  }
  kept.set_last_trouble(cleaned(health.last_trouble(), kMaxTextBytes));
  const double age_s = health.last_trouble_age_s();
  if (std::isfinite(age_s) && age_s > 0) kept.set_last_trouble_age_s(age_s);
  store::set_rig_health(context.db, host, kept.SerializeAsString(), context.now);
}

HostId owned_host(sqlite::Database& db, AccountId owner, uint64_t id) {
  const std::optional<Host> host = store::find_host(db, HostId(id));
  if (host && host->account.id == owner) return host->id;
  throw Refusal(Refusal::Kind::kNotFound, fmt::format("this account has no host {}", id));
}

void rename_rig(const Context& context, AccountId owner,
                const v1::ManageAccountRequest::HostName& request) {
  const HostId host = owned_host(context.db, owner, request.host_id());
  store::set_rig_name(context.db, host, require_name(request.name(), "host's name"));
}

void list_rigs(const Context& context, AccountId owner, v1::ManageAccountResponse& response) {
  const auto seconds_since = [&](Time time) { return std::max((context.now - time).count(), 0.0); };
  size_t health_bytes = 0;
  for (const store::HostSummary& host : store::list_hosts(context.db, owner, kMaxLongList)) {
    const store::Rig rig = store::load_rig(context.db, host.id);
    const CreditSum credit =
        credit_of(context.db, store::Board::kHost, number(host.id), context.now);
    const Time last_contact = std::max(host.seen_at, rig.reported_at);
    v1::ManageAccountResponse::Host& entry = *response.add_hosts();
    entry.set_id(number(host.id));
    entry.set_name(rig.chosen_name.empty() ? host.name : rig.chosen_name);
    entry.set_revoked(host.revoked);
    entry.set_banned(host.banned);
    entry.set_last_seen_unix_s(unix_s(last_contact));
    entry.set_silent_s(seconds_since(last_contact));
    entry.set_credit(credit.total);
    entry.set_recent_credit(credit.recent);

    health_bytes += rig.health.size();
    if (rig.health.empty() || health_bytes > kMaxListedHealthBytes) continue;
    v1::HostHealth& health = *entry.mutable_health();
    health.ParseFromString(rig.health);
    health.set_last_trouble_age_s(health.last_trouble_age_s() + seconds_since(rig.reported_at));
  }
}

}  // namespace chirpgrid::server
