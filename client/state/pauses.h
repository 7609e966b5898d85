#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "client/state/state_store.h"
#include "client/state/threads.h"

namespace chirpgrid {

// The owner's pauses, of the whole rig and of single devices. They are saved, and end by the date,
// so that they go on through a restart or a suspend. Any thread may call.
class Pauses {
 public:
  using Clock = std::function<std::chrono::system_clock::time_point()>;
  static constexpr Duration kUntilResumed{std::numeric_limits<double>::infinity()};

  Pauses(StateStore& store, Clock clock) : store_(store), clock_(std::move(clock)) {
    pauses_.ParseFromString(store.fact(kPausesFact));
  }

  // Each takes the place of an earlier pause of the same thing.
  void pause_rig(Duration length) {
    change([&] { pauses_.set_rig_until_unix_s(now_unix_s() + length.count()); });
  }

  void pause_devices(const std::set<std::string>& ids, Duration length) {
    const double end_unix_s = now_unix_s() + length.count();
    change([&] {
      for (const std::string& id : ids) (*pauses_.mutable_device_until_unix_s())[id] = end_unix_s;
    });
  }

  void resume_all() {
    change([&] { pauses_.Clear(); });
  }

  // Devices that were paused by name stay so.
  void resume_rig() {
    change([&] { pauses_.clear_rig_until_unix_s(); });
  }

  // If the whole rig is paused, `all_ids` says which other devices stay so.
  void resume_devices(const std::set<std::string>& ids, const std::set<std::string>& all_ids) {
    change([&] {
      auto& ends = *pauses_.mutable_device_until_unix_s();
      for (const std::string& id : all_ids)
        ends[id] = std::max(ends[id], pauses_.rig_until_unix_s());
      for (const std::string& id : ids) ends.erase(id);
      pauses_.clear_rig_until_unix_s();
    });
  }

  // Nothing for what is not paused.
  std::optional<Duration> left_of_rig() {
    const std::scoped_lock lock(mutex_);
    return left_until(pauses_.rig_until_unix_s());
  }

  std::optional<Duration> left_of(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    const auto own = pauses_.device_until_unix_s().find(id);
    const double own_end = own == pauses_.device_until_unix_s().end() ? 0 : own->second;
    return left_until(std::max(own_end, pauses_.rig_until_unix_s()));
  }

 private:
  static constexpr const char* kPausesFact = "pauses";

  [[nodiscard]] double now_unix_s() const { return Duration(clock_().time_since_epoch()).count(); }

  [[nodiscard]] std::optional<Duration> left_until(double unix_s) const {
    const Duration left(unix_s - now_unix_s());
    return left > Duration::zero() ? std::optional(left) : std::nullopt;
  }

  void change(const std::function<void()>& apply) {
    const std::scoped_lock lock(mutex_);
    apply();
    store_.put_fact(kPausesFact, pauses_.SerializeAsString());
  }

  StateStore& store_;
  Clock clock_;
  std::mutex mutex_;
  v1::SavedPauses pauses_;
};

}  // namespace chirpgrid
