#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <unordered_map>

#include "server/base/records.h"

namespace chirpgrid::server {

// The operator's limits on callers.
struct RateLimits {
  double calls_per_s = 500;  // For each address, and for each account. Large calls count as more.
  double signups_per_hour = 20;  // For each address. All together get 50 times as many.
  int connections = 512;         // For each address.
  bool limit_loopback = false;
};

// A token bucket for each key. For any thread.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  // A key may spend `burst_time`'s worth at once.
  RateLimiter(double rate_per_s, Seconds burst_time)
      : rate_per_s_(rate_per_s), burst_time_(burst_time) {}

  // Takes nothing if it says no. A full bucket allows any cost.
  bool allow(const std::string& key, double cost, Clock::time_point now = Clock::now());

 private:
  void drop_full_buckets(Seconds now);

  double rate_per_s_;
  Seconds burst_time_;
  std::mutex mutex_;
  std::unordered_map<std::string, Seconds> full_at_;
  size_t next_sweep_size_ = 1024;
};

}  // namespace chirpgrid::server
