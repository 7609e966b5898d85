// The power spectra of a filterbank file, whatever its format.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "workunits/recordings/stream.h"

namespace chirpgrid {

// Channels count upwards in frequency, whichever way the file stores them.
struct SpectraShape {
  int64_t channels = 0;
  int64_t spectra = 0;
  double lowest_hz = 0;  // The centre of channel 0.
  double channel_hz = 0;
  double spectrum_s = 0;
  bool stored_falling = false;           // The file starts with the highest channel.
  std::optional<int64_t> fine_channels;  // In each coarse channel, if the file tells.
};

// Any number of threads may read at once.
class SpectraSource {
 public:
  virtual ~SpectraSource() = default;

  // Fills `powers` spectrum by spectrum, each with channels.count values. A value is the total
  // power of all polarisations, on the file's own scale, and may be any float, even a NaN. Throws
  // InputError if the file turns out to be cut or damaged.
  virtual void read(SampleRange spectra, SampleRange channels, std::span<float> powers) const = 0;
  // Reading is quickest in whole multiples of this many channels, counted from the file's first.
  [[nodiscard]] virtual int64_t channels_stored_together() const { return 1; }
};

}  // namespace chirpgrid
