#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "client/commands/commands.h"
#include "common/durations.h"
#include "common/text.h"
#include "gpu/probe/device_choice.h"

namespace chirpgrid {
namespace {

using ListedHost = v1::ManageAccountResponse::Host;

// A daemon that runs is heard from every minute, so this allows for a lost call or two.
constexpr double kSilentAfterS = 3 * 60;

std::string age_text(double seconds) { return duration_text(seconds) + " ago"; }

// Whether what it last reported is likely to hold still.
bool is_heard_from(const ListedHost& host) {
  return !host.revoked() && !host.banned() && host.silent_s() < kSilentAfterS;
}

// One benched device among seven that work is what the owner must see.
std::string state_of_rig(const ListedHost& host) {
  if (!is_heard_from(host)) return host.revoked() ? "revoked" : host.banned() ? "banned" : "silent";
  const auto& devices = host.health().devices();
  for (const char* state :
       {"benched", "working", "idle", "starting", "resting", "paused", "stopped"}) {
    const auto has_state = [&](const auto& device) { return device.state() == state; };
    if (std::any_of(devices.begin(), devices.end(), has_state)) return state;
  }
  return host.has_health() ? "no device" : "unknown";
}

// Of the devices that are working, at their recent speeds.
std::optional<double> units_per_hour_of(const ListedHost& host) {
  if (!is_heard_from(host)) return std::nullopt;
  std::optional<double> sum;
  for (const v1::HostHealth::Device& device : host.health().devices()) {
    if (!device.has_units_per_hour()) continue;
    sum = sum.value_or(0) + (device.state() == "working" ? device.units_per_hour() : 0);
  }
  return sum;
}

// "2 x NVIDIA H100, CPU"
std::string devices_text(const ListedHost& host) {
  std::map<std::string, std::set<std::string>> uuids_by_model;
  for (const v1::HostHealth::Device& device : host.health().devices()) {
    uuids_by_model[device.uuid() == kCpuDeviceId ? "CPU" : device.model()].insert(device.uuid());
  }
  std::vector<std::string> groups;
  for (const auto& [model, uuids] : uuids_by_model) {
    groups.push_back(uuids.size() > 1 ? fmt::format("{} x {}", uuids.size(), model) : model);
  }
  return groups.empty() ? "-" : fmt::format("{}", fmt::join(groups, ", "));
}

std::string notes_on(const ListedHost& host) {
  if (host.revoked()) return "";
  const v1::HostHealth& health = host.health();
  std::map<std::string, std::vector<std::string>> devices_by_reason;
  for (const v1::HostHealth::Device& device : health.devices()) {
    if (!is_heard_from(host) || device.state() == "working" || device.reason().empty()) continue;
    const std::string reason = device.reason() == device.state() ? "" : ": " + device.reason();
    devices_by_reason[device.state() + reason].push_back(device.uuid().substr(0, kUuidShown));
  }
  std::string notes;
  const auto add = [&](const std::string& line) { notes += "  " + printable(line) + '\n'; };
  for (const auto& [reason, devices] : devices_by_reason)
    add(fmt::format("{} {}", fmt::join(devices, ", "), reason));
  if (!health.last_trouble().empty()) {
    add(fmt::format("Last trouble, {}: {}", age_text(health.last_trouble_age_s()),
                    health.last_trouble()));
  }
  return notes.empty() ? ""
                       : fmt::format("\nHost {}, {}\n{}", host.id(), printable(host.name()), notes);
}

Json number_or_null(bool known, double value) { return known ? Json(value) : Json(); }

}  // namespace

std::string rig_list_text(const v1::ManageAccountResponse& response) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"Host", kRight},
                   {"Name"},
                   {"State"},
                   {"Devices"},
                   {"Units/h", kRight},
                   {"Credit/day", kRight},
                   {"Credit", kRight},
                   {"Last contact", kRight},
                   {"Last trouble", kRight}});
  std::vector<ListedHost> hosts(response.hosts().begin(), response.hosts().end());
  std::ranges::sort(hosts, {}, &ListedHost::id);
  std::string notes;
  for (const ListedHost& host : hosts) {
    const std::optional<double> rate = units_per_hour_of(host);
    const v1::HostHealth& health = host.health();
    table.add_row({std::to_string(host.id()), host.name(), state_of_rig(host), devices_text(host),
                   rate ? fmt::format("{:.{}f}", *rate, *rate < 100 ? 1 : 0) : "-",
                   fmt::format("{:.2f}", host.recent_credit()),
                   fmt::format("{:.2f}", host.credit()), age_text(host.silent_s()),
                   health.last_trouble().empty() ? "-" : age_text(health.last_trouble_age_s())});
    notes += notes_on(host);
  }
  return table.str() + notes;
}

Json rig_list_json(const v1::ManageAccountResponse& response) {
  auto hosts = Json::array();
  for (const ListedHost& host : response.hosts()) {
    const v1::HostHealth& health = host.health();
    auto devices = Json::array();
    for (const v1::HostHealth::Device& device : health.devices()) {
      devices.push_back(
          {{"uuid", device.uuid()},
           {"name", device.model()},
           {"state", device.state()},
           {"reason", device.reason()},
           {"units_per_hour", number_or_null(device.has_units_per_hour(), device.units_per_hour())},
           {"temperature_c", number_or_null(device.has_temperature_c(), device.temperature_c())}});
    }
    hosts.push_back({{"id", host.id()},
                     {"name", host.name()},
                     {"credit", host.credit()},
                     {"revoked", host.revoked()},
                     {"state", state_of_rig(host)},
                     {"recent_credit", host.recent_credit()},
                     {"units_per_hour", units_per_hour_of(host)},
                     {"last_contact_age_s", host.silent_s()},
                     {"last_trouble", health.last_trouble()},
                     {"last_trouble_age_s",
                      number_or_null(!health.last_trouble().empty(), health.last_trouble_age_s())},
                     {"devices", devices}});
  }
  return hosts;
}

}  // namespace chirpgrid
