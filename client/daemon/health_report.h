// What the daemon tells the server of its health, for `gpuclient account` to show its owner.

#pragma once

#include <span>
#include <string>

#include "chirpgrid/v1/client.pb.h"
#include "client/daemon/devices/runner_view.h"

namespace chirpgrid {

v1::HostHealth health_report(const v1::ClientStatus& status);

// Text that changes when there is news which should not wait for the next regular report. It is
// far cheaper to make than a report.
std::string health_summary(std::span<const RunnerView> workers, const std::string& last_trouble);

}  // namespace chirpgrid
