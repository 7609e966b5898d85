#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "client/daemon/devices/device_handle.h"
#include "client/daemon/devices/progress_tracker.h"
#include "client/daemon/devices/unit_pipeline.h"
#include "client/daemon/shared_state.h"

namespace chirpgrid {

// The thread that keeps one worker searching. A worker that fails is restarted. After three
// failures in a row it is quarantined, each time for longer.
class DeviceRunner {
 public:
  static constexpr int kFailuresToQuarantine = 3;

  struct Orders {
    Rest rest;
    double power_w = 0;  // This worker's share of its card's.
  };

  DeviceRunner(SharedState& shared, WorkerSlot slot, Orders orders);

  // For one thread, every second or so. A worker that is too stuck to obey a rest is cut off.
  void set_orders(const Orders& orders);

  // These are for any thread.
  RunnerView view() const { return view_.get(); }
  void request_stop() { thread_.request_stop(); }
  bool has_stopped() const { return stopped_; }

 private:
  void run(const std::stop_token& stop);
  void take_turn(const std::stop_token& stop);
  Searcher& open();
  void test_device();
  void work_on(std::unique_ptr<ReadyUnit> ready, const std::stop_token& stop);
  std::optional<std::string> search(ReadyUnit& ready, const std::stop_token& stop);
  bool on_progress(const SearchProgress& progress, const std::stop_token& stop);
  void share_time(Duration step_time, const std::stop_token& stop);
  void collect_audit(bool wait);
  void release_all();
  void recover(const std::string& failure, const std::stop_token& stop);
  [[nodiscard]] bool must_leave(const std::stop_token& stop) const;
  void show(RunnerView::State state, const std::string& reason = "");
  void wait_to_retry(Instant until, uint32_t owners_actions_seen, const std::stop_token& stop);

  SharedState& shared_;
  const WorkerSlot slot_;
  Guarded<Orders> orders_;
  Guarded<RunnerView> view_;
  UnitPipeline pipeline_;
  DeviceHandle device_{shared_, slot_};
  ProgressTracker tracker_{shared_, view_};
  Instant rest_ordered_at_ = instant_now();
  Instant last_worked_;
  int failures_in_a_row_ = 0;
  Duration next_quarantine_;
  std::atomic<bool> stopped_ = false;
  std::jthread thread_;
};

}  // namespace chirpgrid
