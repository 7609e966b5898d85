// How the daemon's threads meet. They share guarded values, and sleep until something changes or
// until a time of their own.

#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>
#include <utility>

namespace chirpgrid {

// Every timer is on this clock, which neither a new date nor a suspend moves.
using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::duration<double>;

inline Instant instant_now() { return std::chrono::steady_clock::now(); }

inline Instant from_now(Duration wait) {
  return instant_now() + std::chrono::duration_cast<Instant::duration>(wait);
}

class Wakeup {
 public:
  // Take this before looking for something to do, so that no change falls in between.
  uint64_t changes() {
    const std::scoped_lock lock(mutex_);
    return changes_;
  }

  void note_change() {
    const std::scoped_lock lock(mutex_);
    ++changes_;
    changed_.notify_all();
  }

  void wait(uint64_t changes_seen, Instant until, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, until, [&] { return changes_ != changes_seen; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t changes_ = 0;
};

// A value that any thread may copy or change.
template <class T>
class Guarded {
 public:
  explicit Guarded(T value = {}) : value_(std::move(value)) {}

  T get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  // Returns the old value.
  T set(T value) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(value_, std::move(value));
  }

  template <class Change>
  auto change(Change apply) {
    const std::scoped_lock lock(mutex_);
    return apply(value_);
  }

 private:
  mutable std::mutex mutex_;
  T value_;
};

}  // namespace chirpgrid
