#include "server/scheduler/lease_receipts.h"

#include <fmt/core.h>

#include "common/crypto.h"
#include "server/accounts/accounts.h"
#include "server/scheduler/devices.h"
#include "server/store/accounts/restores.h"
#include "server/store/accounts/secrets.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kSamplesHashBytes = 32;

// A receipt is the samples' hash and this signature, so it tells a host nothing new about its unit.
// Ids of hosts and units are given anew after a restore, and so have no part in it.
std::string receipt_signature(const std::string& key, const std::string& token_hash, LeaseId lease,
                              const std::string& unit_digest) {
  return signature_hex(key, fmt::format("lease\n{} {} {}", token_hash, number(lease), unit_digest));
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

}  // namespace chirpgrid::server
