#include "workunits/search/skirts.h"

#include <algorithm>
#include <cmath>

#include "workunits/search/limits.h"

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

}  // namespace

Skirts::Skirts(const Plan& plan, const v1::Result& result) : plan_(plan) {
  for (const v1::Detection& record : result.detections()) add(record);
}

void Skirts::add(const v1::Detection& record) {
  const uint32_t cell = cell_of(plan_, record);
  rows_[plan_.cells.row_of(cell)].push_back(
      {record.type(), cell, spot_of(plan_, record), 1.0 * plan_.length_of(record.pair()).fft_length,
       2 * plan_.chirp_turns_per_sample_squared(record.pair()), record.score()});
}

// Signed, and the short way round the band.
double Skirts::bands_to_centre(const Source& source, uint32_t cell) const {
  const uint64_t centre = (uint64_t{cell} * 2 + 1) << (63 - plan_.cells.frequency_bits);
  return static_cast<double>(static_cast<int64_t>(centre - source.spot.frequency)) * 0x1p-64;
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

bool Skirts::hide(uint32_t cell, double score, double slack) const {
  const auto row = rows_.find(plan_.cells.row_of(cell));
  if (row == rows_.end()) return false;
  const double leaning_score = score - slack * std::max(std::abs(score), 1.0);
  uint32_t stronger = 0;
  double skirts = 0;
  for (const Source& source : row->second) {
    if (source.score < leaning_score) continue;
    if (source.cell == cell || ++stronger == plan_.max_signals) return true;
    if (source.type == v1::Detection::SPIKE) {
      skirts += spike_skirt(source, cell);
    } else if (std::abs(bands_to_centre(source, cell)) <=
               kSeriesReachBins / source.fft_length + 1.0 / (1U << plan_.cells.frequency_bits)) {
      return true;
    }
  }
  const double amplitude =
      kSkirtAllowance * std::sqrt(skirts) + kNoiseAllowance * std::sqrt(plan_.spikes.threshold);
  return skirts > 0 && leaning_score <= amplitude * amplitude;
}

}  // namespace chirpgrid
