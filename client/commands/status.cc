#include <fmt/core.h>

#include <cstdio>
#include <thread>

#include "client/commands/commands.h"
#include "client/message_json.h"
#include "client/service/control_socket.h"
#include "common/durations.h"
#include "common/os.h"
#include "common/text.h"
#include "gpu/probe/device_choice.h"

namespace chirpgrid {
namespace {

std::string device_label(const v1::DeviceStatus& device) {
  return device.uuid().substr(0, kUuidShown) +
         (device.worker() > 1 ? fmt::format(" #{}", device.worker()) : "");
}

std::string device_table(const v1::ClientStatus& status) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"Device"},
                   {"Name"},
                   {"State"},
                   {"Unit"},
                   {"Done", kRight},
                   {"Left", kRight},
                   {"Units/h", kRight},
                   {"Temp", kRight},
                   {"Power", kRight},
                   {"Back end"}});
  for (const v1::DeviceStatus& device : status.devices()) {
    const bool working = device.state() == "working";
    const double rate = device.units_per_hour();
    table.add_row(
        {device_label(device), device.name(), device.state(), working ? device.unit() : "-",
         working ? fmt::format("{:.1f}%", 100 * device.progress()) : "-",
         device.has_seconds_left() ? duration_text(device.seconds_left()) : "-",
         device.has_units_per_hour() ? fmt::format("{:.{}f}", rate, rate < 100 ? 1 : 0) : "-",
         device.has_temperature_c() ? fmt::format("{:.0f} C", device.temperature_c()) : "-",
         device.has_power_w() ? fmt::format("{:.0f} W", device.power_w()) : "-",
         device.back_end()});
  }
  return table.str();
}

std::string status_text(const v1::ClientStatus& status) {
  std::string text;
  const auto add = [&](const char* label, const std::string& line) {
    text += fmt::format("{:9}{}\n", label, printable(line));
  };
  add("State", fmt::format("{}, for {}", status.state(), status.server()));
  if (!status.account().empty()) {
    add("Account", status.account() + (status.team().empty() ? "" : ", team " + status.team()));
    add("Credit", fmt::format("{:.2f} in all, {:.2f} from this host, {:.2f} a day lately",
                              status.credit(), status.host_credit(), status.recent_credit()));
  }
  add("Units",
      fmt::format("{} in hand, {} to send, {} being checked; {} accepted and {} rejected "
                  "since the start",
                  status.queued_units(), status.unsent_results(), status.unchecked_results(),
                  status.accepted_results(), status.rejected_results()));
  add("Use", fmt::format("{:.1f} MB of disk, {:.1f} MB of traffic today", status.disk_bytes() / 1e6,
                         status.traffic_today_bytes() / 1e6));
  add("Devices", status.device_choice());
  for (const std::string& wait : status.waits()) add("Waiting", wait);
  for (const v1::DeviceStatus& device : status.devices()) {
    const bool told = !status.waits().empty() && status.waits(0) == device.wait_reason();
    if (device.wait_reason().empty() || told) continue;
    const std::string left =
        device.has_pause_left_s() ? " for another " + duration_text(device.pause_left_s()) : "";
    add("Waiting", device_label(device) + ": " + device.wait_reason() + left);
  }
  if (!status.last_trouble().empty()) {
    add("Trouble", fmt::format("{} ago: {}", duration_text(status.last_trouble_age_s()),
                               status.last_trouble()));
  }
  return status.devices().empty() ? text : text + '\n' + device_table(status);
}

}  // namespace

void show_status(const Settings& settings, bool json, bool watch) {
  const char* clear_screen = watch && !json && is_terminal(stdout) ? "\x1b[H\x1b[2J" : "";
  while (true) {
    const v1::ClientStatus status = daemon_status(settings.data_dir);
    fmt::print("{}{}", clear_screen, json ? message_as_json(status, watch) : status_text(status));
    if (!watch || std::fflush(stdout) != 0) return;
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

void command_daemon(const Settings& settings, const v1::ControlRequest& request, bool json) {
  const v1::ClientStatus status = ask_daemon(settings.data_dir, request);
  const std::string& command = request.command();
  if (json) {
    fmt::print("{}", message_as_json(status, false));
  } else if (command == "pause") {
    fmt::print("{} is paused {}, even across a restart. The work is saved.\n",
               request.devices().empty() ? "The rig" : request.devices(),
               request.has_duration_s() ? "for " + duration_text(request.duration_s())
                                        : "until `gpuclient resume`");
  } else if (command == "finish") {
    fmt::print("Finishing. The daemon completes the units under way, reports them and exits.\n");
  } else {
    fmt::print("Running.\n");
  }
}

}  // namespace chirpgrid
