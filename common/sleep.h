#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace chirpgrid {

// Returns true after the whole span, or false as soon as a stop is requested.
inline bool sleep_unless_stopped(const std::stop_token& stop, std::chrono::duration<double> span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, span, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace chirpgrid
