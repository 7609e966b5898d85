#include "server/scheduler/sync.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/accounts/accounts.h"
#include "server/accounts/rig_list.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/credit/credit.h"
#include "server/scheduler/devices.h"
#include "server/scheduler/dispatch.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/report.h"
#include "server/scheduler/rules.h"
#include "server/store/accounts/accounts.h"
#include "server/store/work/leases.h"
#include "server/store/work/results.h"

namespace chirpgrid::server {
namespace {

constexpr Seconds kProgressInterval{60};
constexpr Seconds kVerdictInterval{0.05};
constexpr double kChecksPerSecond = 20;  // A guess, for how soon to ask about a verdict.

// Only the copy of a data folder that spoke last knows the server's session for it.
bool is_other_copy(const Host& host, const v1::SyncRequest& request) {
  const auto known = static_cast<uint64_t>(host.session);
  const auto& earlier = request.earlier_sessions();
  return known != 0 && known != request.session() &&
         std::find(earlier.begin(), earlier.end(), known) == earlier.end();
}

void note_contact(const Context& context, const Host& host, const v1::SyncRequest& request) {
  const auto session = static_cast<int64_t>(request.session());
  if (session != host.session || std::chrono::abs(context.now - host.seen_at) >= kSeenGrain) {
    store::set_host_seen(context.db, host.id, session, context.now);
  }
  if (session != host.session && request.has_host()) {
    record_host_info(context, host.id, request.host());
  }
  if (request.has_health()) record_health(context, host.id, request.health());
}

void take_back(const Context& context, const Host& host, const v1::ReturnedLease& returned) {
  const auto lease = store::find_lease(context.db, host.id, LeaseId(returned.lease_id()));
  if (!lease || lease->state == LeaseState::kReported || lease->state == LeaseState::kReturned) {
    return;
  }
  const v1::ReturnedLease::Cause cause = returned.cause();
  const Device device = store::load_device(context.db, lease->device);
  if (cause != v1::ReturnedLease::HANDED_BACK) {
    store::update_device(context.db, after_error(device, context.now, context.policy));
  }
  // A test has other samples than its unit, so its failure says nothing against that.
  if ((cause == v1::ReturnedLease::DEVICE_ERROR || cause == v1::ReturnedLease::UNIT_ERROR) &&
      lease->test == TestId{}) {
    note_failure(context, lease->unit, device.identity, cleaned(returned.message(), kMaxTextBytes));
  }
  if (cause == v1::ReturnedLease::DEVICE_ERROR) store::set_device_failed(context.db, lease->id);
  set_lease_state(context, *lease, LeaseState::kReturned);
}

bool is_already_paid(const Context& context, const Host& host, const Lease& lease) {
  if (lease.unit_state != UnitState::kDone) return false;
  ResultRow would_be;
  would_be.origin.account = host.account.id;
  would_be.is_replica = lease.purpose == LeasePurpose::kReplica;
  return !reason_not_to_pay(would_be, store::accepted_results(context.db, lease.unit, lease.test),
                            context.policy)
              .empty();
}

void renew(const Context& context, Lease& lease, double fraction_done) {
  const Device device = store::load_device(context.db, lease.device);
  if (lease.state == LeaseState::kExpired) {
    // Or an account could let its leases expire, take more, and revive them all.
    const AccountRecord account = store::account_record(context.db, device.identity.account);
    if (!may_hold_more(account, true, false, context.policy)) return;
    lease.unearned = !has_earned(account, 1, context.policy);
  }
  const double operations_left = lease.operations * (1 - fraction_done);
  lease.fraction_done = fraction_done;
  lease.progressed_at = context.now;
  lease.deadline = std::max(lease.deadline,
                            lease_deadline(device, operations_left, context.now, context.policy));
  lease.state = LeaseState::kActive;
  set_lease_state(context, lease, lease.state);
}

// Says whether the host should go on with the lease.
bool review(const Context& context, const Host& host, Lease& lease, double fraction_done) {
  const HeldLeaseAction action =
      review_held_lease(lease, fraction_done, is_already_paid(context, host, lease));
  if (action == HeldLeaseAction::kRenew) renew(context, lease, fraction_done);
  if (action == HeldLeaseAction::kCancel && lease.state == LeaseState::kActive) {
    set_lease_state(context, lease, LeaseState::kExpired);
  }
  return action != HeldLeaseAction::kCancel;
}

Holdings review_holdings(const Context& context, const Host& host, const v1::SyncRequest& request,
                         v1::SyncResponse& response) {
  std::map<LeaseId, double> fractions;
  for (const v1::HeldLease& held : request.held()) {
    const double claimed = held.fraction_done();
    fractions[LeaseId(held.lease_id())] = claimed > 0 ? std::min(claimed, 1.0) : 0;  // NaN gives 0.
  }
  Holdings holdings;
  const auto review_held = [&](LeaseId id, std::optional<Lease> lease, double fraction_done) {
    if (!lease || !review(context, host, *lease, fraction_done)) {
      response.add_cancelled_leases(number(id));
    } else if (lease->state == LeaseState::kActive) {
      holdings.held.push_back(*std::move(lease));
    }
  };
  for (Lease& lease : store::active_leases_of(context.db, host.id)) {
    if (const auto held = fractions.extract(lease.id)) {
      review_held(held.key(), lease, held.mapped());
    } else if (review(context, host, lease, 0)) {
      holdings.lost.push_back(lease);
    }
  }
  for (const auto& [id, fraction_done] : fractions) {
    review_held(id, store::find_lease(context.db, host.id, id), fraction_done);
  }
  return holdings;
}

void withhold_work(const v1::SyncRequest& request, v1::SyncResponse& response) {
  for (const v1::DeviceRequest& device : request.devices()) {
    if (device.wanted_units() == 0) continue;
    v1::Wait& wait = *response.add_waits();
    wait.set_device_uuid(device.device().uuid());
    wait.set_reason(v1::Wait::PROJECT_PAUSED);
    wait.set_message(kAwaitsAdmission);
    wait.set_retry_after_s(kProgressInterval.count());
  }
}

Seconds next_sync(const Context& context, const v1::SyncResponse& response) {
  const Seconds usual = std::min(kProgressInterval, context.policy.min_deadline / 4);
  for (const v1::Verdict& verdict : response.verdicts()) {
    if (verdict.state() != v1::Verdict::PENDING) continue;
    const int64_t backlog = store::checking_backlog(context.db);
    if (backlog == 0) break;  // Its check has been put off.
    const Seconds queue(static_cast<double>(backlog) / kChecksPerSecond);
    return std::min(kVerdictInterval + queue, usual);
  }
  return usual * (0.75 + context.chance() / 4);
}

}  // namespace

void require_well_formed(const v1::SyncRequest& request) {
  require_protocol(request.protocol_version());
  if (request.session() == 0) throw Refusal(Refusal::Kind::kInvalid, "the session must not be 0");
  require_at_most(request.earlier_sessions_size(), kMaxShortList, "earlier sessions");
  require_at_most(request.projects_size(), kMaxShortList, "projects");
  require_at_most(request.analyses_size(), kMaxAnalyses, "analyses");
  require_at_most(request.devices_size(), kMaxShortList, "devices");
  std::set<std::string> analyses(request.analyses().begin(), request.analyses().end());
  for (const v1::DeviceRequest& device : request.devices()) {
    require_at_most(device.analyses_size(), kMaxAnalyses, "analyses");
    analyses.insert(device.analyses().begin(), device.analyses().end());
  }
  // Each costs queries in every project.
  require_at_most(static_cast<int>(analyses.size()), kMaxAnalyses, "analyses");
  require_at_most(request.held_size(), kMaxHeldLeases, "held leases");
  require_at_most(request.returned_size(), kMaxLongList, "returned leases");
  require_at_most(request.awaited_verdicts_size(), kMaxLongList, "awaited verdicts");
}

v1::SyncResponse sync_host(const Context& context, const Host& host,
                           const v1::SyncRequest& request) {
  v1::SyncResponse response;
  if (is_other_copy(host, request)) {
    // There is no telling which copy earned the trust, so neither keeps it.
    for (const DeviceId device : store::devices_of(context.db, host.id)) {
      reset_trust(context, device);
    }
    response.set_cloned(true);
    return response;
  }
  note_contact(context, host, request);
  for (const v1::ReturnedLease& returned : request.returned()) take_back(context, host, returned);
  const Holdings holdings = review_holdings(context, host, request, response);
  if (awaits_admission(context.policy, host)) {
    withhold_work(request, response);
  } else {
    dispatch_work(context, host, request, holdings, response);
  }
  for (const uint64_t lease : request.awaited_verdicts()) {
    *response.add_verdicts() = verdict_on(context.db, host.id, LeaseId(lease));
  }
  response.set_next_sync_s(next_sync(context, response).count());
  *response.mutable_account() = describe_account(context, host.account);
  response.set_host_credit(
      credit_of(context.db, store::Board::kHost, number(host.id), context.now).total);
  return response;
}

}  // namespace chirpgrid::server
