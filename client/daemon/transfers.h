// Samples down and results up. Each call moves one, says whether there was one to move, and throws
// what is worth another try.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <stop_token>

#include "client/daemon/shared_state.h"
#include "client/net/mirrors.h"
#include "workunits/intake/sample_remaker.h"

namespace chirpgrid {

class Analysis;

// It makes what it can of a unit's samples from those that are kept, and fetches the rest. For one
// thread.
class Downloader {
 public:
  // `mirrors` may be null.
  Downloader(SharedState& shared, std::unique_ptr<Mirrors> mirrors)
      : shared_(shared), mirrors_(std::move(mirrors)) {}

  bool download_next(const std::stop_token& stop);

 private:
  std::string obtain(const v1::Lease& lease, const std::stop_token& stop);
  std::optional<RemadeSamples> remake(const v1::Lease& lease);
  std::optional<std::string> complete(RemadeSamples remade, const v1::Lease& lease,
                                      const std::stop_token& stop);
  std::optional<std::string> from_mirror(const v1::Lease& lease, const std::stop_token& stop);
  std::string from_server(const v1::Lease& lease, std::span<const RemadeSamples::Range> ranges,
                          const std::stop_token& stop);

  SharedState& shared_;
  std::unique_ptr<Mirrors> mirrors_;
  std::map<const Analysis*, std::unique_ptr<SampleRemaker>> remakers_;
  // Of the latest units, with the earlier ones fading.
  double fetched_bytes_ = 0;
  double sample_bytes_ = 0;
};

bool upload_result(SharedState& shared, const std::stop_token& stop);
// Drops the kept samples that are old, or past their share of the disk.
void trim_kept_samples(SharedState& shared);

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
