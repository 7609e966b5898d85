// The filter bank makes all bands of a moment at once, and a unit needs one band of many moments.
// The disk holds the samples in between, since at high rates they do not fit in memory.

#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "common/open_file.h"
#include "workunits/dsp/filters/packet.h"
#include "workunits/split/layout.h"

namespace chirpgrid {

// A tile is the packets of some frames: all those of band 0, then those of band 1, and so on.
struct Tiling {
  explicit Tiling(const StreamLayout& layout);

  int64_t packets_a_band = 0;
  int64_t bands = 0;
  int64_t tiles_kept = 0;  // Enough for any one unit.

  [[nodiscard]] int64_t frames() const { return packets_a_band * kPacketFrames; }
  [[nodiscard]] int64_t packets() const { return packets_a_band * bands; }
  [[nodiscard]] int64_t scratch_bytes() const {
    return tiles_kept * packets() * static_cast<int64_t>(sizeof(Packet));
  }
};

// Keeps the latest tiles. Any thread may use it, and its failures are std::system_error.
class ScratchFile {
 public:
  ScratchFile(const std::filesystem::path& folder, const Tiling& tiling);

  void write_tile(int64_t tile, std::span<const Packet> packets) const;
  // `first_packet` counts from the start of the stream.
  void read_band(int band, int64_t first_packet, std::span<Packet> packets) const;

 private:
  struct Place {
    int descriptor;
    off_t offset;
  };
  [[nodiscard]] Place place_of(int64_t tile, int64_t packet) const;
  [[noreturn]] void fail(int error) const;

  std::filesystem::path folder_;
  Tiling tiling_;
  // Tiles take turns among them, since a file takes only one writer at a time.
  std::vector<OwnedDescriptor> stripes_;
};

}  // namespace chirpgrid
