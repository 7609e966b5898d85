#include "server/scheduler/dispatch.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/crypto.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/scheduler/devices.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/rules.h"
#include "server/scheduler/sharing.h"
#include "server/scheduler/work_finder.h"
#include "server/store/accounts/accounts.h"
#include "server/store/trust/test_units.h"
#include "server/store/work/leases.h"
#include "server/store/work/projects.h"
#include "server/store/work/results.h"
#include "server/store/work/sharing.h"

namespace chirpgrid::server {
namespace {

// With one more unit's settings, a reply stays under 4 MiB.
constexpr size_t kReplySettingsBytes = size_t{2} << 20;

// One of the request's devices, while it is being served.
struct Taker {
  std::string uuid;  // As the client wrote it.
  Seeker seeker;
  bool blocked = false;
  int64_t wanted = 0;
  double operations_held = 0;
};

std::string explain_wait(v1::Wait::Reason reason, const Taker& taker) {
  switch (reason) {
    case v1::Wait::PROJECT_PAUSED:
      return "the project is paused";
    case v1::Wait::UNSUPPORTED:
      return taker.blocked ? "the operator has blocked this model, driver or client version"
                           : "the work needs a newer gpuclient, or another kind of device";
    case v1::Wait::QUOTA_REACHED:
      return fmt::format("it holds {} units, all that its speed and its account's record allow",
                         taker.seeker.holds);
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
  Dispatcher(const Context& context, const Host& host, const v1::SyncRequest& request,
             v1::SyncResponse& response)
      : context_(context),
        host_(host),
        response_(response),
        finder_(context, host, request),
        account_(store::account_record(context.db, host.account.id)),
        backlog_(store::checking_backlog(context.db)) {}

  void add_taker(const v1::DeviceRequest& request, std::set<std::string> analyses,
                 const std::string& version) {
    const store::DeviceDescription description = describe_device(request.device());
    if (taker_for(description.uuid) != nullptr) {
      throw Refusal(Refusal::Kind::kInvalid, "two devices have the uuid " + description.uuid);
    }
    takers_.push_back(
        {.uuid = request.device().uuid(),
         .seeker = {meet_device(context_, host_.id, description), std::move(analyses)},
         .blocked =
             store::is_blocked(context_.db, {description.model, description.driver, version}),
         .wanted = request.wanted_units()});
  }

  void count(Lease lease) {
    if (lease.unearned && has_earned(account_, 0, context_.policy)) {
      lease.unearned = false;
      set_lease_state(context_, lease, lease.state);
    }
    ++host_holds_;
    if (Taker* taker = taker_for(lease.device_uuid)) {
      ++taker->seeker.holds;
      taker->seeker.holds_test |= lease.test != TestId{};
      taker->operations_held += lease.operations * (1 - lease.fraction_done);
    }
  }

  // Says whether the lease was a blocked device's, whose result would not count.
  bool cancel_if_blocked(const Lease& lease) {
    const Taker* taker = taker_for(lease.device_uuid);
    if (taker == nullptr || !taker->blocked) return false;
    set_lease_state(context_, lease, LeaseState::kExpired);
    --account_.holds;
    response_.add_cancelled_leases(number(lease.id));
    return true;
  }

  void resend(const Lease& lease) {
    count(lease);
    if (takers_.empty() || reply_is_full()) return;
    Taker* owner = taker_for(lease.device_uuid);
    send(lease, store::unit_input(context_.db, lease.unit, lease.test),
         owner != nullptr ? *owner : takers_[0]);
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
        takers_, [&](const Taker& taker) { return taker.seeker.device.identity.uuid == uuid; });
    return found == takers_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool reply_is_full() const {
    return response_.leases_size() >= kMaxShortList || settings_bytes_ >= kReplySettingsBytes;
  }

  std::optional<v1::Wait::Reason> serve(Taker& taker) {
    if (taker.blocked) return v1::Wait::UNSUPPORTED;
    if (reply_is_full()) return v1::Wait::WORK_DELAYED;
    Device& device = taker.seeker.device;
    const int holds = taker.seeker.holds;
    const std::optional<Offer> offer = finder_.find(taker.seeker, account_);
    if (taker.seeker.found_no_test && device.awaits_test_since == Time{}) {
      device.awaits_test_since = context_.now;
      store::update_device(context_.db, device);
    }
    if (!offer) return finder_.why_none();
    if (context_.now < device.rest_until) return v1::Wait::DEVICE_RESTING;

    UnitInput input = store::unit_input(context_.db, offer->unit);
    const Policy& policy = context_.policy;
    if (holds >= lease_cap(device, input.operations, 0, policy) || host_holds_ >= kMaxHeldLeases) {
      return v1::Wait::QUOTA_REACHED;
    }
    if (holds >= lease_cap(device, input.operations, backlog_, policy)) {
      return v1::Wait::CHECKING_BEHIND;
    }
    if (!account_has_room(offer->project, holds == 0)) return v1::Wait::QUOTA_REACHED;
    const Offer taken = finder_.accept(*offer);
    if (taken.unit != offer->unit) input = store::unit_input(context_.db, taken.unit);
    if (input.has_recipe) store::note_sources_seen(context_.db, taken.unit);
    const Lease lease = issue(taken, input.operations, taker);
    if (lease.test != TestId{}) input = store::unit_input(context_.db, lease.unit, lease.test);
    send(lease, input, taker);
    return std::nullopt;
  }

  bool account_has_room(ProjectId project, bool device_is_idle) {
    const Policy& policy = context_.policy;
    // Crowding only matters to an account that holds an unearned lease already.
    const bool crowded =
        !has_earned(account_, 0, policy) &&
        is_crowded(store::count_unearned_units(context_.db, project),
                   store::count_units(context_.db, project, UnitState::kQueued) +
                       store::count_units(context_.db, project, UnitState::kLeased),
                   backlog_, policy);
    return may_hold_more(account_, device_is_idle, crowded, policy);
  }

  // An account that hands a unit back must get the same samples again, or it could tell a test by
  // the change. For the same reason, a unit that has been seen as it is becomes no test.
  TestId choose_test(const Offer& offer) {
    if (offer.purpose == LeasePurpose::kReplica) return {};
    const std::vector<store::TestUnit> tests = store::unspent_tests_of(context_.db, offer.unit);
    const auto earlier = std::ranges::find(tests, host_.account.id, &store::TestUnit::account);
    const TestId chosen = earlier != tests.end() && !host_.is_local ? earlier->id : offer.test;
    for (const store::TestUnit& test : tests) {
      if (test.state != store::TestState::kInStock) continue;
      if (test.id == chosen) {
        store::give_test(context_.db, test.id, host_.account.id);
      } else {
        store::set_test_state(context_.db, test.id, store::TestState::kSpent);
      }
    }
    return chosen;
  }

  Lease issue(const Offer& offer, double operations, const Taker& taker) {
    const Device& device = taker.seeker.device;
    Lease lease;
    lease.unit = offer.unit;
    lease.host = host_.id;
    lease.device = device.id;
    lease.device_uuid = device.identity.uuid;
    lease.purpose = offer.purpose;
    lease.test = choose_test(offer);
    lease.unearned = !has_earned(account_, 1, context_.policy);
    lease.operations = operations;
    lease.issued_at = context_.now;
    lease.deadline =
        lease_deadline(device, taker.operations_held + operations, context_.now, context_.policy);
    lease.id = store::insert_lease(context_.db, lease);
    refresh_unit(context_, lease.unit);
    ++account_.holds;
    count(lease);
    return lease;
  }

  void send(const Lease& lease, const UnitInput& input, Taker& taker) {
    v1::Lease& sent = *response_.add_leases();
    sent.set_id(number(lease.id));
    sent.set_project(input.project);
    sent.set_device_uuid(taker.uuid);
    sent.mutable_unit()->ParseFromString(input.settings);
    sent.set_samples_sha256(from_hex(input.samples_sha256));
    sent.set_samples_size_bytes(input.samples_size_bytes);
    // Each lease starts with another mirror, which spreads the load.
    const std::vector<std::string>& mirrors = context_.policy.sample_mirrors;
    for (size_t i = 0; i < mirrors.size(); ++i) {
      sent.add_samples_urls(fmt::format("{}{:.2}/{}", mirrors[(sent.id() + i) % mirrors.size()],
                                        input.samples_sha256, input.samples_sha256));
    }
    sent.set_operations(input.operations);
    sent.set_deadline_s(std::max((lease.deadline - context_.now).count(), 0.0));
    if (lease.purpose == LeasePurpose::kReplica) bar_searchers(lease.unit, sent);
    sent.set_keep_samples(input.is_source);
    if (input.has_recipe && lease.test == TestId{})
      add_recipe(context_.db, lease.unit, host_.id, sent);
    settings_bytes_ += input.settings.size() + sent.recipe().size();
    --taker.wanted;
  }

  // A host's devices take over each other's leases, but none may check its own result.
  void bar_searchers(UnitId unit, v1::Lease& sent) {
    const std::vector<ResultRow> results = store::accepted_results(context_.db, unit);
    for (const Taker& taker : takers_) {
      if (has_searched(taker.seeker.device.identity, results)) sent.add_barred_devices(taker.uuid);
    }
  }

  void make_wait(Taker& taker, v1::Wait::Reason reason) {
    const Policy& policy = context_.policy;
    Seconds span = idle_wait(store::count_registrations(context_.db), context_.chance(), policy);
    if (reason == v1::Wait::DEVICE_RESTING) span += taker.seeker.device.rest_until - context_.now;
    if (reply_is_full()) span = Seconds(context_.chance());
    v1::Wait& wait = *response_.add_waits();
    wait.set_device_uuid(taker.uuid);
    wait.set_reason(reason);
    wait.set_message(explain_wait(reason, taker));
    wait.set_retry_after_s(std::min(span, policy.max_retry_wait).count());
    taker.wanted = 0;
  }

  const Context& context_;
  const Host& host_;
  v1::SyncResponse& response_;
  WorkFinder finder_;
  AccountRecord account_;
  int64_t backlog_;
  std::vector<Taker> takers_;
  int host_holds_ = 0;
  size_t settings_bytes_ = 0;
};

}  // namespace

void dispatch_work(const Context& context, const Host& host, const v1::SyncRequest& request,
                   const Holdings& holdings, v1::SyncResponse& response) {
  Dispatcher dispatcher(context, host, request, response);
  const std::string version = cleaned(request.client_version(), kMaxNameBytes);
  for (const v1::DeviceRequest& device : request.devices()) {
    dispatcher.add_taker(device, analyses_offered(request, device), version);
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
