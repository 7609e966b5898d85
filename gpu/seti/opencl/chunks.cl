// Each series' mean, and the triplet search. Margin: series_sum_interval.

#include "gpu/seti/opencl/series.cl"

typedef struct {
  float sum;
  float first;  // The three largest.
  float second;
  float third;
} Summary;

INLINE void rank(Summary* summary, float power) {
  summary->third = fmax(summary->third, fmin(summary->second, power));
  summary->second = fmax(summary->second, fmin(summary->first, power));
  summary->first = fmax(summary->first, power);
}

INLINE Summary summarise_share(const Series* y, uint share, uint shares) {
  enum { kLoads = 16 };  // In flight together.
  Summary summary = {0, 0, 0, 0};
  LongSum sum = {0, 0};
  for (uint first = share; first < y->length; first += kLoads * shares) {
    float powers[kLoads];
#pragma unroll
    for (uint e = 0; e < kLoads; ++e) {
      const uint i = first + e * shares;
      powers[e] = i < y->length ? power_at(y, i) : 0;
    }
    float part = 0;
#pragma unroll
    for (uint e = 0; e < kLoads; ++e) {
      part += powers[e];
      rank(&summary, powers[e]);
    }
    add_term(&sum, part);
  }
  summary.sum = sum.total;
  return summary;
}

// Finds each series' mean, and lists those with three highs. The threshold of `triplets` is
// infinite if there is no triplet search. It also clears `best_excesses` for the pulse search.
// Traffic: 4 B read for each sample of each chunk.
// Launch:  a group for 2^width_bits series, each of which its other work-items share.
KERNEL summarise_chunks(CHUNK_PARAMETERS, TripletScreen triplets,
                        __global uint* restrict triplet_series,
                        __global float* restrict best_excesses, uint width_bits) {
  __local Summary shares[GROUP_ITEMS];
  const Screen screen = SCREEN;
  const uint series = (group_index() << width_bits) + low_bits(item_index(), width_bits);
  const Series y = SERIES(series);
  Summary all = summarise_share(&y, item_index() >> width_bits, GROUP_ITEMS >> width_bits);
  shares[item_index()] = all;
  local_barrier();
  if (item_index() >> width_bits != 0) return;

  for (uint item = item_index() + (1U << width_bits); item < GROUP_ITEMS;
       item += 1U << width_bits) {
    all.sum += shares[item].sum;
    rank(&all, shares[item].first);
    rank(&all, shares[item].second);
    rank(&all, shares[item].third);
  }
  const float mean = all.sum / chunks.length;
  const float error = error_of(&y, mean);
  const bool holds_power = y.bin != 0 && y.spectrum_mean != 0;
  const bool bounded = error < kMaxSeriesError;
  inverse_means[series] = holds_power && bounded ? 1 / mean : 0;
  best_excesses[series] = 0;
  if (!holds_power) return;
  if (!bounded) {
    nominate(&screen, found_in(&y, kWholePair, interval(0, 0)));
    return;
  }
  if (all.third < series_sum_gate(triplets.threshold, 1, error) * mean) return;
  const Interval largest = series_sum_interval(all.first / mean, 1, error);
  if (all.third >= triplet_tests(triplets, largest, mean, error).loose.high_from &&
      contends_for_cell(&screen, kTriplet, spot_of(&y), largest, INFINITY)) {
    triplet_series[atomic_inc(&counters[chunks.counter])] = series;
  }
}

INLINE bool has_low_between(const Series* y, TripletGates gates, uint before, uint after) {
  for (uint i = before + 1; i < after; ++i) {
    if (power_at(y, i) < gates.low_under) return true;
  }
  return false;
}

// The twin of TripletGates::span_triplet.
INLINE bool span_triplet(const Series* y, TripletGates gates, uint first, uint last) {
  const uint centre = (first + last) / 2;
  return first < last &&
         fmax(power_at(y, centre), power_at(y, (first + last + 1) / 2)) >= gates.high_from &&
         fmin(power_at(y, first), power_at(y, last)) >= gates.high_from &&
         has_low_between(y, gates, first, centre) && has_low_between(y, gates, centre, last);
}

enum { kMostHighs = 512 };  // With more, the series is always nominated.
enum { kMayHoldTriplet = 1, kHoldsTriplet = 2 };

typedef struct {
  uint count;
  int largest;  // A float's bits.
  uint verdict;
  uint places[kMostHighs];
} Highs;

INLINE void list_highs(const Series* y, float gate, __local Highs* highs) {
  enum { kLoads = 8 };
  for (uint first = item_index(); first < y->length; first += kLoads * GROUP_ITEMS) {
    float largest = 0;
#pragma unroll
    for (uint e = 0; e < kLoads; ++e) {
      largest = fmax(largest, power_at(y, min(first + e * GROUP_ITEMS, y->length - 1)));
    }
    if (largest < gate) continue;
    atomic_max(&highs->largest, as_int(largest));
    for (uint i = first; i < min(first + kLoads * GROUP_ITEMS, y->length); i += GROUP_ITEMS) {
      if (power_at(y, i) < gate) continue;
      const uint slot = atomic_inc(&highs->count);
      if (slot < kMostHighs) highs->places[slot] = i;
    }
  }
}

INLINE void try_highs(const Series* y, TripletTests tests, bool needs_certainty,
                      __local Highs* highs) {
  const uint count = min(highs->count, (uint)kMostHighs);
  const uint enough = needs_certainty ? kMayHoldTriplet | kHoldsTriplet : kMayHoldTriplet;
  uint verdict = highs->count > kMostHighs ? kMayHoldTriplet : 0;
  for (uint two = item_index(); verdict != enough && two < count * count; two += GROUP_ITEMS) {
    const uint first = highs->places[two / count];
    const uint last = highs->places[two % count];
    if (!span_triplet(y, tests.loose, first, last)) continue;
    verdict =
        needs_certainty && !span_triplet(y, tests.strict, first, last) ? kMayHoldTriplet : enough;
  }
  if (verdict != 0) atomic_or(&highs->verdict, verdict);
}

// Tries every two highs of the listed series.
// Launch: any number of groups, each of which takes one series at a time.
KERNEL screen_triplets(CHUNK_PARAMETERS, TripletScreen triplets,
                       __global const uint* restrict triplet_series) {
  __local Highs highs;
  const Screen screen = SCREEN;
  const uint listed = counters[chunks.counter];
  for (uint item = get_group_id(0); item < listed; item += get_num_groups(0)) {
    const Series y = SERIES(triplet_series[item]);
    const float mean = 1 / inverse_means[triplet_series[item]];
    const float error = error_of(&y, mean);
    if (item_index() == 0) highs.count = highs.largest = highs.verdict = 0;
    local_barrier();
    list_highs(&y, series_sum_gate(triplets.threshold, 1, error) * mean, &highs);
    local_barrier();
    Interval value = series_sum_interval(as_float(highs.largest) / mean, 1, error);
    try_highs(&y, triplet_tests(triplets, value, mean, error), triplets.scores_by_chunk, &highs);
    local_barrier();
    if (item_index() == 0 && highs.verdict != 0) {
      if (triplets.scores_by_chunk && (highs.verdict & kHoldsTriplet) == 0) value.low = 0;
      if (contends_for_cell(&screen, kTriplet, spot_of(&y), value, 0)) {
        nominate(&screen, found_in(&y, kTriplet, value));
      }
    }
    local_barrier();
  }
}
