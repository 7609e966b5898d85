#include "server/scheduler/dispatch.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/refusal.h"
#include "server/request_limits.h"
#include "server/scheduler/devices.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/mirror_urls.h"
#include "server/scheduler/rules.h"
#include "server/scheduler/work_finder.h"
#include "server/store/accounts.h"
#include "server/store/leases.h"
#include "server/store/results.h"

namespace chirpgrid::server {
namespace {

// With one more unit's settings, a reply stays under 4 MiB.
constexpr size_t kReplySettingsBytes = size_t{2} << 20;
// Leases of devices that a host no longer lists. Past this it gets no more, or else it could hoard
// by making devices up.
constexpr int kMaxOrphanedLeases = 128;

// One of the request's devices, while it is being served.
struct Taker {
  std::string uuid;  // As the client wrote it.
  Device device;
  bool blocked = false;
  int64_t wanted = 0;
  int holds = 0;
  double operations_held = 0;
};

std::string bytes_of_hex(const std::string& hex) {
  std::string bytes;
  for (size_t i = 0; i + 1 < hex.size(); i += 2) {
    bytes.push_back(static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16)));
  }
  return bytes;
}

std::string explain_wait(v1::Wait::Reason reason, const Taker& taker) {
  switch (reason) {
    case v1::Wait::PROJECT_PAUSED:
      return "the project is paused";
    case v1::Wait::UNSUPPORTED:
      return taker.blocked ? "the operator has blocked this model, driver or client version"
                           : "the work needs a newer gpuclient";
    case v1::Wait::QUOTA_REACHED:
      return fmt::format("it holds {} units, all that its speed and record allow", taker.holds);
    case v1::Wait::DEVICE_RESTING:
      return "the server rests this device after errors or wrong results";
    case v1::Wait::CHECKING_BEHIND:
      return "the server is behind with checking results";
    case v1::Wait::WORK_DELAYED:
      return "more work will be ready shortly";
    default:
      return "the server has no work";
  }
}

class Dispatcher {
 public:
  Dispatcher(const Context& context, const v1::SyncRequest& request, v1::SyncResponse& response)
      : context_(context),
        response_(response),
        finder_(context, request),
        backlog_(store::checking_backlog(context.db)) {}

  void add_taker(HostId host, const v1::DeviceRequest& request, const std::string& version) {
    const store::DeviceDescription description = describe_device(request.device());
    if (taker_for(description.uuid) != nullptr) {
      throw Refusal(Refusal::Kind::kInvalid, "two devices have the uuid " + description.uuid);
    }
    takers_.push_back({.uuid = request.device().uuid(),
                       .device = meet_device(context_, host, description),
                       .blocked = store::is_blocked(
                           context_.db, {description.model, description.driver, version}),
                       .wanted = request.wanted_units()});
  }

  void count(const Lease& lease) {
    ++host_holds_;
    if (Taker* taker = taker_for(lease.device_uuid)) {
      ++taker->holds;
      taker->operations_held += lease.operations * (1 - lease.fraction_done);
    } else {
      ++orphans_;
    }
  }

  // Says whether the lease was a blocked device's, whose result would not count.
  bool cancel_if_blocked(const Lease& lease) {
    const Taker* taker = taker_for(lease.device_uuid);
    if (taker == nullptr || !taker->blocked) return false;
    set_lease_state(context_, lease, LeaseState::kExpired);
    response_.add_cancelled_leases(number(lease.id));
    return true;
  }

  void resend(const Lease& lease) {
    count(lease);
    if (takers_.empty() || reply_is_full()) return;
    Taker* owner = taker_for(lease.device_uuid);
    send(lease, store::unit_input(context_.db, lease.unit), owner != nullptr ? *owner : takers_[0]);
  }

  // One unit each in turn, so that the last few are spread over the devices.
  void serve_all() {
    for (bool served = true; served;) {
      served = false;
      for (Taker& taker : takers_) {
        if (taker.wanted <= 0) continue;
        const std::optional<v1::Wait::Reason> obstacle = serve(taker);
        if (obstacle) make_wait(taker, *obstacle);
        served |= !obstacle;
      }
    }
  }

 private:
  Taker* taker_for(const std::string& uuid) {
    const auto found = std::ranges::find_if(
        takers_, [&](const Taker& taker) { return taker.device.identity.uuid == uuid; });
    return found == takers_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool reply_is_full() const {
    return response_.leases_size() >= kMaxShortList || settings_bytes_ >= kReplySettingsBytes;
  }

  std::optional<v1::Wait::Reason> serve(Taker& taker) {
    if (taker.blocked) return v1::Wait::UNSUPPORTED;
    if (reply_is_full()) return v1::Wait::WORK_DELAYED;
    const std::optional<Offer> offer = finder_.find(taker.device, taker.holds == 0);
    if (!offer) return finder_.why_none();
    if (context_.now < taker.device.rest_until) return v1::Wait::DEVICE_RESTING;

    const UnitInput input = store::unit_input(context_.db, offer->unit);
    const Policy& policy = context_.policy;
    if (taker.holds >= lease_cap(taker.device, input.operations, 0, policy) ||
        host_holds_ >= kMaxHeldLeases || orphans_ > kMaxOrphanedLeases) {
      return v1::Wait::QUOTA_REACHED;
    }
    if (taker.holds >= lease_cap(taker.device, input.operations, backlog_, policy)) {
      return v1::Wait::CHECKING_BEHIND;
    }
    send(issue(*offer, input.operations, taker), input, taker);
    return std::nullopt;
  }

  Lease issue(const Offer& offer, double operations, const Taker& taker) {
    Lease lease;
    lease.unit = offer.unit;
    lease.host = taker.device.identity.host;
    lease.device = taker.device.id;
    lease.device_uuid = taker.device.identity.uuid;
    lease.purpose = offer.purpose;
    lease.operations = operations;
    lease.issued_at = context_.now;
    lease.deadline = lease_deadline(taker.device, taker.operations_held + operations, context_.now,
                                    context_.policy);
    lease.id = store::insert_lease(context_.db, lease);
    refresh_unit(context_, lease.unit);
    count(lease);
    return lease;
  }

  void send(const Lease& lease, const UnitInput& input, Taker& taker) {
    v1::Lease& sent = *response_.add_leases();
    sent.set_id(number(lease.id));
    sent.set_project(input.project);
    sent.set_device_uuid(taker.uuid);
    sent.mutable_unit()->ParseFromString(input.settings);
    sent.set_samples_sha256(bytes_of_hex(input.samples_sha256));
    sent.set_samples_size_bytes(input.samples_size_bytes);
    for (std::string& url :
         mirror_urls(context_.policy.sample_mirrors, input.samples_sha256, number(lease.id))) {
      sent.add_samples_urls(std::move(url));
    }
    sent.set_operations(input.operations);
    sent.set_deadline_s(std::max((lease.deadline - context_.now).count(), 0.0));
    if (lease.purpose == LeasePurpose::kReplica) bar_searchers(lease.unit, sent);
    settings_bytes_ += input.settings.size();
    --taker.wanted;
  }

  // A host's devices take over each other's leases, but none may check its own result.
  void bar_searchers(UnitId unit, v1::Lease& sent) {
    const std::vector<ResultRow> results = store::accepted_results(context_.db, unit);
    for (const Taker& taker : takers_) {
      if (has_searched(taker.device.identity, results)) sent.add_barred_devices(taker.uuid);
    }
  }

  void make_wait(Taker& taker, v1::Wait::Reason reason) {
    const Policy& policy = context_.policy;
    Seconds span = idle_wait(store::count_registrations(context_.db), context_.chance(), policy);
    if (reason == v1::Wait::DEVICE_RESTING) span += taker.device.rest_until - context_.now;
    if (reply_is_full()) span = Seconds(context_.chance());
    v1::Wait& wait = *response_.add_waits();
    wait.set_device_uuid(taker.uuid);
    wait.set_reason(reason);
    wait.set_message(explain_wait(reason, taker));
    wait.set_retry_after_s(std::min(span, policy.max_retry_wait).count());
    taker.wanted = 0;
  }

  const Context& context_;
  v1::SyncResponse& response_;
  WorkFinder finder_;
  int64_t backlog_;
  std::vector<Taker> takers_;
  int host_holds_ = 0;
  int orphans_ = 0;
  size_t settings_bytes_ = 0;
};

}  // namespace

void dispatch_work(const Context& context, const Host& host, const v1::SyncRequest& request,
                   const Holdings& holdings, v1::SyncResponse& response) {
  Dispatcher dispatcher(context, request, response);
  const std::string version = cleaned(request.client_version(), kMaxNameBytes);
  for (const v1::DeviceRequest& device : request.devices()) {
    dispatcher.add_taker(host.id, device, version);
  }
  for (const Lease& lease : holdings.held) {
    if (!dispatcher.cancel_if_blocked(lease)) dispatcher.count(lease);
  }
  for (const Lease& lease : holdings.lost) {
    if (!dispatcher.cancel_if_blocked(lease)) dispatcher.resend(lease);
  }
  dispatcher.serve_all();
}

}  // namespace chirpgrid::server
