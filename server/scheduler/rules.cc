#include "server/scheduler/rules.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid::server {
namespace {

// A measurement fades with working time, so a burst of uploads cannot push out the wait before it.
constexpr Seconds kSpeedMemory = std::chrono::hours(1);
constexpr int kMaxStrikes = 10;
constexpr int kStrikesToRest = 3;
constexpr int kStrikesForFault = 3;
// Smaller steps add up. Otherwise a host could renew a lease for ever without finishing.
constexpr double kLeastProgress = 1e-3;
constexpr double kIdleCallsPerSecond = 50;
constexpr Seconds kLeastIdleWait{3};
// Otherwise a project whose units all overflow would get nothing but tests.
constexpr int kMostVoidTests = 2;
// A device's n-th lease is a test with a chance of 1 in n plus this, or the usual if that is more.
constexpr double kEarlyTestOffset = 4;
constexpr int kOpenTestsAtFirst = 4;
constexpr int kOpenTestsPerResult = 2;

Device with_strikes(Device device, int strikes, Time now, const Policy& policy) {
  device.strikes = std::min(device.strikes + strikes, kMaxStrikes);
  if (device.strikes >= kStrikesToRest) {
    device.rest_until = now + std::min(Seconds(1 << device.strikes), policy.max_retry_wait);
  }
  return device;
}

}  // namespace

UnitState unit_state(const UnitFacts& facts) {
  if (facts.state == UnitState::kRemoved) return UnitState::kRemoved;
  if (facts.has_result) return UnitState::kDone;
  if (facts.has_unchecked_result) return UnitState::kChecking;
  if (facts.has_active_lease) return UnitState::kLeased;
  if (facts.cancelled) return UnitState::kCancelled;
  return facts.parked ? UnitState::kParked : UnitState::kQueued;
}

std::optional<double> measured_operations_per_s(const Device& device) {
  if (device.accepted_results == 0) return std::nullopt;
  return device.measured_operations / std::max(device.measured_time.count(), 1e-3);
}

int lease_cap(const Device& device, double unit_operations, int64_t backlog, const Policy& policy) {
  if (backlog >= policy.backlog_to_stop) return 0;
  if (backlog >= policy.backlog_to_slow) return 1;
  const double by_speed =
      measured_operations_per_s(device).value_or(0) * policy.buffer_time.count() / unit_operations;
  // One quick result must not open the tap.
  const double by_record = policy.first_cap + 2 * static_cast<double>(device.accepted_results);
  const double cap = std::clamp<double>(std::min(by_speed, by_record), policy.first_cap,
                                        std::max(policy.first_cap, policy.max_cap));
  return std::max(static_cast<int>(cap) >> device.strikes, 1);
}

bool has_earned(const AccountRecord& account, int more, const Policy& policy) {
  return account.holds + more <= account.paid_results * policy.leases_per_result;
}

bool may_hold_more(const AccountRecord& account, bool device_is_idle, bool crowded,
                   const Policy& policy) {
  const int64_t allowance =
      account.paid_results * policy.leases_per_result + policy.unearned_leases;
  // The second half is kept for idle devices, or a cluster's first few would buffer it all.
  if (account.holds >= (device_is_idle ? allowance : allowance / 2)) return false;
  return !crowded || has_earned(account, 0, policy);
}

bool is_crowded(int64_t unearned_units, int64_t unfinished_units, int64_t backlog,
                const Policy& policy) {
  const double most = std::max<double>(
      policy.least_unearned_units, policy.unearned_share * static_cast<double>(unfinished_units));
  return static_cast<double>(unearned_units) >= most || 2 * backlog >= policy.backlog_to_slow;
}

bool may_take_over(const AccountRecord& account, Seconds held_for, bool is_replica,
                   const Policy& policy) {
  if (has_earned(account, 1, policy)) return held_for >= policy.min_straggler_age;
  // Nothing tells an honest newcomer from a hoarder, so each gets one unit to prove itself with.
  return account.holds == 0 && !is_replica && held_for >= policy.straggler_silence;
}

Time lease_deadline(const Device& device, double operations, Time now, const Policy& policy) {
  const double speed = measured_operations_per_s(device).value_or(policy.assumed_operations_per_s);
  const Seconds allowed(policy.deadline_slack * operations / speed);
  return now + std::min(std::max(allowed, policy.min_deadline), policy.max_deadline);
}

Device after_good_result(Device device, double operations, Seconds elapsed) {
  const double kept = std::exp(-elapsed / kSpeedMemory);
  device.measured_operations = kept * device.measured_operations + operations;
  device.measured_time = kept * device.measured_time + elapsed;
  ++device.accepted_results;
  device.strikes = std::max(device.strikes - 1, 0);
  return device;
}

Device after_error(Device device, Time now, const Policy& policy) {
  return with_strikes(std::move(device), 1, now, policy);
}

Device after_fault(Device device, Time now, const Policy& policy) {
  return with_strikes(without_trust(std::move(device)), kStrikesForFault, now, policy);
}

Device without_trust(Device device) {
  device.good_replicas = 0;
  device.reports = device.passed_tests = device.void_tests = 0;
  device.awaits_test_since = Time{};
  return device;
}

HeldLeaseAction review_held_lease(const Lease& lease, double fraction_done, bool already_paid) {
  if (lease.state == LeaseState::kReported || lease.state == LeaseState::kReturned) {
    return HeldLeaseAction::kCancel;
  }
  const bool started = fraction_done > 0;
  const bool needless =
      lease.unit_state == UnitState::kDone && lease.purpose != LeasePurpose::kReplica;
  // Work that has begun goes on as long as it will be paid.
  if (needless && (!started || already_paid)) return HeldLeaseAction::kCancel;
  if (lease.state == LeaseState::kExpired && !started) return HeldLeaseAction::kCancel;
  return fraction_done >= lease.fraction_done + kLeastProgress ? HeldLeaseAction::kRenew
                                                               : HeldLeaseAction::kKeep;
}

bool should_park(FailureCounts failures, const Policy& policy) {
  return failures.hosts >= policy.hosts_to_park || failures.total >= policy.failures_to_park;
}

std::optional<Time> next_try_at(const OwnFailures& own, bool other_hosts_work,
                                const Policy& policy) {
  if (own.total >= policy.failures_to_park) return std::nullopt;
  const bool kept_for_others = own.on_this_host && other_hosts_work;
  return own.latest_at + own.total * policy.failure_delay +
         (kept_for_others ? policy.patience : Seconds(0));
}

bool should_double(const Lease& lease, const Device& idle, Time now, const Policy& policy) {
  const Seconds age = now - lease.issued_at;
  if (age < policy.min_straggler_age || idle.strikes > 0 ||
      (lease.host == idle.identity.host && lease.device_uuid == idle.identity.uuid)) {
    return false;
  }
  const std::optional<double> speed = measured_operations_per_s(idle);
  if (!speed) return now - lease.progressed_at >= policy.straggler_silence;
  // With no progress to go by, expect it to take as long again.
  const double done = lease.fraction_done;
  const Seconds left = done > 0 ? age * (1 - done) / done : age;
  return std::max(left, now - lease.progressed_at) > 2 * Seconds(lease.operations / *speed);
}

Distance distance_between(const DeviceIdentity& a, const DeviceIdentity& b) {
  if (a.account != b.account) {
    return a.model != b.model ? Distance::kOtherAccountAndModel : Distance::kOtherAccount;
  }
  // A card keeps its uuid from one cluster job to the next, but every CPU has the same. A host's
  // GPUs take over its CPU's units, so a replica for that CPU would have a GPU check itself.
  bool same = a.uuid == b.uuid;
  if (a.uuid == "cpu" || b.uuid == "cpu") {
    same = a.host == b.host;
  } else if (a.uuid.starts_with("OCL-") || b.uuid.starts_with("OCL-")) {
    // After the prefix, an NVIDIA card has the same id as under CUDA. Any other ends in zeros, and
    // is unique only within its host.
    const auto digits = [](std::string_view uuid) { return uuid.substr(uuid.find('-') + 1); };
    same = digits(a.uuid) == digits(b.uuid) &&
           (a.host == b.host || !a.uuid.ends_with("-000000000000"));
  }
  return same ? Distance::kSameDevice : Distance::kOtherDevice;
}

std::string_view reason_not_to_pay(const ResultRow& result, std::span<const ResultRow> others,
                                   const Policy& policy) {
  int paid_copies = 0;
  for (const ResultRow& other : others) {
    if (other.credit == 0) continue;
    // A replica is work that the server asked for a second time.
    if (other.origin.account == result.origin.account && other.is_replica == result.is_replica) {
      return "this account has been paid for the unit already";
    }
    if (distance_between(other.origin, result.origin) == Distance::kSameDevice) {
      return "this device has searched the unit already";
    }
    ++paid_copies;
  }
  // Otherwise accounts could let leases expire in turn, and share one search.
  return paid_copies < policy.max_paid_copies ? "" : "the unit has been paid for too many times";
}

bool has_searched(const DeviceIdentity& device, std::span<const ResultRow> results) {
  return std::ranges::any_of(results, [&](const ResultRow& result) {
    return distance_between(result.origin, device) == Distance::kSameDevice;
  });
}

bool may_replicate(const WantedReplica& replica, const DeviceIdentity& device, Time now,
                   const Policy& policy) {
  const Distance distance = distance_between(replica.original, device);
  const int shortfall = static_cast<int>(replica.best_distance) - static_cast<int>(distance);
  return distance != Distance::kSameDevice &&
         (shortfall <= 0 || now - replica.wanted_at >= shortfall * policy.patience);
}

bool needs_replica(const Device& device, int replicas_under_way, double chance,
                   const Policy& policy) {
  return device.good_replicas + replicas_under_way < policy.probation_replicas ||
         chance < policy.replica_fraction;
}

bool needs_first_test(const Device& device) {
  return device.passed_tests == 0 && device.void_tests < kMostVoidTests;
}

// Each of the places that are left is as likely.
double first_test_chance(const Device& device, int holds, int queued, const Policy& policy) {
  const int64_t places =
      std::min<int64_t>(policy.first_test_within - device.reports - holds, queued);
  return 1 / static_cast<double>(std::max<int64_t>(places, 1));
}

double later_test_chance(const Device& device, int holds, const Policy& policy) {
  const auto lease = static_cast<double>(device.reports + holds + 1);
  return std::max(1 / (lease + kEarlyTestOffset), policy.test_fraction);
}

int64_t most_open_tests(const AccountRecord& account) {
  return kOpenTestsAtFirst + kOpenTestsPerResult * account.paid_results;
}

Seconds idle_wait(int64_t hosts, double chance, const Policy& policy) {
  const Seconds by_fleet(static_cast<double>(hosts) / kIdleCallsPerSecond);
  return (1 + chance) * std::min(std::max(by_fleet, kLeastIdleWait), policy.max_retry_wait / 2);
}

}  // namespace chirpgrid::server
