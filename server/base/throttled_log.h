#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace chirpgrid::server {

// Lets one message of each kind through every ten seconds. Messages are of one kind if they differ
// only in words with digits, such as ids and hashes. For any thread.
class LogThrottle {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  bool admits(std::string_view message, TimePoint now);

 private:
  std::mutex mutex_;
  std::map<std::string, TimePoint> quiet_until_;  // By kind.
};

// For trouble that comes back with every call, such as a full disk. It goes through a LogThrottle.
void log_recurring_error(std::string_view message);

}  // namespace chirpgrid::server
