#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "client/daemon/shared_state.h"
#include "client/daemon/unit_pipeline.h"

namespace chirpgrid {

// One worker on one device.
struct Post {
  Device device;
  unsigned worker = 1;
  bool beside_gpus = false;  // The CPU then gets only the time that nothing else wants.

  [[nodiscard]] std::string label() const;
  bool operator==(const Post&) const = default;
};

struct RunnerView {
  enum class State { kStarting, kWorking, kIdle, kResting, kBenched };

  Post post;
  State state = State::kStarting;
  std::string reason{};  // For a rest or a bench.
  Instant benched_until{};
  bool out = false;     // It was benched, and has not been proven since.
  bool proven = false;  // It has passed the known-answer unit, and not failed since.
  std::string unit{};
  double fraction_done = 0;
  double fraction_per_s = 0;  // Of this unit.
  double units_per_s = 0;     // Lately. 0 until it is known.
  uint32_t units_done = 0;
  uint32_t failures = 0;
};

// The thread that keeps one worker searching. A worker that fails is restarted. After three
// failures in a row it is benched, each time for longer.
class DeviceRunner {
 public:
  static constexpr int kStrikes = 3;

  struct Orders {
    std::string rest_reason;  // Empty to work.
    double power_w = 0;       // This worker's share of its card's.
  };

  DeviceRunner(SharedState& shared, Post post, Orders orders);

  // For one thread, every second or so. A worker that is too stuck to obey a rest is cut off.
  void set_orders(const Orders& orders);

  // These are for any thread.
  RunnerView view() const { return view_.get(); }
  void request_stop() { thread_.request_stop(); }
  bool has_stopped() const { return stopped_; }

 private:
  // The search that is under way.
  struct Shift {
    ReadyUnit& ready;
    Instant last_progress;
    Instant next_checkpoint;
    double start_fraction;
    Instant start;
  };

  void run(const std::stop_token& stop);
  void take_turn(const std::stop_token& stop);
  void open();
  void prove();
  void work_on(std::unique_ptr<ReadyUnit> ready, const std::stop_token& stop);
  std::optional<std::string> search(ReadyUnit& ready, const std::stop_token& stop);
  bool on_progress(Shift& shift, const SearchProgress& progress, const std::stop_token& stop);
  void account(Shift& shift, double fraction_done);
  void share_time(Duration step_time, const std::stop_token& stop);
  void collect_audit(bool wait);
  void stand_down();
  void recover(const std::string& failure, const std::stop_token& stop);
  [[nodiscard]] bool failure_is_excused() const;
  [[nodiscard]] bool must_leave(const std::stop_token& stop) const;
  void show(RunnerView::State state, const std::string& reason = "");
  void wait_to_retry(Instant until, uint32_t owners_actions_seen, const std::stop_token& stop);

  SharedState& shared_;
  const Post post_;
  Guarded<Orders> orders_;
  Guarded<RunnerView> view_;
  UnitPipeline pipeline_;
  std::shared_ptr<Searcher> searcher_;
  Guarded<std::weak_ptr<Searcher>> searcher_to_interrupt_;
  std::atomic<bool> interrupted_ = false;
  Instant rest_ordered_at_ = instant_now();
  uint64_t sleeps_at_opening_ = 0;
  Instant last_worked_;
  int strikes_ = 0;
  Duration next_bench_;
  Duration worked_since_rest_{0};
  // Sums in which older work counts for less.
  double recent_units_ = 0;
  double recent_seconds_ = 0;
  std::atomic<bool> stopped_ = false;
  std::jthread thread_;
};

}  // namespace chirpgrid
