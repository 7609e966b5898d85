#include "server/leaderboard/name_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "common/text.h"

namespace chirpgrid::server {
namespace {

using ByteVector [[gnu::vector_size(16)]] = char;

constexpr size_t kScanBlockBytes = 128;
constexpr size_t kMaxPartBytes = 128;  // Folding can lengthen a name, but not to twice its size.
constexpr size_t kPaddingBytes = kScanBlockBytes + kMaxPartBytes;

ByteVector load_bytes(const char* start) {
  ByteVector bytes;
  std::memcpy(&bytes, start, sizeof bytes);
  return bytes;
}

// Packs the 16 results of a vector comparison into 16 bits.
uint16_t bits_of(ByteVector equal) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kLowBits = 0x0101'0101'0101'0101;
  constexpr uint64_t kGather = 0x0102'0408'1020'4080;  // Moves 8 low bits into the top byte.
  const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(equal);
  return (low & kLowBits) * kGather >> 56 | (high & kLowBits) * kGather >> 56 << 8;
}

// Sets a bit for each place in the block at which `part` starts. It goes letter by letter over
// the whole block: where many names match, a branch for each match costs more.
void mark_starts(const char* block, std::string_view part, uint16_t* starts) {
  std::array<ByteVector, kScanBlockBytes / sizeof(ByteVector)> equal{};
  equal.fill(~ByteVector{});
  for (size_t offset = part.size(); offset-- > 0;) {
    const ByteVector wanted = ByteVector{} + part[offset];
    ByteVector any{};
    for (size_t i = 0; i < equal.size(); ++i) {
      any |= equal[i] &= load_bytes(block + i * sizeof(ByteVector) + offset) == wanted;
    }
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(any);
    if ((low | high) == 0) return;
  }
  for (size_t i = 0; i < equal.size(); ++i) starts[i] = bits_of(equal[i]);
}

bool any_bit_between(const uint16_t* bits, size_t first, size_t end) {
  constexpr size_t kBitsAtOnce = 48;
  uint64_t any = 0;
  for (; first < end; first += kBitsAtOnce) {
    uint64_t word = 0;
    std::memcpy(&word, bits + first / 16, sizeof word);
    any |= word >> first % 16 << (64 - std::min(end - first, kBitsAtOnce));
  }
  return any != 0;
}

}  // namespace

void NameIndex::set(SubjectId id, std::string_view name) {
  last_id_ = std::max(last_id_, id);
  slots_.resize(size_t{last_id_} + 1);
  if (slots_[id] != 0) ids_[slots_[id] - 1] = 0;
  text_.resize(ends_.empty() ? 0 : ends_.back());
  text_ += fold_case(name);
  ends_.push_back(text_.size() + 1);
  text_.append(1 + kPaddingBytes, '\n');
  ids_.push_back(id);
  slots_[id] = ids_.size();
}

SubjectSet NameIndex::containing(std::string_view part) const {
  const std::string folded = fold_case(part);
  SubjectSet found(last_id_);
  if (ends_.empty() || folded.size() > kMaxPartBytes) return found;
  std::vector<uint16_t> starts(text_.size() / 16);
  for (size_t first = 0; first < ends_.back(); first += kScanBlockBytes) {
    mark_starts(&text_[first], folded, &starts[first / 16]);
  }
  for (size_t slot = 0, first = 0; slot < ids_.size(); first = ends_[slot++]) {
    found.add_if(ids_[slot] != 0 && any_bit_between(starts.data(), first, ends_[slot]), ids_[slot]);
  }
  return found;
}

}  // namespace chirpgrid::server
