// Samples down and results up. Each call moves one, says whether there was one to move, and throws
// what is worth another try.

#pragma once

#include <memory>
#include <stop_token>

#include "client/daemon/shared_state.h"
#include "client/net/mirrors.h"

namespace chirpgrid {

bool download_samples(SharedState& shared, Mirrors* mirrors, const std::stop_token& stop);
bool upload_result(SharedState& shared, const std::stop_token& stop);

// Makes a call, and counts its bytes towards the day's traffic.
template <class Request>
auto metered_call(SharedState& shared, const CallContext& context, const Request& request) {
  auto response = shared.surroundings.server->call(context, request);
  const uint64_t bytes = request.ByteSizeLong() + response.ByteSizeLong();
  shared.traffic.add(bytes, shared.surroundings.server->is_local() ? bytes : 0, instant_now(),
                     shared.surroundings.date());
  return response;
}

// Ends the lease with its line in the log, unless the verdict is still pending.
void settle(SharedState& shared, const v1::Verdict& verdict);

}  // namespace chirpgrid
