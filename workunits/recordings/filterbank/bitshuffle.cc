#include "workunits/recordings/filterbank/bitshuffle.h"

#include <fmt/core.h>
#include <lz4.h>

#include <algorithm>
#include <array>
#include <bit>

#include "workunits/input_error.h"
#include "workunits/recordings/filterbank/bit_planes.h"

namespace chirpgrid::recordings {
namespace {

constexpr int64_t kChunkHeaderBytes = 12;
constexpr int64_t kLengthBytes = 4;
constexpr int64_t kMaxShuffleBlockBytes = 1 << 28;
constexpr int64_t kBestLz4Ratio = 256;

template <class Stored>
int64_t from_big_endian(Stored stored) {
  uint64_t number = 0;
  for (const uint8_t byte : std::bit_cast<std::array<uint8_t, sizeof stored>>(stored))
    number = number << 8 | byte;
  return static_cast<int64_t>(number);
}

int64_t length_at(const char* bytes) { return from_big_endian(field_at<uint32_t>({bytes, 4}, 0)); }

// It only grows, so that it is not cleared again and again.
std::span<char> room_in(std::vector<char>& buffer, int64_t size_bytes) {
  buffer.resize(std::max(buffer.size(), static_cast<size_t>(size_bytes)));
  return {buffer.data(), static_cast<size_t>(size_bytes)};
}

}  // namespace

BitshuffleSettings::BitshuffleSettings(std::span<const unsigned> parameters) {
  constexpr unsigned kLz4 = 2;
  const auto parameter = [&](size_t i) { return i < parameters.size() ? parameters[i] : 0; };
  element_bytes = parameter(2);
  block_elements = parameter(3);
  has_lz4 = parameter(4) == kLz4;
  if (element_bytes < 1 || element_bytes > 16)
    throw InputError("its bitshuffle filter's settings are damaged");
  if (!has_lz4 && parameter(4) != 0) {
    throw InputError(
        "its bitshuffle filter compresses with Zstandard or another method than LZ4: copy it with "
        "h5repack -f NONE");
  }
  if (block_elements == 0) block_elements = 8192 / element_bytes / 8 * 8;
}

BitshuffledChunk::BitshuffledChunk(Bytes& file, int64_t offset, int64_t stored_bytes,
                                   const BitshuffleSettings& settings)
    : file_(file),
      offset_(offset),
      stored_bytes_(stored_bytes),
      settings_(settings),
      plain_bytes_(stored_bytes),
      block_bytes_(settings.block_elements * settings.element_bytes) {
  if (settings.has_lz4) {
    const std::string header = file.read_up_to(offset, std::min(kChunkHeaderBytes, stored_bytes));
    plain_bytes_ = from_big_endian(field_at<uint64_t>(header, 0));
    block_bytes_ = from_big_endian(field_at<uint32_t>(header, 8));
    block_starts_ = {kChunkHeaderBytes};
  }
  const int64_t column_bytes = 8 * settings.element_bytes;
  if (plain_bytes_ <= 0 || plain_bytes_ > kBestLz4Ratio * stored_bytes || block_bytes_ == 0 ||
      block_bytes_ > kMaxShuffleBlockBytes || block_bytes_ % column_bytes != 0) {
    fail("its bitshuffle header is wrong");
  }
  shuffled_bytes_ = plain_bytes_ / column_bytes * column_bytes;
}

void BitshuffledChunk::read(int64_t offset, std::span<char> into) {
  const int64_t end = offset + std::ssize(into);
  if (end > plain_bytes_) fail("it holds too few values");
  if (end > shuffled_bytes_) {
    const int64_t first = std::max(offset, shuffled_bytes_);
    const int64_t leftovers = block_start(blocks());
    if (leftovers + plain_bytes_ - shuffled_bytes_ != stored_bytes_) fail("its length is wrong");
    file_.read(offset_ + leftovers + first - shuffled_bytes_, into.subspan(first - offset));
    into = into.first(first - offset);
  }
  if (into.empty()) return;

  const int64_t first_block = offset / block_bytes_;
  const int64_t stored_end = block_start((offset + std::ssize(into) - 1) / block_bytes_ + 1);
  const int64_t stored_first = block_start(first_block);
  thread_local std::vector<char> stored_buffer;
  thread_local std::vector<char> block_buffer;
  const std::span<char> fetched = room_in(stored_buffer, stored_end - stored_first);
  file_.read(offset_ + stored_first, fetched);
  std::span<const char> stored = fetched;
  for (int64_t start = first_block * block_bytes_; !into.empty(); start += block_bytes_) {
    const int64_t size_bytes = std::min(block_bytes_, shuffled_bytes_ - start);
    const int64_t skipped = std::max<int64_t>(offset - start, 0);
    const int64_t wanted = std::min(size_bytes - skipped, std::ssize(into));
    if (wanted == size_bytes) {
      decode_block(stored, into.first(wanted));
    } else {
      decode_block(stored, room_in(block_buffer, size_bytes));
      std::copy_n(block_buffer.begin() + skipped, wanted, into.begin());
    }
    into = into.subspan(wanted);
  }
}

int64_t BitshuffledChunk::blocks() const {
  return (shuffled_bytes_ + block_bytes_ - 1) / block_bytes_;
}

int64_t BitshuffledChunk::block_start(int64_t block) {
  if (!settings_.has_lz4) return std::min(block * block_bytes_, shuffled_bytes_);
  const std::lock_guard lock(mutex_);
  while (std::ssize(block_starts_) <= block) find_more_blocks(block);
  return block_starts_[block];
}

// Only a block's length tells where the next one is. One large read costs less than a small one for
// each length.
void BitshuffledChunk::find_more_blocks(int64_t block) {
  constexpr int64_t kWalkBytes = 1 << 18;
  const int64_t first = block_starts_.back();
  const int64_t size_bytes =
      std::min({kWalkBytes, stored_bytes_ - first,
                (block - std::ssize(block_starts_)) * block_bytes_ + kLengthBytes});
  if (size_bytes < kLengthBytes) fail("it has too few blocks");
  thread_local std::vector<char> walked;
  file_.read(offset_ + first, room_in(walked, size_bytes));
  const int64_t longest = LZ4_compressBound(static_cast<int>(block_bytes_));
  for (int64_t at = 0; at + kLengthBytes <= size_bytes && std::ssize(block_starts_) <= blocks();) {
    const int64_t length = length_at(walked.data() + at);
    at += kLengthBytes + length;
    if (length == 0 || length > longest || first + at > stored_bytes_)
      fail("a block's length is wrong");
    block_starts_.push_back(static_cast<uint32_t>(first + at));
  }
}

void BitshuffledChunk::decode_block(std::span<const char>& stored, std::span<char> plain) const {
  const char* planes = stored.data();
  int64_t stored_bytes = std::ssize(plain);
  if (settings_.has_lz4) {
    thread_local std::vector<char> expanded;
    const auto size_bytes = static_cast<int>(plain.size());
    const int64_t length = std::ssize(stored) < kLengthBytes ? 0 : length_at(stored.data());
    stored_bytes = kLengthBytes + length;
    if (stored_bytes > std::ssize(stored) ||
        LZ4_decompress_safe(stored.data() + kLengthBytes, room_in(expanded, size_bytes).data(),
                            static_cast<int>(length), size_bytes) != size_bytes) {
      fail("LZ4 cannot decompress it");
    }
    planes = expanded.data();
  }
  join_bit_planes(planes, std::ssize(plain) / settings_.element_bytes, settings_.element_bytes,
                  plain.data());
  stored = stored.subspan(stored_bytes);
}

void BitshuffledChunk::fail(std::string_view cause) const {
  throw InputError(fmt::format("its chunk at byte {} is damaged: {}", offset_, cause));
}

}  // namespace chirpgrid::recordings
