#include "server/validation/settlement.h"

#include <algorithm>

#include "server/credit/credit.h"
#include "server/scheduler/devices.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/rules.h"
#include "server/store/trust/confirmation.h"
#include "server/store/trust/test_units.h"
#include "server/store/work/leases.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kMaxPeers = 4;
constexpr size_t kMostCopiesInDispute = 3;
constexpr int kWithdrawalsAtOnce = 200;
constexpr int kDevicesToLookAt = 64;
constexpr Seconds kPostponement{60};

void want_replica(const Context& context, const ResultRow& original) {
  Distance best = Distance::kOtherDevice;
  const Time since = context.now - context.policy.patience;
  store::any_device_seen_since(context.db, since, kDevicesToLookAt, [&](const auto& other) {
    best = std::max(best, distance_between(original.origin, other));
    return best == Distance::kOtherAccountAndModel;
  });
  store::insert_wanted_replica(context.db, original.unit, original.device, best, context.now);
}

// The draw comes after the upload, so a host cannot know which results will be searched again.
void make_standing(const Context& context, const ResultRow& result) {
  store::set_standing_result(context.db, result.unit, result.id);
  if (result.confirmed) return;
  const Policy& policy = context.policy;
  const int under_way =
      store::count_wanted_replicas(context.db, result.device, policy.probation_replicas);
  if (needs_replica(store::load_device(context.db, result.device), under_way, context.chance(),
                    policy)) {
    want_replica(context, result);
  }
}

void pay_if_due(const Context& context, ResultRow& result, std::span<const ResultRow> copies) {
  result.reason = reason_not_to_pay(result, copies, context.policy);
  if (result.reason.empty()) {
    result.credit = result.worth;
    grant_credit(context, result);
  }
  store::update_checked_result(context.db, result);
}

// A result that has lost its only witness is as doubtful as it was before.
void unconfirm(const Context& context, ResultRow& result) {
  result.confirmed = false;
  store::update_checked_result(context.db, result);
  Device device = store::load_device(context.db, result.device);
  device.good_replicas = std::max(device.good_replicas - 1, 0);
  store::update_device(context.db, device);
  want_replica(context, result);
}

// If the result stood for its unit, another accepted one takes over, or else the unit is reopened.
void strike_out(const Context& context, ResultRow result, ResultState state, std::string reason) {
  if (result.credit > 0) reverse_credit(context, result);
  result.credit = 0;
  result.state = state;
  result.reason = std::move(reason);
  store::update_checked_result(context.db, result);
  if (result.test != TestId{}) return refresh_unit(context, result.unit);
  std::vector<ResultRow> others = store::accepted_results(context.db, result.unit);
  if (store::standing_result(context.db, result.unit) == result.id) {
    store::delete_wanted_replica(context.db, result.unit);
    store::set_standing_result(context.db, result.unit, std::nullopt);
    if (!others.empty()) make_standing(context, others.front());
  }
  for (ResultRow& other : others) {
    if (other.credit == 0) pay_if_due(context, other, others);
  }
  if (std::ranges::count(others, true, &ResultRow::confirmed) == 1) {
    unconfirm(context, *std::ranges::find(others, true, &ResultRow::confirmed));
  }
  refresh_unit(context, result.unit);
}

void convict(const Context& context, const ResultRow& result, const std::string& reason) {
  if (result.test == TestId{}) {
    note_failure(context, result.unit, result.origin, "wrong result: " + reason);
  } else {
    // Its replicas may have come from colluders who leave out the same.
    store::discount_replicas_of(context.db, result.device);
    // Or an account could name a new device for each result, and lose only the tests.
    store::doubt_results_on_probation(context.db, result.origin.account,
                                      context.policy.probation_replicas);
  }
  // The lease's device may have done part of the work. And a host could otherwise keep its cap by
  // naming another.
  const DeviceId leased = store::leased_device(context.db, result.id).value_or(result.device);
  for (const DeviceId id : std::set{result.device, leased}) {
    const Device device = store::load_device(context.db, id);
    store::update_device(context.db, after_fault(device, context.now, context.policy));
  }
  strike_out(context, result, ResultState::kRejected, reason);
  store::doubt_results(context.db, result.device, result.id);
  withdraw_doubtful_results(context);
}

void confirm(const Context& context, ResultRow& result) {
  if (result.confirmed) return;
  result.confirmed = true;
  store::update_checked_result(context.db, result);
  Device device = store::load_device(context.db, result.device);
  device.good_replicas = std::min(device.good_replicas + 1, context.policy.probation_replicas);
  store::update_device(context.db, device);
}

// Only a copy that the server chose vouches for a device: hosts can arrange a late one.
void weigh_agreement(const Context& context, ResultRow& result, std::vector<ResultRow>& peers,
                     const CheckOutcome& outcome) {
  bool undecided = false;
  for (const CheckOutcome::Comparison& comparison : outcome.comparisons) {
    const auto peer = std::ranges::find(peers, comparison.peer, &ResultRow::id);
    if (peer == peers.end()) continue;
    undecided |= comparison.undecided;
    if (comparison.undecided || !(result.is_replica || peer->is_replica) ||
        distance_between(result.origin, peer->origin) == Distance::kSameDevice) {
      continue;
    }
    confirm(context, *peer);
    confirm(context, result);
  }
  // A device that ran its own replica has checked nothing. A host that keeps doing so is not asked
  // again.
  const bool may_try_again = peers.size() + 1 < kMostCopiesInDispute;
  if (result.is_replica && !has_searched(result.origin, peers)) {
    store::delete_wanted_replica(context.db, result.unit);
  } else if (result.is_replica && !may_try_again) {
    note_failure(context, result.unit, result.origin, "a device ran its own replica");
  }
  // Where arithmetic cannot decide, two that agree prevail. The third is not blamed for it.
  if (result.confirmed && undecided) store::set_standing_result(context.db, result.unit, result.id);
  if (!result.confirmed && undecided && may_try_again) want_replica(context, result);
}

void accept(const Context& context, ResultRow result, const CheckOutcome& outcome) {
  std::vector<ResultRow> peers = store::accepted_results(context.db, result.unit, result.test);
  const bool is_test = result.test != TestId{};
  result.state = ResultState::kAccepted;
  result.worth = credit_for(outcome.operations);
  result.confirmed = is_test && !outcome.is_void_test;
  pay_if_due(context, result, peers);
  Device device = store::load_device(context.db, result.device);
  // A second report of one test may be a copy of the first.
  if (is_test && peers.empty()) ++(outcome.is_void_test ? device.void_tests : device.passed_tests);
  store::update_device(context.db, after_good_result(device, outcome.operations, result.elapsed));
  if (!is_test) {
    store::insert_records(context.db, result.id, outcome.records);
    peers.empty() ? make_standing(context, result)
                  : weigh_agreement(context, result, peers, outcome);
  }
  refresh_unit(context, result.unit);
}

}  // namespace

std::vector<CheckJob> next_check_jobs(const Context& context, const std::set<UnitId>& busy,
                                      int limit) {
  std::vector<CheckJob> jobs;
  std::set<UnitId> taken = busy;
  const int rows = limit + static_cast<int>(busy.size());
  for (const store::WaitingCheck& waiting : store::waiting_checks(context.db, context.now, rows)) {
    if (std::ssize(jobs) == limit || !taken.insert(waiting.unit).second) continue;
    CheckJob& job = jobs.emplace_back();
    job.waiting = waiting;
    job.description = store::describe_result(context.db, waiting.result);
    job.unit = store::unit_input(context.db, waiting.unit, waiting.test);
    if (waiting.test != TestId{}) {
      job.planted = store::load_test(context.db, waiting.test).planted;
      continue;
    }
    for (const ResultRow& peer : store::accepted_results(context.db, waiting.unit)) {
      if (job.peers.size() == kMaxPeers) break;
      job.peers.push_back({peer.id, store::load_records(context.db, peer.id),
                           store::describe_result(context.db, peer.id)});
    }
  }
  return jobs;
}

void settle_check(const Context& context, ResultId result, const CheckOutcome& outcome) {
  const ResultRow row = store::load_result(context.db, result);
  if (row.state != ResultState::kUnchecked) return;
  for (const CheckOutcome::Comparison& comparison : outcome.comparisons) {
    if (!comparison.peer_fault) continue;
    const ResultRow peer = store::load_result(context.db, comparison.peer);
    if (peer.state == ResultState::kAccepted) convict(context, peer, *comparison.peer_fault);
  }
  switch (outcome.kind) {
    case CheckOutcome::Kind::kCorrect:
      return accept(context, row, outcome);
    case CheckOutcome::Kind::kWrong:
      return convict(context, row, outcome.reason);
    case CheckOutcome::Kind::kUploadLost:
      return strike_out(context, row, ResultState::kWithdrawn, outcome.reason);
    case CheckOutcome::Kind::kPostponed:
      return store::postpone_check(context.db, result, context.now + kPostponement);
  }
}

void withdraw_doubtful_results(const Context& context) {
  for (const ResultId id : store::take_doubts(context.db, kWithdrawalsAtOnce)) {
    const ResultRow result = store::load_result(context.db, id);
    if (result.state != ResultState::kAccepted || store::is_vouched_for(context.db, id)) continue;
    strike_out(context, result, ResultState::kWithdrawn,
               "a wrong result came before a replica or test unit had vouched for this one");
  }
}

bool recall_result(const Context& context, ResultId result) {
  const ResultRow row = store::load_result(context.db, result);
  if (row.state != ResultState::kUnchecked && row.state != ResultState::kAccepted) return false;
  reset_trust(context, row.device);
  strike_out(context, row, ResultState::kWithdrawn, "recalled by the operator");
  return true;
}

}  // namespace chirpgrid::server
