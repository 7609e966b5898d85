#include <algorithm>
#include <array>
#include <deque>
#include <new>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "common/os.h"
#include "gpu/seti/cpu/pair_screen.h"
#include "gpu/seti/engine.h"
#include "workunits/dsp/fftw_plan.h"
#include "workunits/dsp/lanes/rows.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {
namespace cpu {
namespace {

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

// What one core needs for a plan's transforms and nothing else: FFTW in single precision with
// FFTW_MEASURE, a spectrum at a time into a reused buffer, and a real-to-complex transform for each
// autocorrelation. It times a few pairs of each length. Planning takes seconds, and is not counted.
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

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(unsigned threads) : workspaces_(threads), pool_(threads) {}
  CpuEngine(const CpuEngine&) = delete;
  CpuEngine& operator=(const CpuEngine&) = delete;
  ~CpuEngine() override { discard(); }

  void load(const PreparedUnit& unit) override {
    discard();
    unit_.emplace(unit.plan, unit.samples);
    cells_ = std::make_unique<CellFloors>(unit.plan);
    for (Workspace& workspace : workspaces_) {
      workspace.stage_times = {};
      workspace.pulses.gates_table = nullptr;
    }
  }

  void submit(PairRange range, const BestSoFar& best) override {
    const UnitTables& unit = loaded_unit();
    Submitted& submitted = submitted_.emplace_back();
    submitted.findings = std::make_unique<Findings>(unit.plan(), range, best, *cells_);
    submitted.job = pool_.enqueue(
        range.size(),
        [this, &unit, range, &findings = *submitted.findings](uint32_t item, unsigned thread) {
          screen_pair(unit, range.first + item, findings, pool_, workspaces_, thread);
        });
  }

  Screening collect() override {
    if (submitted_.empty()) throw std::logic_error("no range of pairs was submitted");
    const Submitted oldest = std::move(submitted_.front());
    submitted_.pop_front();
    try {
      pool_.wait(*oldest.job);
    } catch (const std::bad_alloc&) {
      throw DeviceError("the search ran out of memory; try fewer threads");
    }
    return oldest.findings->take();
  }

  void discard() noexcept override {
    for (const Submitted& submitted : submitted_) submitted.findings->close();
    // The newest first, or threads would move on to it.
    for (; !submitted_.empty(); submitted_.pop_back()) pool_.cancel(*submitted_.back().job);
  }

  [[nodiscard]] std::chrono::duration<double> preferred_range_time() const override {
    return std::chrono::milliseconds(250);
  }

  // A stage's time is the mean over the threads, so the stages add up to the time of the search.
  Measurements measure() override {
    Measurements measurements;
    measurements.baseline_name = "FFTW alone";
    measurements.baseline_seconds = fftw_alone_seconds(loaded_unit().plan());
    for (size_t stage = 0; stage < kStageNames.size(); ++stage) {
      double seconds = 0;
      for (const Workspace& workspace : workspaces_) {
        seconds += workspace.stage_times[stage].count();
      }
      measurements.stages.push_back(
          {kStageNames[stage], seconds / static_cast<double>(workspaces_.size())});
    }
    return measurements;
  }

 private:
  struct Submitted {
    std::unique_ptr<Findings> findings;
    std::shared_ptr<ThreadPool::Job> job;
  };

  [[nodiscard]] const UnitTables& loaded_unit() const {
    if (!unit_) throw std::logic_error("no unit was loaded");
    return *unit_;
  }

  std::optional<UnitTables> unit_;
  std::unique_ptr<CellFloors> cells_;
  std::vector<Workspace> workspaces_;
  std::deque<Submitted> submitted_;
  ThreadPool pool_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Engine> make_cpu_engine(unsigned threads) {
  return std::make_unique<cpu::CpuEngine>(std::max(threads, 1U));
}

}  // namespace chirpgrid
