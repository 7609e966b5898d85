// Undoes changes of the level of the whole band: a pumping gain, a crash of static, a slow drift.

#pragma once

#include <vector>

#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

struct LevelStretch {
  SampleRange range;
  double level = 1;  // Of the noise's power, over the usual.
  double slope = 0;  // Of the level's logarithm, for each sample.
};

// Gives the stretches, which cover the band, or none if its level is steady.
std::vector<LevelStretch> level_gain(Band& band);

void undo_levels(std::span<const LevelStretch> stretches, std::span<Sample> samples);

}  // namespace chirpgrid::clean
