#include "server/rpc/rate_limiter.h"

#include <algorithm>

namespace chirpgrid::server {
namespace {

constexpr size_t kMaxBuckets = 100'000;

}  // namespace

bool RateLimiter::allow(const std::string& key, double cost, Clock::time_point now) {
  const Seconds time = now.time_since_epoch();
  const std::scoped_lock lock(mutex_);
  if (full_at_.size() >= next_sweep_size_) drop_full_buckets(time);
  Seconds& full_at = full_at_.try_emplace(key, time).first->second;
  const Seconds owed = std::max(full_at - time, Seconds(0));
  const Seconds price(cost / rate_per_s_);
  constexpr Seconds kRounding{1e-6};
  if (owed > Seconds(0) && owed + price > burst_time_ + kRounding) return false;
  full_at = time + owed + price;
  return true;
}

void RateLimiter::drop_full_buckets(Seconds now) {
  std::erase_if(full_at_, [&](const auto& bucket) { return bucket.second <= now; });
  // Forgetting all keys bounds memory. Against so many addresses, a limit for each is no use.
  if (full_at_.size() > kMaxBuckets) full_at_.clear();
  next_sweep_size_ = 2 * full_at_.size() + 1024;
}

}  // namespace chirpgrid::server
