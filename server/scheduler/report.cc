#include "server/scheduler/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/crypto.h"
#include "server/accounts/accounts.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/credit/credit.h"
#include "server/scheduler/devices.h"
#include "server/scheduler/lease_life.h"
#include "server/scheduler/sharing.h"
#include "server/store/accounts/restores.h"
#include "server/store/accounts/secrets.h"
#include "server/store/trust/failures.h"
#include "server/store/trust/test_units.h"
#include "server/store/work/leases.h"
#include "server/store/work/results.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/unit_limits.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kSamplesHashBytes = 32;

// A receipt is the samples' hash and this signature, so it tells a host nothing new about its unit.
// Ids of hosts and units are given anew after a restore, and so have no part in it.
std::string receipt_signature(const std::string& key, const std::string& token_hash, LeaseId lease,
                              const std::string& unit_digest) {
  return signature_hex(key, fmt::format("lease\n{} {} {}", token_hash, number(lease), unit_digest));
}

// A returned lease is over. Otherwise accounts could pass a unit round, and all be paid for one
// search.
Lease usable_lease(sqlite::Database& db, HostId host, uint64_t id) {
  const std::optional<Lease> lease = store::find_lease(db, host, LeaseId(id));
  if (lease && lease->state != LeaseState::kReturned) return *lease;
  throw Refusal(Refusal::Kind::kNotFound, fmt::format("this host has no lease {}", id));
}

double plausible(double claim) { return claim >= 0 && claim < 1e12 ? claim : 0; }

v1::Verdict::State verdict_state(ResultState state) {
  switch (state) {
    case ResultState::kUnchecked:
      return v1::Verdict::PENDING;
    case ResultState::kAccepted:
      return v1::Verdict::ACCEPTED;
    case ResultState::kRejected:
      return v1::Verdict::REJECTED;
    case ResultState::kWithdrawn:
      break;
  }
  return v1::Verdict::WITHDRAWN;
}

void withdraw_blocked(const Context& context, ResultId id) {
  ResultRow result = store::load_result(context.db, id);
  result.state = ResultState::kWithdrawn;
  result.reason = "the operator has blocked this model, driver or client version";
  store::update_checked_result(context.db, result);
}

void queue_result(const Context& context, store::UploadSpool& spool, const Host& host,
                  const Lease& lease, const v1::ReportRequest& request) {
  if (store::checking_backlog(context.db) >= context.policy.max_backlog) {
    throw Refusal(Refusal::Kind::kTryLater, "the server is behind with checking results");
  }
  const int64_t max_bytes = store::unit_input(context.db, lease.unit).max_result_bytes;
  if (std::ssize(request.result()) > max_bytes) {
    throw Refusal(Refusal::Kind::kInvalid,
                  fmt::format("a result of {} bytes: this unit's cannot be over {}",
                              request.result().size(), max_bytes));
  }
  const store::DeviceDescription description = describe_device(request.device());
  const std::string version = cleaned(request.client_version(), kMaxNameBytes);
  Device device = meet_device(context, lease.host, description);
  // A busy device started this unit when it reported the last.
  const Seconds elapsed = context.now - std::max(lease.issued_at, device.reported_at);
  device.reported_at = context.now;
  ++device.reports;
  store::update_device(context.db, device);
  const ResultId result =
      store::insert_result(context.db,
                           {.lease = lease.id,
                            .unit = lease.unit,
                            .device = device.id,
                            .client_version = version,
                            .is_replica = lease.purpose == LeasePurpose::kReplica,
                            .test = lease.test,
                            .is_local = host.is_local,
                            .elapsed = std::max(elapsed, Seconds(0)),
                            .claimed_compute_s = plausible(request.compute_s()),
                            .claimed_energy_joules = plausible(request.energy_joules()),
                            .upload = spool.append(request.result())},
                           context.now);
  if (store::is_blocked(context.db, {description.model, description.driver, version})) {
    withdraw_blocked(context, result);
  }
  if (lease.test != TestId{})
    store::set_test_state(context.db, lease.test, store::TestState::kSpent);
  set_lease_state(context, lease, LeaseState::kReported);
  note_source_reported(context, lease.unit);
}

}  // namespace

void add_receipts(sqlite::Database& db, std::string_view host_token, v1::SyncResponse& response) {
  if (response.leases().empty()) return;
  const std::string key = store::signing_key(db);
  const std::string token_hash = host_token_hash(host_token);
  for (v1::Lease& lease : *response.mutable_leases()) {
    const auto id = static_cast<LeaseId>(lease.id());
    lease.set_receipt(lease.samples_sha256() +
                      receipt_signature(key, token_hash, id, store::digest_of_leased_unit(db, id)));
  }
}

void reinstate_lease(const Context& context, HostId host, std::string_view host_token,
                     const v1::ReportRequest& request) {
  const auto id = static_cast<LeaseId>(request.lease_id());
  const std::string_view receipt = request.receipt();
  if (receipt.size() <= kSamplesHashBytes || store::is_lease_id_taken(context.db, id)) return;
  // A lease of that age was purged in the ordinary way, and not lost in a restore.
  if (context.now - store::time_of_lease_id(id) >= context.policy.lease_retention) return;
  const std::string key = store::signing_key(context.db);
  const std::string token_hash = host_token_hash(host_token);
  const std::string samples_sha256 = to_hex(receipt.substr(0, kSamplesHashBytes));
  for (const store::DigestedUnit& unit : store::units_with_samples(context.db, samples_sha256)) {
    if (is_same_secret(receipt.substr(kSamplesHashBytes),
                       receipt_signature(key, token_hash, id, unit.digest))) {
      return store::reinsert_lease(context.db, id, unit.id,
                                   meet_device(context, host, describe_device(request.device())));
    }
  }
}

UnitInput permitted_samples(sqlite::Database& db, HostId host,
                            const v1::GetSamplesRequest& request) {
  const Lease lease = usable_lease(db, host, request.lease_id());
  UnitInput input = store::unit_input(db, lease.unit, lease.test);
  if (to_hex(request.sha256()) != input.samples_sha256) {
    throw Refusal(Refusal::Kind::kNotFound, "those are not the samples of this lease");
  }
  require_at_most(request.ranges_size(), kMaxSampleRanges, "ranges of samples");
  int64_t end = 0;
  for (const v1::GetSamplesRequest::Range& range : request.ranges()) {
    const bool is_in_order = range.first_byte() >= end;
    end = int64_t{range.first_byte()} + range.size_bytes();
    if (!is_in_order || end > input.samples_size_bytes) {
      throw Refusal(Refusal::Kind::kInvalid, "ranges must be in order, and within the samples");
    }
  }
  return input;
}

std::string samples_asked_for(const store::DataFolder& folder, const std::string& sha256,
                              const v1::GetSamplesRequest& request) {
  if (request.ranges().empty()) {
    return request.takes_packed() ? folder.load_packed_samples(sha256)
                                  : folder.load_samples(sha256);
  }
  const std::string samples = folder.load_samples(sha256);
  std::string parts;
  for (const v1::GetSamplesRequest::Range& range : request.ranges())
    parts.append(samples, range.first_byte(), range.size_bytes());
  return request.takes_packed() ? pack_samples(parts) : parts;
}

v1::ReportResponse receive_report(const Context& context, store::UploadSpool& spool,
                                  const Host& host, const v1::ReportRequest& request) {
  v1::ReportResponse response;
  v1::Verdict& verdict = *response.mutable_verdict();
  verdict = verdict_on(context.db, host.id, LeaseId(request.lease_id()));
  if (verdict.state() == v1::Verdict::UNKNOWN) {
    queue_result(context, spool, host, usable_lease(context.db, host.id, request.lease_id()),
                 request);
    verdict = verdict_on(context.db, host.id, LeaseId(request.lease_id()));
  }
  return response;
}

v1::Verdict verdict_on(sqlite::Database& db, HostId host, LeaseId lease) {
  v1::Verdict verdict;
  verdict.set_lease_id(number(lease));
  verdict.set_state(v1::Verdict::UNKNOWN);
  if (const std::optional<ResultRow> result = store::find_result(db, host, lease)) {
    verdict.set_state(verdict_state(result->state));
    verdict.set_credit(in_credits(result->credit));
    verdict.set_reason(result->reason);
  }
  return verdict;
}

void park_for_lost_samples(const Context& context, HostId host, LeaseId id,
                           std::string_view reason) {
  const std::optional<Lease> lease = store::find_lease(context.db, host, id);
  if (!lease || lease->state != LeaseState::kActive) return;
  if (lease->test != TestId{}) {
    store::set_test_state(context.db, lease->test, store::TestState::kSpent);
  } else {
    store::insert_failure(context.db, lease->unit, host, reason, true, context.now);
    store::set_parked(context.db, lease->unit, true);
  }
  set_lease_state(context, *lease, LeaseState::kReturned);
}

}  // namespace chirpgrid::server
