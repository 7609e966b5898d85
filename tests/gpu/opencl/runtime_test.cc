#include <gmock/gmock.h>

#include <complex>
#include <cstdlib>
#include <numbers>
#include <random>
#include <thread>

#include "gpu/opencl/long_fft.h"
#include "gpu/seti/margins.h"
#include "tests/gpu/opencl/test_worker.h"
#include "workunits/dsp/fftw_plan.h"

namespace chirpgrid::opencl {
namespace {

using Complex = std::complex<float>;

std::unique_ptr<Device> open_device(const std::filesystem::path& cache = shared_kernel_cache()) {
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  setenv("POCL_CACHE_DIR", (shared_kernel_cache() + "/pocl").c_str(), 0);
  return std::make_unique<Device>(find_device(""), DeviceOptions{.cache_folder = cache});
}

// Runs a kernel that writes `value` for each work-item.
template <class T>
std::vector<T> evaluate(Device& device, const std::string& type, const std::string& value,
                        Grid grid) {
  Queue queue(device);
  Kernel kernel(
      device,
      {"gpu/opencl/phasor.cl", "",
       "KERNEL evaluate(__global " + type + "* out) { out[global_index()] = " + value + "; }"},
      "evaluate", "");
  Buffer out(device);
  queue.zero<T>(out, grid.groups * kGroupItems);
  queue.launch(kernel, grid, out);
  return queue.read<T>(out, grid.groups * kGroupItems);
}

// The margins rest on this.
TEST(OpenClRuntime, PhasorsAreGoodToFiveRoundings) {
  const auto phasors =
      evaluate<Complex>(*open_device(), "float2", "phasor(global_index() * 4099U)", {8192});
  double worst = 0;
  for (uint32_t i = 0; i < phasors.size(); ++i) {
    const auto exact = std::polar(1.0, std::numbers::pi * 0x1p-31 * (i * 4099U));
    worst = std::max(worst, std::abs(std::complex<double>(phasors[i]) - exact));
  }
  EXPECT_LT(worst, 5 * 0x1p-24);
}

TEST(OpenClRuntime, ALaunchInPartsCoversEveryGroup) {
  const auto device = open_device();
  const Grid grid{37 * device->compute_units() + 1, 1e15};
  const auto items =
      evaluate<cl_uint2>(*device, "uint2", "(uint2)(global_index(), get_num_groups(0))", grid);
  for (uint32_t i = 0; i < items.size(); ++i) ASSERT_EQ(items[i].s[0], i);
  EXPECT_LT(items[0].s[1], grid.groups / 2);
}

// A carrier is the worst case, since its errors line up.
TEST(OpenClRuntime, TransformsKeepWithinTheMarginsAtEveryLength) {
  const auto device = open_device();
  Queue queue(*device);
  LongFft fft(queue);
  Buffer in(*device);
  Buffer out(*device);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> noise(-0.01F, 0.01F);
  for (const uint32_t bits : {5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 21}) {
    const size_t length = size_t{1} << bits;
    std::vector<Complex> points(bits > 18 ? length : std::max<size_t>(2 * length, kBlockPoints));
    for (size_t n = 0; n < points.size(); ++n) {
      points[n] = Complex(std::polar(1.0, 1.234 * static_cast<double>(n))) + noise(random);
    }
    const std::vector<std::complex<double>> wide(points.begin(), points.end());
    std::vector<std::complex<double>> exact(wide.size());
    FftwPlan<double>(FftwKind::kPositive, length, wide.size() / length)
        .run(reinterpret_cast<const double*>(wide.data()), reinterpret_cast<double*>(exact.data()));

    queue.write<Complex>(in, points);
    queue.reserve<Complex>(out, points.size());
    fft.run(in, out, bits, points.size());
    const std::vector<Complex> bins = queue.read<Complex>(out, points.size());
    double worst = 0;
    for (size_t k = 0; k < bins.size(); ++k) {
      worst = std::max(worst, std::norm(std::complex<double>(bins[k]) - exact[k]));
    }
    EXPECT_LT(std::sqrt(worst), kTermError / 2 * static_cast<double>(length)) << bits;
  }
}

TEST(OpenClRuntime, ACompilersErrorNamesItsCause) {
  EXPECT_THAT([] { evaluate<cl_uint>(*open_device(), "uint", "no_such_name", {1}); },
              testing::ThrowsMessage<DeviceError>(testing::HasSubstr("no_such_name")));
}

class OpenClCache : public testing::Test {
 protected:
  static uint32_t answer(const std::filesystem::path& cache) {
    return evaluate<cl_uint>(*open_device(cache), "uint", "42", {1}).back();
  }

  TempFolder folder;
};

TEST_F(OpenClCache, ASecondStartCompilesNothing) {
  ASSERT_EQ(answer(folder.path()), 42);
  const auto files = folder_entries(folder.path());
  ASSERT_EQ(files.size(), 1);
  const auto long_ago = std::filesystem::last_write_time(files[0]) - std::chrono::hours(1);
  std::filesystem::last_write_time(files[0], long_ago);
  EXPECT_EQ(answer(folder.path()), 42);
  EXPECT_EQ(std::filesystem::last_write_time(files[0]), long_ago);
}

TEST_F(OpenClCache, ADamagedFileIsReplaced) {
  answer(folder.path());
  const auto file = folder_entries(folder.path()).at(0);
  const std::string sound = read_file(file, 1 << 26);
  std::string flipped = sound;
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {std::string(), sound.substr(0, sound.size() / 2), flipped}) {
    write_file_atomically(file, damaged);
    EXPECT_EQ(answer(folder.path()), 42);
    EXPECT_NE(read_file(file, 1 << 26), damaged);
  }
}

// Root may write anywhere, but not under a plain file.
TEST_F(OpenClCache, AFolderThatCannotBeWrittenOnlyCostsTime) {
  write_file_atomically(folder.path() / "file", "");
  EXPECT_EQ(answer(folder.path() / "file/kernels"), 42);
  EXPECT_EQ(answer(""), 42);
}

TEST_F(OpenClCache, ANewVersionReplacesTheOld) {
  const KernelCache cache(folder.path());
  cache.store("a card's spectra", "driver 1", "old");
  cache.store("another card's spectra", "driver 1", "other");
  EXPECT_EQ(cache.load("a card's spectra", "driver 1"), "old");
  EXPECT_EQ(cache.load("a card's spectra", "driver 2"), std::nullopt);
  cache.store("a card's spectra", "driver 2", "new");
  EXPECT_EQ(cache.load("a card's spectra", "driver 2"), "new");
  EXPECT_EQ(folder_entries(folder.path()).size(), 2);
}

TEST_F(OpenClCache, RivalWritersLeaveOnlyWholeBinaries) {
  const KernelCache cache(folder.path() / "new");
  const auto use = [&](char filler) {
    for (int turn = 0; turn < 10; ++turn) {
      cache.store("slot", "version", std::string(100'000, filler));
      const std::string loaded = cache.load("slot", "version").value_or("none");
      EXPECT_EQ(loaded, std::string(100'000, loaded[0]));
    }
  };
  const std::jthread rival(use, 'a');
  use('b');
}

TEST(LaunchPace, FollowsTheMeasuredSpeedButNotTheOverheadOfLittleWork) {
  using Seconds = std::chrono::duration<double>;
  LaunchPace pace(1e10, 0.01);
  EXPECT_TRUE(pace.note(1e11, Seconds(0.1)));
  EXPECT_DOUBLE_EQ(pace.launch_operations(), 1e10);
  EXPECT_FALSE(pace.note(1e6, Seconds(0.001)));
  EXPECT_FALSE(pace.note(1.3e11, Seconds(0.1)));
  EXPECT_TRUE(pace.note(1e8, Seconds(0.1)));
  EXPECT_DOUBLE_EQ(pace.launch_operations(), 1e7);
}

}  // namespace
}  // namespace chirpgrid::opencl
