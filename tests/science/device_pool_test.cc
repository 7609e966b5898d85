// No unit of a local search is lost to a device that fails.

#include "client/search/device_pool.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;
using testing::ThrowsMessage;

// The CPU's search, with the fault that the device's name gives.
class FaultySearcher final : public Searcher {
 public:
  explicit FaultySearcher(std::string fault) : fault_(std::move(fault)) {
    if (fault_ == "absent") throw DeviceError("there is no driver");
  }

  std::optional<std::string> search(const LoadedUnit& unit, const SearchOptions& options) override {
    SearchOptions own = options;
    own.checkpoint_interval = {};
    own.on_progress = [&](const SearchProgress& progress) {
      const bool goes_on = options.on_progress(progress);
      if (fault_ == "crashing") throw DeviceError("it fell off the bus");
      return goes_on;
    };
    std::optional<std::string> result = cpu_->search(unit, own);
    if (!result || fault_ != "lying") return result;
    auto altered = parse_message<v1::Result>(*result);
    altered.mutable_detections(0)->set_peak_power(1e3);
    return altered.SerializeAsString();
  }
  Measurements measure() override { return cpu_->measure(); }

 private:
  std::string fault_;
  std::unique_ptr<Searcher> cpu_ = open_cpu_searcher(1);
};

class Pool : public testing::Test {
 protected:
  Device device(const std::string& id, const std::string& name) const {
    Device made;
    made.id = id;
    made.name = name;
    made.analyses = {std::string(analysis_of(unit).name())};
    return made;
  }

  // Gives the number of detections in each result.
  std::vector<int> search_three(const std::vector<std::string>& gpus, bool with_spare) {
    std::mutex mutex;
    std::vector<int> detections;
    PoolOptions options;
    for (const std::string& name : gpus) options.devices.push_back(device("GPU-" + name, name));
    if (with_spare) options.spare = device("cpu", "sound");
    options.open = [](const Device& chosen) {
      return std::make_unique<FaultySearcher>(chosen.name);
    };
    options.on_progress = [&](double operations) { done_operations += operations; };
    options.warn = [&](const std::string& text) { warnings.push_back(text); };
    DevicePool pool(options);
    for (int i = 0; i < 3; ++i) {
      pool.submit({unit, 1, [&](const v1::Unit&, const std::string& records) {
                     const std::scoped_lock lock(mutex);
                     detections.push_back(parse_message<v1::Result>(records).detections_size());
                   }});
    }
    pool.finish();
    return detections;
  }

  [[nodiscard]] int right_count() const {
    const std::string result = open_cpu_searcher(1)->search(*load_for_analysis(unit), {}).value();
    return parse_message<v1::Result>(result).detections_size();
  }

  const v1::Unit unit = make_up_unit({}, one_signal_of_each_type({}));
  std::vector<std::string> warnings;
  std::atomic<double> done_operations = 0;
};

TEST_F(Pool, TheCpuTakesOverFromGpusThatCrashLieOrDoNotStart) {
  EXPECT_THAT(search_three({"crashing", "lying", "absent"}, true),
              AllOf(SizeIs(3), Each(right_count())));
  for (const char* text : {"fell off the bus", "result is wrong", "no driver", "CPU takes over"}) {
    EXPECT_THAT(warnings, Contains(HasSubstr(text)));
  }
  EXPECT_NEAR(done_operations, 3, 1e-9);
}

TEST_F(Pool, ASoundGpuTakesOverBeforeTheCpuDoes) {
  EXPECT_THAT(search_three({"crashing", "sound"}, true), AllOf(SizeIs(3), Each(right_count())));
  EXPECT_THAT(warnings, testing::Not(Contains(HasSubstr("CPU takes over"))));
}

TEST_F(Pool, ManyGpusHoldNoMoreUnitsThanFitInMemory) {
  PoolOptions options;
  for (int i = 0; i < 2 * kMostLoadedUnits; ++i)
    options.devices.push_back(device("GPU-" + std::to_string(i), "sound"));
  options.open = [](const Device& chosen) { return std::make_unique<FaultySearcher>(chosen.name); };
  std::atomic<int> loaded = 0;
  std::atomic<bool> too_many = false;
  std::latch first_ones(kMostLoadedUnits);
  std::atomic<int> searched = 0;
  DevicePool pool(options);
  for (size_t i = 0; i < options.devices.size(); ++i) {
    pool.submit({unit, 1, [&](const v1::Unit&, const std::string&) {
                   if (++loaded > kMostLoadedUnits) too_many = true;
                   // The first ones stay loaded until all of them are, and then for as long as a
                   // search takes.
                   if (searched++ < kMostLoadedUnits) {
                     first_ones.arrive_and_wait();
                     EXPECT_GT(right_count(), 0);
                   }
                   --loaded;
                 }});
  }
  pool.finish();
  EXPECT_EQ(searched, options.devices.size());
  EXPECT_FALSE(too_many);
}

TEST_F(Pool, UnitsQueueUpToTheirBytesWhileTheDevicesAreSought) {
  std::latch three_are_queued(1);
  std::atomic<bool> has_devices = false;
  PoolOptions options;
  options.shape.queued_bytes = 3 * unit.samples().data().size();
  options.await_devices = [&] {
    three_are_queued.wait();
    has_devices = true;
    return PoolDevices{{device("cpu", "sound")}};
  };
  options.open = [](const Device& chosen) { return std::make_unique<FaultySearcher>(chosen.name); };
  DevicePool pool(options);
  const UnitTask task{unit, 1, [](const v1::Unit&, const std::string&) {}};
  for (int i = 0; i < 3; ++i) pool.submit(task);
  three_are_queued.count_down();
  pool.submit(task);
  EXPECT_TRUE(has_devices);
}

TEST_F(Pool, WithNoDeviceLeftTheErrorNamesTheCause) {
  EXPECT_THAT([&] { search_three({"crashing"}, false); },
              ThrowsMessage<DeviceError>(
                  AllOf(HasSubstr("no device is left"), HasSubstr("fell off the bus"))));
}

}  // namespace
}  // namespace chirpgrid
