// Sorts what cleaning took out by the transmitter that it came from.

#pragma once

#include <span>
#include <vector>

#include "workunits/dsp/clean/excision.h"
#include "workunits/dsp/clean/sources/pulse_pairs.h"
#include "workunits/dsp/clean/tracks/track_search.h"

namespace chirpgrid::clean {

// Keying, fading and hum put their strongest sidebands within this.
inline constexpr double kSidebandHz = 30;
// The unit's ends and a few impulses give a track so many.
inline constexpr size_t kMostChanceEdges = 6;

// A carrier, with the sidebands and the scraps that were followed as tracks of their own.
struct Carrier {
  const MeasuredTrack* main = nullptr;
  double half_width = 0;                     // Within which what moves along with it is its own.
  std::vector<const MeasuredTrack*> tracks;  // The main one too.
  std::optional<CentreLine> line{};          // If that says more than the main track.
};

// Patches and brief tracks that lie together, with no one carrier among them.
struct Crowd {
  Box box;
  std::vector<Patch> members;  // In order of time.
  std::optional<CentreLine> line{};
  std::optional<double> on_ratio{};  // As in its line, if it was parted from its neighbours.
};

struct Sources {
  std::vector<Carrier> carriers;
  std::vector<Crowd> crowds;
  std::vector<Patch> broadband;  // In order of time.
};

// The tracks must outlive the result.
Sources sort_by_source(const Band& band, std::span<const MeasuredTrack> tracks,
                       std::span<const Patch> patches);

// How much of the band the track's envelope took, to either side, on average while it was on.
double notch_half_width(const Track& track);

// Whether it is wider than the bins in which it was followed, though it is not keyed.
bool scintillates(const Track& track);

// As drift_error_of, but the few points of a track that scintillates may lie straight by chance.
double honest_drift_error(const Track& track, double time);

}  // namespace chirpgrid::clean
