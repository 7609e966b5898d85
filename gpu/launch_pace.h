// How much work to give one kernel launch, from the speed that the device has shown.

#pragma once

#include <chrono>

namespace chirpgrid {

// A card that drives a display must come up for air within 100 ms. Kernels differ in operations a
// second, hence the wide margin.
inline constexpr double kGpuLaunchSeconds = 0.01;

class LaunchPace {
 public:
  // The speed is assumed until the device has been timed.
  LaunchPace(double operations_per_s, double launch_seconds)
      : operations_per_s_(operations_per_s), launch_seconds_(launch_seconds) {}

  [[nodiscard]] double launch_operations() const { return operations_per_s_ * launch_seconds_; }

  // Says whether the pace has changed. Small changes are passed over, since memory and recorded
  // launches are sized by it. Little work is mostly overhead, so it can show that the device is
  // fast but not that it is slow.
  bool note(double operations, std::chrono::duration<double> time) {
    const double measured = operations / time.count();
    const bool slower = measured < operations_per_s_ / 2 && time.count() > 4 * launch_seconds_;
    if (!slower && measured < 2 * operations_per_s_) return false;
    operations_per_s_ = measured;
    return true;
  }

 private:
  double operations_per_s_;
  double launch_seconds_;
};

}  // namespace chirpgrid
