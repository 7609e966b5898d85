#include "client/daemon/health_report.h"

#include <fmt/core.h>

#include "common/text.h"

namespace chirpgrid {
namespace {

// A driver's error may be of any length, and the whole report must fit a request.
std::string shortened(const std::string& text) {
  constexpr size_t kMaxReportedBytes = 256;
  return printable(text.substr(0, kMaxReportedBytes));
}

}  // namespace

v1::HostHealth health_report(const v1::ClientStatus& status) {
  v1::HostHealth health;
  for (const v1::DeviceStatus& worker : status.devices()) {
    v1::HostHealth::Device& device = *health.add_devices();
    device.set_uuid(worker.uuid());
    device.set_model(worker.name());
    device.set_state(worker.paused() ? "paused" : worker.state());
    device.set_reason(shortened(worker.wait_reason()));
    if (worker.has_units_per_hour()) device.set_units_per_hour(worker.units_per_hour());
    if (worker.has_temperature_c()) device.set_temperature_c(worker.temperature_c());
  }
  health.set_last_trouble(shortened(status.last_trouble()));
  health.set_last_trouble_age_s(status.last_trouble_age_s());
  return health;
}

std::string health_summary(std::span<const RunnerView> workers, const std::string& last_trouble) {
  std::string summary = last_trouble;
  for (const RunnerView& worker : workers) {
    const bool rests = worker.state == RunnerView::State::kResting;
    const bool quarantined = worker.state == RunnerView::State::kQuarantined;
    summary += fmt::format("\n{} {} {} {} {}", worker.slot.device.id, worker.proven, quarantined,
                           worker.units_done > 0, rests ? worker.reason : "");
  }
  return summary;
}

}  // namespace chirpgrid
