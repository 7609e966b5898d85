#include "workunits/split/unit_finisher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "workunits/split/band_filter.h"
#include "workunits/split/quantise.h"
#include "workunits/split/whitened_unit.h"
#include "workunits/split/whitening.h"

namespace chirpgrid {
namespace {

constexpr int kBlockLength = split::BlockFilter::kLength;
// Of the stream's power. An alias 130 dB down stays under such noise in the longest FFT.
constexpr double kAliasCover = 5e-8;

// Units get different noise, or a false alarm in it would turn up in them all.
uint64_t seed_of(const Stream& stream, const UnitPlace& place, const NoiseSurvey& survey) {
  std::seed_seq sequence{static_cast<uint32_t>(stream.channel),
                         static_cast<uint32_t>(stream.polarisation),
                         static_cast<uint32_t>(stream.segment),
                         static_cast<uint32_t>(place.band),
                         static_cast<uint32_t>(place.slot),
                         std::bit_cast<uint32_t>(static_cast<float>(survey.mean_power))};
  std::array<uint32_t, 2> halves{};
  sequence.generate(halves.begin(), halves.end());
  return std::bit_cast<uint64_t>(halves);
}

}  // namespace

UnitFinisher::UnitFinisher(const StreamLayout& layout)
    : layout_(layout),
      surveyor_(std::min<int64_t>(layout.frames, layout.unit_samples), !layout.passes_through()),
      filter_gains_(layout.passes_through() ? std::vector<float>(kBlockLength, 1)
                                            : band_filter_gains(kBlockLength)) {}

void UnitFinisher::finish(UnitWork& work, double stream_power) const {
  work.data.clear();
  if (work.band.silent()) return;
  const double center_hz = layout_.band_center_hz(work.place.band);
  const double rate_hz = layout_.band_rate_hz();
  const NoiseSurvey survey = surveyor_.survey(work.band);
  const Whitening whitening = plan_whitening(
      survey, filter_gains_,
      {.usable = {(work.place.usable.low_hz - center_hz) / rate_hz,
                  (work.place.usable.high_hz - center_hz) / rate_hz},
       .least_noise_power = kAliasCover * stream_power * work.band.gain() * work.band.gain()});
  const uint64_t seed = seed_of(layout_.stream, work.place, survey);
  const WhitenedUnit whitened(filter_, work.band, whitening, layout_.unit_samples, seed);
  work.data = quantise_unit(whitened, static_cast<uint32_t>(seed));
}

}  // namespace chirpgrid
