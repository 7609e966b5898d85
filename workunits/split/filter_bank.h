// An oversampled polyphase filter bank. With K channels, a decimation of D and the taps h, frame n
// of channel k is
//   sum over m of h[m] * x[n D + m] * exp(-2 pi i k (n D + m) / K).
// The products are folded by their index modulo K, and one FFT gives all channels.

#pragma once

#include <cstdint>
#include <vector>

#include "workunits/dsp/filters/lane_group.h"
#include "workunits/dsp/filters/part_rows.h"
#include "workunits/dsp/lane_fft.h"
#include "workunits/recordings/stream.h"
#include "workunits/split/layout.h"
#include "workunits/split/scratch_file.h"

namespace chirpgrid {

// What one thread needs for a tile.
struct TileWork {
  int64_t tile = 0;
  PartRows input;  // The samples of FilterBank::input_of(tile).
  PartRows folded;
  std::vector<split::ComplexX8> channels;
  std::vector<Packet> packets;
};

// It does not change, so threads may share it.
class FilterBank {
 public:
  // The layout must outlive this.
  explicit FilterBank(const StreamLayout& layout);

  // Of the input's rows.
  [[nodiscard]] int64_t columns() const { return columns_; }
  // The ranges of successive tiles overlap, and the last ones reach past the end of the stream.
  [[nodiscard]] SampleRange input_of(int64_t tile) const;
  [[nodiscard]] int64_t work_bytes() const;

  // Fills work.packets, and returns the mean power of the input.
  double run(TileWork& work) const;

 private:
  void fold_for_one_transform(int64_t first_frame, TileWork& work) const;
  static void copy_for_one_transform(int64_t packet, int64_t first_frame, TileWork& work);

  const StreamLayout& layout_;
  Tiling tiling_;
  int64_t columns_;  // One for each channel, or for each frame of a packet if there is no filter.
  int64_t filter_length_;
  int64_t padding_;  // Zeros on either side of the taps.
  std::vector<float> taps_;
  ptrdiff_t stride_;  // Of the folded rows.
  LaneFft fft_;
  std::vector<int> band_places_;  // In what the FFT gives.
};

}  // namespace chirpgrid
