#include "server/scheduler/devices.h"

#include <limits>

#include "common/vendors.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/scheduler/rules.h"

namespace chirpgrid::server {
namespace {

// Under another back end a card has another speed and other faults. So it counts as another model,
// which the boards rank apart and the operator can recall or block alone.
std::string model_of(const v1::Device& device) {
  const std::string_view suffix = device.kind() == v1::Device::OPENCL ? " (OpenCL)" : "";
  return cleaned(device.model().empty() ? "unknown" : device.model(), kMaxNameBytes - suffix.size())
      .append(suffix);
}

std::string_view vendor_of(const v1::Device& device) {
  if (device.kind() == v1::Device::CUDA) return "NVIDIA";
  return vendor_named_in(device.vendor().empty() ? device.model() : device.vendor());
}

}  // namespace

store::DeviceDescription describe_device(const v1::Device& device) {
  if (device.uuid().empty()) throw Refusal(Refusal::Kind::kInvalid, "a device has no uuid");
  return {.uuid = cleaned(device.uuid(), kMaxNameBytes),
          .model = model_of(device),
          .driver = cleaned(device.driver(), kMaxNameBytes),
          .kind = device.kind(),
          .memory_bytes = static_cast<int64_t>(
              std::min<uint64_t>(device.memory_bytes(), std::numeric_limits<int64_t>::max())),
          .vendor = std::string(vendor_of(device))};
}

Device meet_device(const Context& context, HostId host,
                   const store::DeviceDescription& description) {
  if (const std::optional<Device> known = store::find_device(context.db, host, description)) {
    if (std::chrono::abs(context.now - known->seen_at) >= kSeenGrain) {
      store::set_device_seen(context.db, known->id, context.now);
    }
    return *known;
  }
  require_at_most(static_cast<int>(store::devices_of(context.db, host).size()) + 1,
                  context.policy.max_devices_per_host, "devices and drivers in one host's life");
  return store::insert_device(context.db, host, description, context.now);
}

void reset_trust(const Context& context, DeviceId device) {
  store::update_device(context.db, without_trust(store::load_device(context.db, device)));
}

}  // namespace chirpgrid::server
