#include <gtest/gtest.h>

#include <thread>

#include "client/offline/commands.h"
#include "gpu/seti/engine.h"
#include "gpu/seti/search.h"
#include "workunits/seti/seti_unit.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

// A real engine that fails after so many ranges, and notes the first pair that it is given.
class BreakingEngine : public Engine {
 public:
  BreakingEngine(int good_ranges, std::optional<uint32_t>& first_pair)
      : good_ranges_(good_ranges), first_pair_(first_pair) {}

  void load(const PreparedUnit& unit) override { engine_->load(unit); }
  void submit(PairRange range, const BestSoFar& best) override {
    first_pair_ = first_pair_.value_or(range.first);
    engine_->submit(range, best);
  }
  Screening collect() override {
    if (good_ranges_-- == 0) throw DeviceError("it fell off the bus");
    // The last good range lasts long enough to get into a checkpoint.
    if (good_ranges_ == 0) std::this_thread::sleep_for(SearchOptions().checkpoint_interval);
    return engine_->collect();
  }
  void discard() noexcept override { engine_->discard(); }
  [[nodiscard]] std::chrono::duration<double> preferred_range_time() const override {
    return engine_->preferred_range_time();
  }
  Measurements measure() override { return engine_->measure(); }

 private:
  std::unique_ptr<Engine> engine_ = make_cpu_engine(1);
  int good_ranges_;
  std::optional<uint32_t>& first_pair_;
};

struct WatchedSearch : testing::Test {
  std::unique_ptr<Searcher> failing_gpu() {
    return make_searcher(std::make_unique<BreakingEngine>(1, gpu_start));
  }

  const SetiUnit unit{make_up_unit({}, one_signal_of_each_type({}))};
  std::optional<uint32_t> gpu_start;
};

TEST_F(WatchedSearch, TheCpuGoesOnWhereAGpuFailed) {
  std::optional<uint32_t> cpu_start;
  const std::string result = search_with_fallback(unit, failing_gpu(), [&] {
    return make_searcher(std::make_unique<BreakingEngine>(1000, cpu_start));
  });
  EXPECT_EQ(cpu_start, unit.prepared().plan.slice_ends.front());
  EXPECT_EQ(result, search_with_fallback(unit, open_cpu_searcher(1), {}));
}

TEST_F(WatchedSearch, AGpuThatWasAskedForByNameHasNoStandIn) {
  EXPECT_THROW(search_with_fallback(unit, failing_gpu(), {}), DeviceError);
}

}  // namespace
}  // namespace chirpgrid
