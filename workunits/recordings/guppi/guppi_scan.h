// The blocks of a GUPPI RAW scan, over all its files, and the header of cards before each.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workunits/recordings/bytes.h"
#include "workunits/recordings/layout.h"

namespace chirpgrid::recordings {

// A value that is not of the kind asked for, or a required one that is missing, gives InputError.
class GuppiHeader {
 public:
  GuppiHeader(Bytes& bytes, int64_t offset);

  // With its padding.
  [[nodiscard]] int64_t size_bytes() const { return size_bytes_; }

  // Without quotes and padding; empty if there is no such card.
  [[nodiscard]] std::string text(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<int64_t> integer(const std::string& key) const;
  // Required, unless it has a usual value.
  [[nodiscard]] int64_t count(const std::string& key, int64_t least, int64_t most,
                              std::optional<int64_t> usual = std::nullopt) const;

 private:
  std::map<std::string, std::string> cards_;
  int64_t size_bytes_ = 0;
};

// What all blocks of a scan have in common.
struct GuppiShape {
  int channels = 0;  // Of all antennas.
  int antennas = 1;
  int polarisations = 0;
  int bits = 0;
  bool is_float = false;
  int64_t overlap = 0;
  bool time_before_channel = false;
  double bandwidth_hz = 0;  // Of one antenna; negative if frequencies descend.

  GuppiShape(const GuppiHeader& header, const RecordingOptions& options);
  friend bool operator==(const GuppiShape&, const GuppiShape&) = default;

  // For one instant of one channel, and of all.
  [[nodiscard]] int64_t channel_bytes() const { return polarisations * bits / 4; }
  [[nodiscard]] int64_t frame_bytes() const { return channels * channel_bytes(); }
};

struct GuppiBlock {
  Extent extent;  // With its overlap. It has no source if the block is incomplete.
  std::optional<int64_t> packet_index;
  std::optional<double> center_frequency_hz;
  int64_t size_bytes = 0;        // With its header.
  int64_t unreadable_after = 0;  // The blocks that would fit in the damaged bytes that follow it.
};

// STEM.0000.raw, STEM.0001.raw and so on, whichever of them is given; or else just the file.
std::vector<std::filesystem::path> files_of_scan(const std::filesystem::path& path);

// Adds the description's files to the layout's sources. After damage, it finds the next block.
std::vector<GuppiBlock> read_guppi_blocks(const GuppiShape& shape, const RecordingOptions& options,
                                          Layout& layout);

std::optional<double> guppi_center_hz(const GuppiHeader& header);

}  // namespace chirpgrid::recordings
