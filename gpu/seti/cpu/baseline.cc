#include "gpu/seti/cpu/baseline.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <random>
#include <vector>

#include "gpu/cpu/rows.h"
#include "workunits/dsp/fftw_plan.h"

namespace chirpgrid::cpu {
namespace {

// Unlike the wall clock, this does not flatter the search when the machine is busy.
double thread_cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

// The median time for all spectra of a pair, whose inputs lie `stride` floats apart.
double seconds_a_pair(FftwKind kind, const LengthPlan& length, float* in, size_t stride) {
  const FftwPlan<float> plan(kind, length.fft_length, 1, FftwEffort::kMeasure);
  std::vector<Row> out_rows;
  float* out = at_least_floats(out_rows, size_t{2} * length.fft_length);

  std::array<double, 15> times{};
  for (double& seconds : times) {
    const double start = thread_cpu_seconds();
    for (size_t spectrum = 0; spectrum < length.spectra; ++spectrum) {
      plan.run(in + spectrum * stride, out);
    }
    seconds = thread_cpu_seconds() - start;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

double fftw_alone_seconds(const Plan& plan) {
  const size_t float_count = size_t{2} * plan.sample_count;
  std::vector<Row> rows;
  float* noise = at_least_floats(rows, float_count);
  std::minstd_rand random(plan.sample_count);
  std::generate_n(noise, float_count, [&] { return std::generate_canonical<float, 24>(random); });

  std::vector<uint32_t> pair_counts(plan.lengths.size());
  for (const Pair& pair : plan.pairs) ++pair_counts[pair.length_index];

  double total = 0;
  for (size_t index = 0; index < plan.lengths.size(); ++index) {
    const LengthPlan& length = plan.lengths[index];
    if (pair_counts[index] == 0) continue;
    double seconds =
        seconds_a_pair(FftwKind::kPositive, length, noise, size_t{2} * length.fft_length);
    if (length.autocorrelations) {
      seconds += seconds_a_pair(FftwKind::kRealToComplex, length, noise, 0);
    }
    total += seconds * pair_counts[index];
  }
  return total;
}

}  // namespace chirpgrid::cpu
