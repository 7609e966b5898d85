#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "client/state/state_store.h"
#include "client/state/threads.h"

namespace chirpgrid {

struct TrafficToday {
  uint64_t bytes = 0;
  uint64_t internet_bytes = 0;
  Duration day_left{0};  // Until the count starts again.
};

// Counts the bytes of each 24 hours. The date is used only to bridge the time for which the daemon
// did not run. Any thread may call.
class TrafficMeter {
 public:
  using Date = std::chrono::system_clock::time_point;

  TrafficMeter(StateStore& store, Instant now, Date date) : store_(store) {
    v1::TrafficCount saved;
    saved.ParseFromString(store.fact(kTrafficFact));
    const Duration age = date.time_since_epoch() - Duration(saved.window_start_unix_s());
    day_start_ = now - std::chrono::ceil<Instant::duration>(std::clamp(age, {}, kTrafficDay));
    bytes_ = saved.bytes();
    local_bytes_ = saved.local_bytes();
    turn_day(now);
  }

  // `local_bytes` are those of the bytes that did not cross the internet.
  void add(uint64_t bytes, uint64_t local_bytes, Instant now, Date date) {
    const std::scoped_lock lock(mutex_);
    turn_day(now);
    bytes_ += bytes;
    local_bytes_ += local_bytes;
    v1::TrafficCount count;
    count.set_window_start_unix_s(Duration(date.time_since_epoch() - (now - day_start_)).count());
    count.set_bytes(bytes_);
    count.set_local_bytes(local_bytes_);
    store_.put_fact(kTrafficFact, count.SerializeAsString());
  }

  TrafficToday today(Instant now) {
    const std::scoped_lock lock(mutex_);
    turn_day(now);
    return {bytes_, bytes_ - local_bytes_, kTrafficDay - (now - day_start_)};
  }

 private:
  static constexpr const char* kTrafficFact = "traffic";
  static constexpr Duration kTrafficDay = std::chrono::hours(24);

  void turn_day(Instant now) {
    if (now - day_start_ < kTrafficDay) return;
    day_start_ = now;
    bytes_ = local_bytes_ = 0;
  }

  StateStore& store_;
  std::mutex mutex_;
  Instant day_start_;
  uint64_t bytes_ = 0;
  uint64_t local_bytes_ = 0;
};

}  // namespace chirpgrid
