#pragma once

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"
#include "server/store/accounts/devices.h"

namespace chirpgrid::server {

// Throws Refusal.
store::DeviceDescription describe_device(const v1::Device& device);

// The host's device, made if it is new, and marked as seen. Throws Refusal.
Device meet_device(const Context& context, HostId host,
                   const store::DeviceDescription& description);

void reset_trust(const Context& context, DeviceId device);

// Last-seen times are written no more often than this.
inline constexpr Seconds kSeenGrain{120};

}  // namespace chirpgrid::server
