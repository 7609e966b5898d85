#include "gpu/seti/cpu/pair_screen.h"

#include <algorithm>
#include <cmath>

#include "workunits/seti/plan/trace.h"

namespace chirpgrid::cpu {
namespace {

// A number of turns in fixed point, where whole turns drop out of a product by overflow.
class Turns {
 public:
  explicit Turns(double turns) : negative_(turns < 0) {
    const double scaled = std::fmod(std::fabs(turns), 1.0) * 0x1p64;
    units_ = static_cast<uint64_t>(scaled);
    remainder_ = scaled - std::floor(scaled);
  }

  // Rounded to 2^-32 turns.
  [[nodiscard]] uint32_t times(int64_t factor) const {
    const auto carry = static_cast<int64_t>(remainder_ * static_cast<double>(factor));
    const auto phase = static_cast<uint32_t>((units_ * factor + carry + (1U << 31)) >> 32);
    return negative_ ? -phase : phase;
  }

 private:
  bool negative_;
  uint64_t units_ = 0;  // Of 2^-64 turns.
  double remainder_ = 0;
};

// The series searches take turns on this many rows, which stay in the second-level cache.
constexpr uint32_t kRowsInCache = 2048;
// Some milliseconds of folding. Pairs with more are shared between threads.
constexpr double kPulseOperationsPerPart = 6e8;

class Stopwatch {
 public:
  explicit Stopwatch(Workspace& workspace) : workspace_(&workspace) {}

  void charge(Stage stage) {
    const auto now = std::chrono::steady_clock::now();
    workspace_->stage_times[static_cast<size_t>(stage)] += now - last_;
    last_ = now;
  }

 private:
  Workspace* workspace_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// All powers of a pair, group after group.
class SeriesStore {
 public:
  SeriesStore(const LengthPlan& length, LargeVector<Row>& buffer)
      : fft_length_(length.fft_length),
        stride_(length.spectra + 1),  // Odd, to spread a spectrum's rows over cache sets.
        rows_(length.searches_series() ? at_least(buffer, group_count() * stride_) : nullptr) {}

  [[nodiscard]] uint32_t group_count() const { return std::max(fft_length_ / kRowLanes, 1U); }
  [[nodiscard]] SeriesGroup group(uint32_t index) const {
    return {rows_ + index * stride_, index * kRowLanes};
  }

  void put(uint32_t spectrum, float* powers) {
    powers[0] = powers[1];
    if (fft_length_ < kRowLanes) {
      for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
        rows_[spectrum][lane] = powers[lane % fft_length_];
      }
      return;
    }
    const Row* from = reinterpret_cast<const Row*>(powers);
    for (uint32_t index = 0; index < group_count(); ++index) {
      rows_[index * stride_ + spectrum] = from[index];
    }
  }

 private:
  uint32_t fft_length_;
  size_t stride_;
  Row* rows_;
};

// Returns the pair's byte of the trace.
uint8_t screen_spectra(PairContext& pair, SeriesStore& store, Workspace& workspace) {
  Stopwatch stopwatch(workspace);
  const LengthPlan& length = pair.length();
  const uint32_t sample_count = pair.plan().sample_count;
  const uint32_t spectra_a_block = pair.tables().block_length / length.fft_length;
  SpectrumBuffers& buffers = workspace.spectra;
  set_phases(buffers.phases, pair.plan().chirp_turns_per_sample_squared(pair.pair()), sample_count);

  double trace_sum = 0;
  for (uint32_t first = 0; first < length.spectra; first += spectra_a_block) {
    float* powers = power_spectra(pair, first / spectra_a_block, buffers);
    stopwatch.charge(Stage::kSpectra);
    for (uint32_t spectrum = first; spectrum < first + spectra_a_block; ++spectrum) {
      if (length.autocorrelations && !pair.settled()) {
        screen_autocorrelation(pair, spectrum, autocorrelation(pair, powers, buffers));
        stopwatch.charge(Stage::kAutocorrelations);
      }
      trace_sum += screen_spectrum(pair, spectrum, powers);
      if (length.searches_series()) store.put(spectrum, powers);
      powers += length.fft_length;
    }
    stopwatch.charge(Stage::kSpikes);
  }
  return trace_byte(trace_sum, sample_count);
}

// Stripe 0 does all searches, the others only their pulses.
void screen_groups(PairContext& pair, const SeriesStore& store, uint32_t first, uint32_t end,
                   Stripe stripe, Workspace& workspace) {
  Stopwatch stopwatch(workspace);
  const bool gaussians = pair.length().gaussians && stripe.index == 0;
  const bool triplets = pair.length().triplets && stripe.index == 0;
  const bool pulses = pair.plan().pairs[pair.pair()].pulses;
  const uint32_t step = std::max(kRowsInCache / pair.length().spectra, 1U);

  std::vector<Chunk> chunks;
  for (; first < end && !pair.settled(); first += step) {
    const uint32_t stop = std::min(first + step, end);
    for (uint32_t index = first; gaussians && index < stop; ++index) {
      screen_gaussians(pair, store.group(index));
    }
    stopwatch.charge(Stage::kGaussians);

    chunks.clear();
    for (uint32_t index = first; (triplets || pulses) && index < stop; ++index) {
      measure_chunks(pair, store.group(index), chunks);
    }
    if (triplets) {
      for (const Chunk& chunk : chunks) screen_triplets(pair, chunk);
    }
    stopwatch.charge(Stage::kTriplets);

    if (pulses) {
      for (const Chunk& chunk : chunks) screen_pulses(pair, chunk, stripe, workspace.pulses);
    }
    stopwatch.charge(Stage::kPulses);
  }
}

}  // namespace

void set_phases(ChirpPhases& phases, double turns_per_sample_squared, uint32_t sample_count) {
  const Turns rate(turns_per_sample_squared);
  phases.lines.resize(sample_count / kLineLength);
  int64_t middle = kLineLength / 2;
  for (ChirpPhases::Line& line : phases.lines) {
    line = {rate.times(middle * middle), rate.times(2 * middle)};
    middle += kLineLength;
  }
  for (uint32_t column = 0; column < kLineLength; ++column) {
    const int64_t offset = int64_t{column} - kLineLength / 2;
    phases.bend[column / kRowLanes][column % kRowLanes] = rate.times(offset * offset);
  }
}

void screen_pair(const UnitTables& unit, uint32_t pair, Findings& findings, ThreadPool& pool,
                 std::span<Workspace> workspaces, unsigned thread) {
  PairContext context(unit, pair, findings);
  const LengthPlan& length = context.length();

  SeriesStore store(length, workspaces[thread].series);
  findings.set_trace(pair, screen_spectra(context, store, workspaces[thread]));
  if (!length.searches_series()) return;

  const double folding = unit.plan().pairs[pair].pulses ? length.pulse_operations : 0;
  const uint32_t parts = std::max(static_cast<uint32_t>(folding / kPulseOperationsPerPart), 1U);
  const uint32_t groups = store.group_count();
  const uint32_t runs = std::min(parts, groups);
  const uint32_t stripes = parts / runs;
  const auto screen_part = [&](uint32_t part, unsigned helper) {
    const uint64_t run = part / stripes;
    screen_groups(context, store, run * groups / runs, (run + 1) * groups / runs,
                  {part % stripes, stripes}, workspaces[helper]);
  };
  pool.share(runs * stripes, screen_part, thread);
}

}  // namespace chirpgrid::cpu
