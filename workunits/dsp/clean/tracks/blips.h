// Brief, narrow peaks of a spectrogram, and the chains that those of one source make.

#pragma once

#include <vector>

#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

struct Blip {
  double time = 0;
  double frequency = 0;
  double ratio = 0;  // Its power over the noise.
};

// Each has three or more of like frequency and strength, in order of time.
std::vector<std::vector<Blip>> find_blip_chains(const Spectrogram& spectrogram);

}  // namespace chirpgrid::clean
