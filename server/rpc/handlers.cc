#include "server/rpc/handlers.h"

#include <fmt/core.h>

#include "common/assert.h"
#include "server/accounts/accounts.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/leaderboard/leaderboards.h"
#include "server/management/management.h"
#include "server/scheduler/report.h"
#include "server/scheduler/sync.h"
#include "workunits/unit_limits.h"

namespace chirpgrid::server {
namespace {

constexpr Seconds kCallBurst{10};
constexpr Seconds kHour = std::chrono::hours(1);
constexpr double kSignupsFromAllAddresses = 50;  // As a multiple of one address's limit.
constexpr double kJoinsPerSignup = 50;           // A cluster's jobs each join an account.

// What a call costs under the rate limits, where a small call costs 1.
constexpr double kQueryCost = 25;
constexpr double kSamplesCost = 4;
constexpr double kSyncBytesPerCall = 2048;
constexpr double kDevicesPerCall = 2;
constexpr double kReportBytesPerCall = 64 * 1024;

// These bound the memory of the calls that wait for the committer. Each counts as its request's
// size plus a fixed overhead.
constexpr size_t kMaxWaitingBytes = kMaxReportBytes + (size_t{32} << 20);
constexpr size_t kBytesPerWaitingCall = size_t{16} << 10;

Refusal busy_refusal() { return {Refusal::Kind::kTryLater, "the server is busy"}; }

double cost_by_size(const Call& call, double bytes_per_call) {
  return 1 + static_cast<double>(call.request_bytes) / bytes_per_call;
}

}  // namespace

Handlers::Handlers(const store::DataFolder& folder, store::Committer& committer, CheckPool& checks,
                   Leaderboards& leaderboards, const RateLimits& limits)
    : folder_(folder),
      committer_(committer),
      checks_(checks),
      leaderboards_(leaderboards),
      limit_loopback_(limits.limit_loopback),
      address_calls_(limits.calls_per_s, kCallBurst),
      account_calls_(limits.calls_per_s, kCallBurst),
      address_signups_(limits.signups_per_hour / kHour.count(), kHour),
      all_signups_(kSignupsFromAllAddresses * limits.signups_per_hour / kHour.count(), kHour),
      address_joins_(kJoinsPerSignup * limits.signups_per_hour / kHour.count(), kHour),
      token_reader_(folder),
      samples_reader_(folder),
      status_reader_(folder),
      board_reader_(folder) {}

Caller Handlers::caller_of(const Call& call) const {
  return call.peer.loopback && !limit_loopback_ ? Caller::kLocal : Caller::kRemote;
}

void Handlers::charge(RateLimiter& limiter, const Call& call, const std::string& key, double cost,
                      std::string_view what) const {
  if (caller_of(call) == Caller::kLocal || limiter.allow(key, cost)) return;
  throw Refusal(Refusal::Kind::kTryLater, fmt::format("too many {}: try again later", what));
}

// Size and rate come first, since parsing a hostile message is itself costly.
template <class Request>
std::shared_ptr<Request> Handlers::admit(Call& call, size_t max_bytes, double cost) {
  if (call.request_bytes > max_bytes) {
    throw Refusal(Refusal::Kind::kInvalid, fmt::format("a request of {} bytes: the limit is {}",
                                                       call.request_bytes, max_bytes));
  }
  charge(address_calls_, call, call.peer.network, cost, "calls from this address");
  connections_.note_request(call.peer, call.request_bytes);
  auto request = std::make_shared<Request>();
  if (!call.parse(*request)) throw Refusal(Refusal::Kind::kInvalid, "the request is malformed");
  request->DiscardUnknownFields();
  return request;
}

template <class Step>
void Handlers::write(const CallPointer& call, Step step, bool queues_check) {
  const size_t bytes = call->request_bytes + kBytesPerWaitingCall;
  if (waiting_bytes_ + bytes > kMaxWaitingBytes) throw busy_refusal();
  waiting_bytes_ += bytes;
  const auto response =
      std::make_shared<std::invoke_result_t<Step, const Context&, store::UploadSpool&>>();
  committer_.submit(
      {[step, response](const Context& context, store::UploadSpool& spool) {
         *response = step(context, spool);
       },
       [this, call, response, bytes, queues_check](const std::exception_ptr& failure) {
         CHIRPGRID_ASSERT(waiting_bytes_ >= bytes);
         waiting_bytes_ -= bytes;
         if (queues_check) checks_.wake();
         failure ? call->fail(failure) : call->reply(*response);
       }});
}

template <class Query>
void Handlers::read(store::Reader& reader, const CallPointer& call, Query query) {
  const bool taken = reader.submit([call, query](sqlite::Database& db) {
    try {
      call->reply(query(db));
    } catch (const std::exception&) {
      call->fail(std::current_exception());
    }
  });
  if (!taken) throw busy_refusal();
}

void Handlers::charge_account(const Call& call, AccountId account, double cost) {
  connections_.note_authenticated(call.peer);
  charge(account_calls_, call, std::to_string(number(account)), cost, "calls from this account");
}

Host Handlers::admit_host(Host host, const Call& call, double cost) {
  charge_account(call, host.account.id, cost);
  host.is_local = caller_of(call) == Caller::kLocal;
  return host;
}

void Handlers::check_token_first(const CallPointer& call, std::function<void()> read_request) {
  if (!connections_.is_anonymous(call->peer)) return read_request();
  charge(address_calls_, *call, call->peer.network, 1, "calls from this address");
  const auto check = [this, call, read_request = std::move(read_request)](sqlite::Database& db) {
    try {
      require_host_token(db, call->secret);
    } catch (const std::exception&) {
      return call->fail(std::current_exception());
    }
    connections_.note_authenticated(call->peer);
    read_request();
  };
  if (!token_reader_.submit(check)) throw busy_refusal();
}

void Handlers::register_host(const CallPointer& call) {
  const auto request = admit<v1::RegisterRequest>(*call, kMaxRequestBytes, 1);
  const bool signup = request->existing_account_case() == request->EXISTING_ACCOUNT_NOT_SET;
  if (signup) {
    charge(address_signups_, *call, call->peer.network, 1, "sign-ups from this address");
  } else {
    charge(address_joins_, *call, call->peer.network, 1, "new hosts from this address");
  }
  write(call, [this, call, request, signup](const Context& context, store::UploadSpool&) {
    v1::RegisterResponse response = server::register_host(context, *request, caller_of(*call));
    // This limit is charged only after the invitation has passed, so that uninvited callers cannot
    // use it up. A refusal here rolls the sign-up back.
    if (signup) charge(all_signups_, *call, "", 1, "sign-ups at this server");
    connections_.note_authenticated(call->peer);
    return response;
  });
}

void Handlers::manage_account(const CallPointer& call) {
  const auto request = admit<v1::ManageAccountRequest>(*call, kMaxRequestBytes, kQueryCost);
  write(call, [this, call, request](const Context& context, store::UploadSpool&) {
    const Account account = authenticate_account(context.db, call->secret);
    charge_account(*call, account.id, kQueryCost);
    if (account.held && caller_of(*call) == Caller::kRemote && needs_trusted_key(*request)) {
      throw Refusal(Refusal::Kind::kForbidden, kAwaitsAdmission);
    }
    return server::manage_account(context, account, *request);
  });
}

void Handlers::sync(const CallPointer& call) {
  const double size_cost = cost_by_size(*call, kSyncBytesPerCall);
  const auto request = admit<v1::SyncRequest>(*call, kMaxRequestBytes, size_cost);
  const double cost = size_cost + request->devices_size() / kDevicesPerCall;
  // This comes before the request is queued, since empty items take far more memory than bytes.
  require_well_formed(*request);
  write(call, [this, call, request, cost](const Context& context, store::UploadSpool&) {
    const Host host = admit_host(authenticate_or_readmit_host(context, call->secret), *call, cost);
    v1::SyncResponse response = sync_host(context, host, *request);
    add_receipts(context.db, call->secret, response);
    return response;
  });
}

void Handlers::get_samples(const CallPointer& call) {
  const auto request = admit<v1::GetSamplesRequest>(*call, kMaxRequestBytes, kSamplesCost);
  read(samples_reader_, call, [this, call, request](sqlite::Database& db) {
    const Host host = admit_host(authenticate_host(db, call->secret), *call, kSamplesCost);
    if (awaits_admission(committer_.policy(), host)) {
      throw Refusal(Refusal::Kind::kTryLater, kAwaitsAdmission);
    }
    v1::GetSamplesResponse response;
    const UnitInput input = permitted_samples(db, host.id, *request);
    if (const int units = usual_units_in(input.samples_size_bytes); units > 1)
      charge_account(*call, host.account.id, kSamplesCost * (units - 1));
    try {
      response.set_data(samples_asked_for(folder_, input.samples_sha256, *request));
    } catch (const Refusal& loss) {
      const std::string why = loss.what();
      committer_.submit({[host, request, why](const Context& context, store::UploadSpool&) {
        park_for_lost_samples(context, host.id, LeaseId(request->lease_id()), why);
      }});
      throw;
    }
    return response;
  });
}

void Handlers::report(const CallPointer& call) {
  const double cost = cost_by_size(*call, kReportBytesPerCall);
  const auto request = admit<v1::ReportRequest>(*call, kMaxReportBytes, cost);
  const auto step = [this, call, request, cost](const Context& context, store::UploadSpool& spool) {
    const Host host = admit_host(authenticate_or_readmit_host(context, call->secret), *call, cost);
    reinstate_lease(context, host.id, call->secret, *request);
    return receive_report(context, spool, host, *request);
  };
  write(call, step, /*queues_check=*/true);
}

void Handlers::get_status(const CallPointer& call) {
  admit<v1::GetStatusRequest>(*call, kMaxRequestBytes, kQueryCost);
  read(status_reader_, call, [this, call](sqlite::Database& db) {
    v1::GetStatusResponse status = read_status(db, std::chrono::system_clock::now());
    status.set_invitation_needed(needs_invitation(committer_.policy(), caller_of(*call)));
    return status;
  });
}

void Handlers::get_leaderboard(const CallPointer& call) {
  const auto request = admit<v1::GetLeaderboardRequest>(*call, kMaxRequestBytes, kQueryCost);
  read(board_reader_, call, [this, call, request](sqlite::Database& db) {
    if (request->around_caller()) {
      centre_on_host(db, admit_host(authenticate_host(db, call->secret), *call, kQueryCost),
                     *request);
    }
    return leaderboards_.read(*request, std::chrono::system_clock::now());
  });
}

void Handlers::get_history(const CallPointer& call) {
  const auto request = admit<v1::GetHistoryRequest>(*call, kMaxRequestBytes, kQueryCost);
  read(board_reader_, call, [this, request](sqlite::Database&) {
    return leaderboards_.history(*request, std::chrono::system_clock::now());
  });
}

}  // namespace chirpgrid::server
