// Splits samples in memory, and measures the units as a search would see them.

#pragma once

#include <vector>

#include "tests/workunits/split/made_up_stream.h"
#include "workunits/seti/split/unit_search.h"
#include "workunits/split/split.h"

namespace chirpgrid {

struct PlacedUnit : SplitUnit {
  [[nodiscard]] bool covers(double frequency_hz) const {
    return frequency_hz >= place.usable.low_hz && frequency_hz <= place.usable.high_hz;
  }
};

StreamLayout lay_out_one(const Stream& stream, const SearchSettings& settings = {},
                         FrequencyRange range = {});

std::vector<PlacedUnit> split_samples(const IqSamples& samples, const StreamLayout& layout,
                                      unsigned threads = 1, int64_t block = 65536);

// Samples that are zero are read as masked.
std::vector<PlacedUnit> split_masked_samples(const IqSamples& samples, const StreamLayout& layout,
                                             int64_t block = 65536);

// In one spectrum of the whole unit, tuned exactly to the tone, over the spectrum's mean. The
// stream's centre must be 0.
double tone_power(const PlacedUnit& placed, const MadeUpTone& tone);

// Strong enough to measure, and too weak for cleaning to take out.
double weak_power(const StreamLayout& layout);

// That power's loss in decibels, against the same spectrum of the stream's `samples`, whose noise
// has power 1. The noise in the tone's bin is in both, so it does not blur the comparison.
double loss_db(const PlacedUnit& placed, const StreamLayout& layout, const MadeUpTone& tone,
               const IqSamples& samples);

// One spectrum of the whole unit, from its base frequency up, over its mean. A steep window keeps a
// strong tone to the 4 bins on either side of it.
std::vector<double> windowed_spectrum(const v1::Unit& unit);

// The mean powers of equal parts of the band, or of the time, over the mean of all.
std::vector<double> power_by_frequency(const v1::Unit& unit, size_t parts);
std::vector<double> power_by_time(const v1::Unit& unit, size_t parts);

}  // namespace chirpgrid
