// The means and peaks of chunks, and their triplets. Few chunks have three high samples, so vector
// code lists the samples that may be high, and scalar code looks at their spacing.

#include <algorithm>
#include <bit>

#include "gpu/seti/cpu/kernels.h"
#include "gpu/seti/margins.h"
#include "workunits/dsp/lanes/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

// Trying every two highs costs more, from here on, than confirming the chunk does.
constexpr uint32_t kMaxHighs = 512;

void measure_kernel(PairContext& pair, SeriesGroup group, std::vector<Chunk>& chunks) {
  const Chunks& layout = pair.length().chunks;
  const uint32_t fft_length = pair.length().fft_length;
  const double silent_power = pair.plan().silent_power(pair.pair());
  for (uint32_t index = 0; index < layout.count; ++index) {
    const float spectrum_mean = pair.tables().means.largest_by_chunk[index];
    // No bin holds more than the whole spectrum.
    if (spectrum_mean * static_cast<float>(fft_length) < silent_power / 2) continue;

    Chunk& chunk = chunks.emplace_back();
    chunk.rows = {group.rows + layout.start(index), layout.length};
    chunk.bins = group.bins;
    chunk.index = index;
    const RowTotals totals = row_totals(chunk.rows.data(), layout.length);
    chunk.peaks = totals.peaks;
    for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
      store(load(totals.sums, lane) / all(static_cast<float>(layout.length)), chunk.means, lane);
    }
    const float least_mean = least_lane(chunk.means);
    chunk.error = series_error(least_mean, spectrum_mean, fft_length);
    if (chunk.error > kMaxSeriesError || least_mean < 2 * silent_power) {
      chunks.pop_back();
      pair.nominate_whole_pair();
      return;
    }
  }
}

// One bin's chunk.
struct LaneSeries {
  const Chunk* chunk;
  uint32_t lane;

  float operator[](uint32_t i) const { return chunk->rows[i][lane]; }

  [[nodiscard]] bool has_triplet(TripletGates gates, std::span<const uint32_t> highs) const {
    for (size_t first = 0; first < highs.size(); ++first) {
      for (size_t last = first + 2; last < highs.size(); ++last) {
        if (gates.span_triplet(*this, highs[first], highs[last])) return true;
      }
    }
    return false;
  }
};

// `highs` are all that may be high, or the first kMaxHighs of them.
void screen_lane(PairContext& pair, const Chunk& chunk, uint32_t lane,
                 std::span<const uint32_t> highs) {
  const TripletScreen screen(pair.plan());
  const float mean = chunk.means[lane];
  Interval largest = series_sum_interval(chunk.peaks[lane] / mean, 1, chunk.error);
  const TripletTests tests = triplet_tests(screen, largest, mean, chunk.error);
  const LaneSeries series{&chunk, lane};
  if (highs.size() < kMaxHighs && !series.has_triplet(tests.loose, highs)) return;
  if (screen.scores_by_chunk && !series.has_triplet(tests.strict, highs)) largest.low = 0;
  pair.nominate(Nomination::kTriplet, chunk.bins[lane], chunk.index, largest, true);
}

// The kLanes bins from first_lane on, given the powers from which their samples may be high.
void screen_lanes(PairContext& pair, const Chunk& chunk, uint32_t first_lane, const Row& gates) {
  std::array<std::array<uint32_t, kMaxHighs>, kLanes> highs;  // Not cleared: 32 KiB.
  std::array<uint32_t, kLanes> counts{};
  const Floats gate = load(gates, first_lane);
  for (uint32_t i = 0; i < chunk.rows.size(); ++i) {
    uint32_t bits = lane_bits(load(chunk.rows[i], first_lane) >= gate);
    for (; bits != 0; bits &= bits - 1) {
      const int lane = std::countr_zero(bits);
      if (counts[lane] < kMaxHighs) highs[lane][counts[lane]++] = i;
    }
  }

  for (uint32_t lane = first_lane; lane < first_lane + kLanes; ++lane) {
    const std::span own(highs[lane - first_lane].data(), counts[lane - first_lane]);
    if (own.size() >= 3 && pair.searches_bin(chunk.bins[lane])) {
      screen_lane(pair, chunk, lane, own);
    }
  }
}

void triplet_kernel(PairContext& pair, const Chunk& chunk) {
  const auto threshold = static_cast<float>(pair.plan().triplet_threshold);
  const Floats relative_gate = all(series_sum_gate(threshold, 1, chunk.error));
  Row gates{};
  for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
    const Floats gate = relative_gate * load(chunk.means, lane);
    store(gate, gates, lane);
    if (!hn::AllFalse(kFloats, load(chunk.peaks, lane) >= gate)) {
      screen_lanes(pair, chunk, lane, gates);
    }
  }
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
