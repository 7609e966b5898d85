// Finds a band's strong carriers and takes them out, the strongest first.
//
// Each round looks for peaks in spectra of every length. A carrier stands highest in the longest
// spectrum that it keeps its phase through, and is followed there. Taking it out uncovers what lay
// under its skirts, for the next round.

#pragma once

#include <random>
#include <vector>

#include "workunits/dsp/clean/settings.h"
#include "workunits/dsp/clean/tracks/track.h"

namespace chirpgrid::clean {

struct MeasuredTrack {
  Track track;
  PowerHistory history;
  double noise = 0;  // Its density, beside the track.

  // Its usual power in its spectra, over that.
  [[nodiscard]] double line_ratio() const;
};

enum class Bursts : uint8_t { kTake, kLeave };

// `screen` is the band's spectrogram at screening_length, without its impulses, before and after.
std::vector<MeasuredTrack> remove_tracks(Band& band, const CleaningSettings& settings,
                                         Bursts bursts, Spectrogram& screen,
                                         std::mt19937_64& random);

}  // namespace chirpgrid::clean
