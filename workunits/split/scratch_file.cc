#include "workunits/split/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

namespace chirpgrid {

Tiling::Tiling(const StreamLayout& layout) : bands(layout.bands) {
  // A tile's input should stay in the cache, and each band's part should be worth a read. Where
  // both cannot be had, the limit is memory.
  const int64_t quick = std::clamp((1 << 19) / layout.decimation, 1024, 16384);
  const int64_t frames_a_tile = std::min<int64_t>(quick, (1 << 22) / layout.decimation);
  packets_a_band = std::max<int64_t>(frames_a_tile / kPacketFrames, 1);
  tiles_kept = layout.unit_samples / frames() + 2;
}

ScratchFile::ScratchFile(const std::filesystem::path& folder, const Tiling& tiling)
    : folder_(folder), tiling_(tiling) {
  constexpr int64_t kMostStripes = 4;
  while (std::ssize(stripes_) < std::min(kMostStripes, tiling.tiles_kept)) {
    std::string path = folder / ".split-XXXXXX";
    if (stripes_.emplace_back(mkostemp(path.data(), O_CLOEXEC)).get() < 0) fail(errno);
    unlink(path.c_str());
  }
}

ScratchFile::Place ScratchFile::place_of(int64_t tile, int64_t packet) const {
  const int64_t kept = tile % tiling_.tiles_kept;
  const int64_t index = kept / std::ssize(stripes_) * tiling_.packets() + packet;
  return {stripes_[kept % stripes_.size()].get(), static_cast<off_t>(index * sizeof(Packet))};
}

void ScratchFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(),
                          "cannot use a scratch file in " + folder_.string());
}

void ScratchFile::write_tile(int64_t tile, std::span<const Packet> packets) const {
  auto bytes = std::as_bytes(packets);
  auto [descriptor, offset] = place_of(tile, 0);
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (written < 0) fail(errno);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void ScratchFile::read_band(int band, int64_t first_packet, std::span<Packet> packets) const {
  while (!packets.empty()) {
    const int64_t tile = first_packet / tiling_.packets_a_band;
    const int64_t within = first_packet % tiling_.packets_a_band;
    const auto part = packets.first(std::min(tiling_.packets_a_band - within, std::ssize(packets)));
    const auto [descriptor, offset] = place_of(tile, band * tiling_.packets_a_band + within);
    const ssize_t got = pread(descriptor, part.data(), part.size_bytes(), offset);
    if (got != static_cast<ssize_t>(part.size_bytes())) fail(got < 0 ? errno : EIO);
    packets = packets.subspan(part.size());
    first_packet += std::ssize(part);
  }
}

}  // namespace chirpgrid
