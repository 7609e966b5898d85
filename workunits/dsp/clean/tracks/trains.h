// Short bursts that keep a period. Each is too brief to follow, and together they make a comb of
// lines that would pass for as many carriers. So they are found by their beat, which then gives the
// edges of all of them.

#pragma once

#include <optional>
#include <vector>

#include "workunits/dsp/clean/tracks/blips.h"
#include "workunits/dsp/clean/tracks/track.h"

namespace chirpgrid::clean {

struct TrainGuess {
  std::vector<Blip> blips;
  int64_t length = 0;  // Of the spectra that showed them.
  double period = 0;
  double ratio = 0;   // Their usual one.
  double energy = 0;  // The same, times the noise's density in those spectra.
};

// The clearest come first. Several may be of one train. `work` is overwritten.
std::vector<TrainGuess> guess_trains(const Band& band, Spectrogram& work);

// A track with a beat, if the band still holds the train and its bursts are short.
std::optional<Track> measure_train(const Band& band, const TrainGuess& guess,
                                   const NoiseMap& noise);

}  // namespace chirpgrid::clean
