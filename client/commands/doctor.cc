#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "client/commands/commands.h"
#include "client/daemon/devices/known_answer.h"
#include "client/daemon/membership.h"
#include "client/net/server.h"
#include "client/state/state_store.h"
#include "common/json.h"
#include "common/text.h"
#include "gpu/probe/device_choice.h"
#include "gpu/probe/doctor.h"

namespace chirpgrid {
namespace {

// Empty if it passes.
std::string known_answer_failure(const Device& device) {
  try {
    std::unique_ptr<Searcher> searcher;
    check_known_answer(device, [&]() -> Searcher& { return *(searcher = open_searcher(device)); });
    return "";
  } catch (const DeviceError& error) {
    return error.what();
  }
}

// A call that changes nothing, made as the daemon would make it.
std::optional<Finding> check_server(const Settings& settings, const v1::Identity& identity) {
  try {
    check_folder_belongs_to_server(settings, identity);
  } catch (const std::runtime_error& error) {
    return Finding{"other_server", fmt::format("The data folder {}.", error.what()), {}};
  }
  v1::GetLeaderboardRequest request;
  request.set_limit(1);
  if (!identity.host_token().empty()) request.set_around_caller(true);
  try {
    connect_to_server(JoinAddress(settings.server))->call({identity.host_token(), {}}, request);
  } catch (const ServerError& error) {
    // Then it has answered and has taken the token, but may have no rank for it yet.
    if (error.kind() == ServerError::Kind::kBadRequest) return std::nullopt;
    if (error.kind() != ServerError::Kind::kTryAgain) {
      return Finding{"server_refused",
                     fmt::format("This rig cannot work for its server: {}.", error.what()),
                     {}};
    }
    return Finding{
        "server_unreachable",
        fmt::format("The server does not answer: {}.", error.what()),
        {"# Check the address, that the server runs, and any firewall or proxy on the way."}};
  } catch (const std::runtime_error& error) {
    return Finding{"bad_proxy", fmt::format("{}.", error.what()), {}};
  }
  return std::nullopt;
}

std::optional<Finding> check_folder_and_server(const Settings& settings, bool server_was_named) {
  if (settings.data_dir.empty()) {
    return Finding{"data_folder",
                   "HOME is not set, so the daemon would need --data-dir. No server was tried.",
                   {},
                   false};
  }
  if (const std::string fault = data_folder_fault(settings.data_dir); !fault.empty()) {
    return Finding{"data_folder",
                   "The data folder cannot be used: " + fault,
                   {"# Mend that, or name another folder with --data-dir."}};
  }
  const v1::Identity identity = StateStore::identity_in(settings.data_dir);
  if (server_was_named || !identity.host_token().empty()) return check_server(settings, identity);
  return Finding{
      "no_server", "No server is set, so none was tried. To try one, add --server.", {}, false};
}

void print_finding(const Finding& finding) {
  fmt::print("{}: {}\n", finding.needs_mending ? "Problem" : "Note", printable(finding.cause));
  for (const std::string& line : finding.remedy) fmt::print("    {}\n", printable(line));
  fmt::print("\n");
}

}  // namespace

bool run_doctor(const Settings& settings, bool server_was_named, bool json) {
  // First, because connecting must come before there are other threads.
  const std::optional<Finding> of_server = check_folder_and_server(settings, server_was_named);
  const Preferences& preferences = settings.preferences;
  const Hardware hardware = probe_hardware();
  const DeviceChoice choice =
      choose_devices(preferences.devices + ",cpu", preferences.threads, hardware);
  std::vector<Finding> findings;
  if (preferences.devices != kCpuDeviceId) {
    const bool wants_opencl =
        std::ranges::count(parse_device_list(preferences.devices), "opencl") > 0 ||
        std::ranges::any_of(choice.devices, &Device::uses_opencl);
    findings = diagnose(hardware, this_system(), wants_opencl);
  }
  if (!choice.missing.empty() && std::ranges::none_of(findings, &Finding::needs_mending)) {
    findings.push_back({"device_missing", choice.missing, {"gpuclient probe"}});
  }
  if (of_server) findings.push_back(*of_server);
  bool healthy = std::ranges::none_of(findings, &Finding::needs_mending);

  Json report{{"healthy", false}, {"findings", Json::array()}};
  for (const Finding& finding : findings) {
    if (!json) print_finding(finding);
    report["findings"].push_back({{"id", finding.id},
                                  {"needs_mending", finding.needs_mending},
                                  {"cause", printable(finding.cause)},
                                  {"remedy", finding.remedy}});
  }
  for (const Device& device : choice.devices) {
    std::fflush(stdout);
    const std::string name = printable(device.name);
    const std::string failure = printable(known_answer_failure(device));
    healthy = healthy && failure.empty();
    report["known_answer"].push_back({{"uuid", device.id},
                                      {"name", name},
                                      {"back_end", device.back_end()},
                                      {"passed", failure.empty()},
                                      {"error", failure}});
    if (json) continue;
    fmt::print("Known-answer run on {} ({}): {}\n", name, device.id,
               failure.empty() ? "passed" : "FAILED: " + failure);
    if (!failure.empty() && !device.is_processor()) {
      fmt::print(
          "    # Undo any overclocking, close other GPU programs, and look for faults with:\n"
          "    sudo dmesg | grep -i {}\n",
          device.vendor == "NVIDIA" ? "xid" : "-e drm -e gpu");
    }
  }
  report["healthy"] = healthy;
  const char* verdict = healthy ? "All is well." : "Something needs mending. Nothing was changed.";
  json ? print_json(report) : fmt::print("\n{}\n", verdict);
  return healthy;
}

}  // namespace chirpgrid
