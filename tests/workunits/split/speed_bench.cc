// usage: split_speed_bench SCRATCH_FOLDER [RATE_HZ SECONDS]...
// Times the split from samples in memory to units in memory, with the scratch file between. The
// baseline is a textbook polyphase filter bank of the same size on one core, and nothing else.
// Each size runs on noise, and on noise with crashes of static, which leave no unit clean.

#include <fftw3.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "common/durations.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/split/split.h"

namespace chirpgrid {
namespace {

// Noise that repeated would be a comb of lines. Random signs make each stretch of it new.
class FreshNoiseReader : public StreamReader {
 public:
  // The noise must outlive this. `crash_blocks` apart there are crashes, unless that is 0.
  FreshNoiseReader(const IqSamples& noise, int64_t total, int64_t crash_blocks)
      : noise_(noise),
        left_(total),
        crash_blocks_(crash_blocks),
        signs_(2 * kBlock),
        block_(kBlock) {
    for (float& sign : signs_) sign = random_() % 2 == 0 ? 1 : -1;
  }

  SampleBlock next() override {
    const int64_t count = std::min(left_, kBlock);
    const std::complex<float>* samples = &noise_[random_() % (noise_.size() - kBlock)];
    const float* signs = &signs_[random_() % kBlock];
    for (int64_t i = 0; i < count; ++i) block_[i] = samples[i] * signs[i];
    if (crash_blocks_ > 0 && random_() % crash_blocks_ == 0) {
      for (int64_t i = 0; i < count / 8; ++i) block_[i] *= 30;
    }
    left_ -= count;
    return {.samples = std::span(block_).first(count), .masked = {}};
  }

 private:
  static constexpr int64_t kBlock = 65536;

  const IqSamples& noise_;
  int64_t left_;
  int64_t crash_blocks_;
  std::mt19937_64 random_;
  std::vector<float> signs_;
  IqSamples block_;
};

double textbook_samples_per_s(const StreamLayout& layout, const IqSamples& samples) {
  const std::vector<float> taps = band_filter_taps(layout.decimation);
  IqSamples folded(layout.channels);
  IqSamples channels(layout.channels);
  const std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)> plan(
      fftwf_plan_dft_1d(layout.channels, reinterpret_cast<fftwf_complex*>(folded.data()),
                        reinterpret_cast<fftwf_complex*>(channels.data()), FFTW_FORWARD,
                        FFTW_ESTIMATE),
      fftwf_destroy_plan);
  const auto start = std::chrono::steady_clock::now();
  size_t first = 0;
  for (; first + taps.size() <= samples.size(); first += layout.decimation) {
    std::ranges::fill(folded, 0);
    for (size_t row = 0; row < taps.size(); row += folded.size()) {
      for (size_t i = 0; i < std::min(folded.size(), taps.size() - row); ++i) {
        folded[i] += taps[row + i] * samples[first + row + i];
      }
    }
    const auto turn = static_cast<ptrdiff_t>(first % folded.size());
    std::rotate(folded.begin(), folded.end() - turn, folded.end());
    fftwf_execute(plan.get());
  }
  return static_cast<double>(first) / seconds_since(start);
}

void time_split(const Stream& stream, const IqSamples& samples, bool with_crashes,
                const SplitOptions& options) {
  const StreamLayout layout = lay_out_one(stream);
  const int64_t unit_blocks = int64_t{layout.unit_samples} * layout.decimation / 65536;
  FreshNoiseReader reader(samples, stream.samples, with_crashes ? 1 + unit_blocks / 16 : 0);
  int64_t units = 0;
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  split_stream(reader, layout, options, [&](const SplitUnit&) { ++units; });
  const double millions = static_cast<double>(stream.samples) / 1e6;
  const double rate = millions / seconds_since(start);
  const double cpu_s = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:>12.0f} {:>8g} {:>8} {:>7} {:>10.1f} {:>14.1f} {:>10.1f} {:>16}\n",
             stream.sample_rate_hz, stream.duration_s(), with_crashes ? "yes" : "no", units, rate,
             millions / cpu_s, textbook_samples_per_s(layout, samples) / 1e6,
             usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) {
  using namespace chirpgrid;
  if (argc % 2 != 0) {
    fmt::print(stderr, "usage: split_speed_bench SCRATCH_FOLDER [RATE_HZ SECONDS]...\n");
    return 2;
  }
  std::vector<std::string> cases(argv + 2, argv + argc);
  if (cases.empty()) cases = {"48e3", "2000", "250e3", "600", "2.4e6", "210", "20e6", "15"};
  SplitOptions options;
  options.scratch_folder = argv[1];
  options.threads = 2;
  const IqSamples samples = white_noise(1 << 23, 1);
  fmt::print("{:>12} {:>8} {:>8} {:>7} {:>10} {:>14} {:>10} {:>16}\n", "rate, Hz", "seconds",
             "crashes", "units", "MS/s", "MS/CPU second", "baseline", "peak MiB so far");
  for (const bool with_crashes : {false, true}) {
    for (size_t i = 0; i < cases.size(); i += 2) {
      time_split(made_up_stream(std::stod(cases[i]), std::stod(cases[i + 1])), samples,
                 with_crashes, options);
      std::fflush(stdout);
    }
  }
}
