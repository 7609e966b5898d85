#include "gpu/seti/cpu/pair_screen.h"

#include <algorithm>
#include <cmath>

#include "workunits/seti/plan/trace.h"

namespace chirpgrid::cpu {
namespace {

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
  SeriesStore(const PairContext& pair, LargeVector<Row>& buffer)
      : layout_(pair.tables().screen->layout),
        fft_length_(pair.length().fft_length),
        spectra_(pair.length().spectra),
        stride_(spectra_ + 1),  // Odd, to spread a spectrum's rows over cache sets.
        rows_(pair.length().searches_series() ? at_least(buffer, group_count() * stride_)
                                              : nullptr) {}

  [[nodiscard]] uint32_t group_count() const { return std::max(fft_length_ / kRowLanes, 1U); }
  [[nodiscard]] SeriesGroup group(uint32_t index) const {
    const Row* rows = rows_ + index * stride_;
    if (fft_length_ >= kPanelLength) {
      return {rows, {layout_->bin_at(index / kLineLength, index % kLineLength, 0).bin, 1}};
    }
    const uint32_t lines = layout_->twiddles.lines;
    return {rows, {index / kLineStrips + index % kLineStrips * kRowLanes * lines, lines}};
  }

  // A long spectrum is transformed straight into its place.
  [[nodiscard]] bool takes_blocks() const {
    return rows_ != nullptr && fft_length_ >= kPanelLength;
  }
  [[nodiscard]] PowerRows place_of(uint32_t block) const {
    return {rows_ + block, kLineLength * stride_, stride_};
  }

  void put_short_spectra(uint32_t block, const Row* panel) {
    if (rows_ == nullptr || takes_blocks()) return;
    store_short_spectra(layout_->twiddles, panel,
                        rows_ + size_t{block} * kPanelLength / fft_length_, stride_);
  }

  void replace_bin_0() {
    for (uint32_t spectrum = 0; spectrum < spectra_; ++spectrum) {
      Row& row = rows_[spectrum];
      for (uint32_t lane = 0; lane < kRowLanes; lane += fft_length_) row[lane] = row[1];
    }
  }

 private:
  const SpectrumLayout* layout_;
  uint32_t fft_length_;
  uint32_t spectra_;
  size_t stride_;
  Row* rows_;
};

// No weaker bin can be reported or become the best.
float least_spike_power(const PairContext& pair, float floor) {
  if (!pair.length().spikes || pair.settled()) return INFINITY;
  const auto threshold = static_cast<float>(pair.plan().spikes.threshold);
  const float best = std::max({pair.findings().floor(Nomination::kSpike), floor, 0.0F});
  return spike_gate(std::min(threshold, best), pair.length().fft_length);
}

void nominate_spikes(PairContext& pair, std::span<const ScreenedSpike> spikes) {
  if (spikes.empty()) return;
  const uint32_t fft_length = pair.length().fft_length;
  const auto threshold = static_cast<float>(pair.plan().spikes.threshold);
  const float strongest = std::ranges::max(spikes, {}, &ScreenedSpike::power).power;
  const float gate = least_spike_power(pair, spike_interval(strongest, fft_length).low);
  for (const ScreenedSpike& spike : spikes) {
    if (spike.power < gate) continue;
    const Interval value = spike_interval(spike.power, fft_length);
    pair.nominate(Nomination::kSpike, spike.bin, spike.spectrum, value, value.high >= threshold);
  }
}

// Returns the pair's byte of the trace.
uint8_t screen_spectra(PairContext& pair, SeriesStore& store, Workspace& workspace) {
  Stopwatch stopwatch(workspace);
  const LengthPlan& length = pair.length();
  const LengthScreen& screen = *pair.tables().screen;
  const uint32_t spectra_a_block = length.spectra / screen.blocks();
  workspace.spectra.start(screen, pair.plan().chirp_turns_per_sample_squared(pair.pair()));
  // Unless lags are wanted, each panel overwrites the last, which keeps them in the cache.
  const size_t panel_stride = length.autocorrelations ? kLineLength + 1 : 0;
  const PowerRows scratch{
      at_least(workspace.powers, screen.block_panels() * panel_stride + kLineLength), panel_stride,
      1};

  double trace_sum = 0;
  for (uint32_t block = 0; block < screen.blocks(); ++block) {
    const PowerRows powers = store.takes_blocks() ? store.place_of(block) : scratch;
    workspace.spikes.clear();
    trace_sum +=
        workspace.spectra.screen_block(block, powers, least_spike_power(pair, 0), workspace.spikes);
    nominate_spikes(pair, workspace.spikes);
    store.put_short_spectra(block, powers.rows);
    if (!length.autocorrelations || pair.settled()) continue;
    stopwatch.charge(Stage::kSpectra);
    for (uint32_t i = 0; i < spectra_a_block; ++i) {
      screen_autocorrelation(pair, block * spectra_a_block + i,
                             workspace.spectra.autocorrelation(powers, i));
    }
    stopwatch.charge(Stage::kAutocorrelations);
  }
  if (length.searches_series()) store.replace_bin_0();
  stopwatch.charge(Stage::kSpectra);
  return trace_byte(trace_sum, pair.plan().sample_count);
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

void screen_pair(const UnitTables& unit, uint32_t pair, Findings& findings, ThreadPool& pool,
                 std::span<Workspace> workspaces, unsigned thread) {
  PairContext context(unit, pair, findings);
  const LengthPlan& length = context.length();

  SeriesStore store(context, workspaces[thread].series);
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
