#include "workunits/seti/exact/skirts.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

// A wrong rate spreads a tone over the bins within some distance on either side, and the ripple at
// the ends rises to 1.4 times the even share.
constexpr double kSpreadShare = 1.4 / 2;
// Real signals fade and bend, and noise lifts their skirts. Both add to the amplitude: the first as
// a factor, the second as a share of the threshold's.
constexpr double kSkirtAllowance = 1.2;
constexpr double kNoiseAllowance = 0.6;
// A burst in a series also shows in this many bins on either side.
constexpr double kSeriesReachBins = 2;
constexpr double kSameRateBins = 4;  // Two rates that part by less in one spectrum count as one.

double leaning(double score, double slack) {
  return score - slack * std::max(std::abs(score), 1.0);
}

// Signed, and the short way round the band.
double bands_between(uint64_t from, uint64_t to) {
  return static_cast<double>(static_cast<int64_t>(to - from)) * 0x1p-64;
}

}  // namespace

Skirts::Skirts(const Plan& plan, const v1::Result& result) : plan_(plan) {
  for (const v1::SetiRecord& record : result.detections()) add(record);
}

Skirts::Source Skirts::source_at(const Nomination& place, double score) const {
  return {place.type,
          plan_.cell_of(place),
          plan_.spot_of(place.type, place.pair, place.bin, place.position),
          1.0 * plan_.length_of(place.pair).fft_length,
          2 * plan_.chirp_turns_per_sample_squared(place.pair),
          score};
}

void Skirts::add(const v1::SetiRecord& record) {
  const Source source = source_at(nomination_at(record), record.score());
  rows_[plan_.cells.row_of(source.cell)].push_back(source);
}

double Skirts::bands_to_centre(const Source& source, uint32_t cell) const {
  return bands_between(source.spot.frequency, (uint64_t{cell} * 2 + 1)
                                                  << (63 - plan_.cells.frequency_bits));
}

// The power that a spike gives in a weaker one's very bin: its share of the smear, or a sidelobe
// beyond it.
double Skirts::skirt_at(const Source& spike, const Source& weaker) {
  const double samples_later = (1.0 * weaker.spot.half_samples - spike.spot.half_samples) / 2;
  const double bands_off = std::remainder(
      bands_between(spike.spot.frequency, weaker.spot.frequency) - spike.drift * samples_later, 1);
  const double longer = weaker.fft_length / spike.fft_length;
  const double smear_bins = std::abs(weaker.drift - spike.drift) * std::pow(weaker.fft_length, 2);
  // The spike's frequency and rate are known only to a bin of its own.
  const double doubt_bins = 1 + longer * (1 + longer + std::abs(samples_later) / spike.fft_length);
  const double miss_bins = std::abs(bands_off) * weaker.fft_length - smear_bins / 2 - doubt_bins;
  const double spread = std::max({smear_bins / (2 * kSpreadShare),
                                  std::pow(std::numbers::pi * std::max(miss_bins, 0.0), 2), 1.0});
  return spike.score * std::min(longer, 1.0) / spread;
}

// The most power that a spike gives in a cell. Each shorter spectrum within its own sees its share
// of the power, around the frequency that the spike has at that spectrum's middle.
double Skirts::spike_skirt(const Source& spike, uint32_t cell) const {
  const double offset = bands_to_centre(spike, cell);
  const double half_cell = 0.5 / (1U << plan_.cells.frequency_bits);
  const double sweep = spike.drift * spike.fft_length;
  double share = 0;
  for (uint32_t parts = 1; parts * share < 1 && parts * kMinFftLength <= spike.fft_length;
       parts *= 2) {
    const double nearest =
        sweep == 0 ? 0 : std::clamp(std::floor((offset / sweep + 0.5) * parts), 0.0, parts - 1.0);
    const double distance = std::abs(offset - sweep * ((nearest + 0.5) / parts - 0.5)) - half_cell;
    const double bins = std::max(distance * spike.fft_length, kSpreadShare * parts);
    share = std::max(share, kSpreadShare / bins);
  }
  return share * spike.score;
}

Skirts::Cover Skirts::cover(uint32_t cell, double score, const Source* spike) const {
  Cover cover;
  const auto row = rows_.find(plan_.cells.row_of(cell));
  if (row == rows_.end()) return cover;
  uint32_t stronger = 0;
  for (const Source& source : row->second) {
    if (source.score < score) continue;
    if (source.cell == cell || ++stronger == plan_.max_signals) return {.whole = true};
    if (source.type == Nomination::kSpike) {
      const double most = spike_skirt(source, cell);
      cover.most_skirts += most;
      if (spike == nullptr) continue;
      // A real carrier has sidebands, which keep its rate.
      const double bins_apart = std::abs(spike->drift - source.drift) *
                                std::pow(std::min(spike->fft_length, source.fft_length), 2);
      cover.own_skirts += bins_apart < kSameRateBins ? most : skirt_at(source, *spike);
    } else if (std::abs(bands_to_centre(source, cell)) <=
               kSeriesReachBins / source.fft_length + 1.0 / (1U << plan_.cells.frequency_bits)) {
      return {.whole = true};
    }
  }
  return cover;
}

bool Skirts::is_under(const Cover& cover, double score) const {
  const double amplitude = kSkirtAllowance * std::sqrt(cover.most_skirts) +
                           kNoiseAllowance * std::sqrt(plan_.spikes.threshold);
  return cover.whole || (cover.most_skirts > 0 && score <= amplitude * amplitude);
}

bool Skirts::may_hide(uint32_t cell, double score, double slack) const {
  score = leaning(score, slack);
  return is_under(cover(cell, score, nullptr), score);
}

bool Skirts::hide(const Nomination& place, double score, double slack) const {
  const Source weaker = source_at(place, leaning(score, slack));
  const Cover over = cover(weaker.cell, weaker.score, &weaker);
  if (!is_under(over, weaker.score)) return false;
  // Far under the skirts, it is more likely a flaw of a real carrier than a signal of its own.
  const bool stands_apart =
      !over.whole && weaker.score > over.most_skirts / 2 &&
      std::sqrt(weaker.score) > 2 * std::sqrt(over.own_skirts) + std::sqrt(plan_.spikes.threshold);
  return !stands_apart;
}

}  // namespace chirpgrid
