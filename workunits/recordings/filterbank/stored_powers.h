// A filterbank's values as its file orders them: by spectrum, then IF, then channel.

#pragma once

#include <cstdint>

#include "workunits/recordings/bytes.h"
#include "workunits/recordings/sample_type.h"
#include "workunits/recordings/stream.h"

namespace chirpgrid::recordings {

struct PowerBox {
  SampleRange spectra;
  SampleRange ifs;
  SampleRange channels;
};

// Where the sum of a box's IFs goes.
struct PowerTarget {
  float* first = nullptr;  // For the box's first spectrum and channel.
  int64_t spectrum_stride = 0;
  bool backwards = false;  // Later channels go to lower addresses.
  bool adds = false;       // To what is there.

  [[nodiscard]] PowerTarget at(int64_t spectrum, int64_t if_index, int64_t channel) const {
    return {first + spectrum * spectrum_stride + (backwards ? -channel : channel), spectrum_stride,
            backwards, adds || if_index > 0};
  }
};

// Any number of threads may read at once.
class StoredPowers {
 public:
  virtual ~StoredPowers() = default;

  virtual void sum_ifs(const PowerBox& box, PowerTarget target) const = 0;
  [[nodiscard]] virtual int64_t channels_stored_together() const { return 1; }
};

// Values that follow each other without padding. Those of under 8 bits fill a byte from its lowest
// bit up.
struct PackedArray {
  int64_t offset = 0;
  SampleType type;
  int64_t ifs = 0;
  int64_t channels = 0;
};

// Little-endian integers of up to 32 bits, and floats of 32 and 64.
bool can_unpack(SampleType type);
void sum_packed_ifs(Bytes& bytes, const PackedArray& array, const PowerBox& box,
                    PowerTarget target);

std::unique_ptr<StoredPowers> packed_powers(std::shared_ptr<Bytes> bytes, const PackedArray& array);

}  // namespace chirpgrid::recordings
