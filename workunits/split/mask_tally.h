#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "workunits/recordings/stream.h"
#include "workunits/split/layout.h"

namespace chirpgrid {

// For each of a unit's frames, the share of the stream's samples about it that were masked. Null if
// none was. All bands have the same.
using MaskedShares = std::shared_ptr<const std::vector<float>>;

// Passes a stream on, and counts its masked samples by the filter bank's frames.
class MaskTally : public StreamReader {
 public:
  // The reader must outlive this.
  MaskTally(StreamReader& reader, const StreamLayout& layout);

  SampleBlock next() override;

  // The frames' samples must have been read. Earlier frames are forgotten.
  MaskedShares shares_of(SampleRange frames);

 private:
  void count(SampleRange masked);

  StreamReader& reader_;
  int64_t decimation_;
  int64_t place_;  // Of the next sample, from the first that counts for frame 0.
  int64_t first_frame_ = 0;
  std::deque<int32_t> counts_;  // From that frame to the last with a masked sample.
};

}  // namespace chirpgrid
