// A chunk as HDF5's bitshuffle filter stores it. With LZ4, and big-endian numbers, that is
//
//   plain size (8 bytes) | block size (4) | length (4), LZ4 block | length, block | ... | leftovers
//
// Each block holds bit planes. The last is cut to a multiple of 8 elements, and the rest follow as
// they are. Without LZ4 there are only the planes and the leftovers.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "workunits/recordings/bytes.h"

namespace chirpgrid::recordings {

inline constexpr int kBitshuffleFilter = 32008;

struct BitshuffleSettings {
  // From the filter's parameters. Throws InputError if they are not ones that can be read.
  explicit BitshuffleSettings(std::span<const unsigned> parameters);

  int64_t element_bytes = 0;
  int64_t block_elements = 0;  // With LZ4, each chunk has its own.
  bool has_lz4 = false;
};

// The chunk's plain bytes. A read decodes only the blocks that it needs, and any number of threads
// may read at once.
class BitshuffledChunk : public Bytes {
 public:
  BitshuffledChunk(Bytes& file, int64_t offset, int64_t stored_bytes,
                   const BitshuffleSettings& settings);

  [[nodiscard]] int64_t size() const override { return plain_bytes_; }
  void read(int64_t offset, std::span<char> into) override;

 private:
  [[nodiscard]] int64_t blocks() const;
  // From the start of the chunk. That of the block after the last is where the leftovers are.
  int64_t block_start(int64_t block);
  void find_more_blocks(int64_t block);
  // Takes the block from the front of `stored`.
  void decode_block(std::span<const char>& stored, std::span<char> plain) const;
  [[noreturn]] void fail(std::string_view cause) const;

  Bytes& file_;
  int64_t offset_;
  int64_t stored_bytes_;
  BitshuffleSettings settings_;
  int64_t plain_bytes_;
  int64_t block_bytes_;
  int64_t shuffled_bytes_ = 0;  // All but the leftovers.

  std::mutex mutex_;
  std::vector<uint32_t> block_starts_;  // As far as they are known. No chunk has 4 GiB.
};

}  // namespace chirpgrid::recordings
