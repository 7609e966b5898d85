#include "workunits/formats/packed_samples.h"

#include <zstd.h>

#include <cmath>
#include <memory>
#include <new>
#include <numbers>

namespace chirpgrid {
namespace {

constexpr double kLeastPackingGain = 1.0 / 16;
constexpr double kHuffmanExcessBits = 0.045;  // Over the entropy, as measured from 2 to 6 steps.

using Packer = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;

// Noise repeats itself only by chance, and such a match costs more than it saves. With the longest
// matches and the smallest table, zstd finds little but runs of zeros.
Packer make_packer() {
  Packer packer(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!packer) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_hashLog, 6);
  return packer;
}

bool is_one_frame(std::string_view bytes) {
  return ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()) == bytes.size();
}

}  // namespace

std::string pack_samples(std::string_view samples) {
  const size_t room = ZSTD_compressBound(samples.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(room);  // NOLINT(*-avoid-c-arrays)
  const size_t size =
      ZSTD_compress2(make_packer().get(), frame.get(), room, samples.data(), samples.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // It has room, so nothing else can fail.
  const bool gains =
      static_cast<double>(size) < (1 - kLeastPackingGain) * static_cast<double>(samples.size());
  // Samples that happen to be a frame would be unpacked once too often.
  return gains || is_one_frame(samples) ? std::string(frame.get(), size) : std::string(samples);
}

std::string unpack_samples(std::string packed, size_t most_bytes) {
  // Its values for an error and for an unknown size are both huge.
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > most_bytes || !is_one_frame(packed)) return packed;
  std::string samples(size, '\0');
  if (ZSTD_decompress(samples.data(), size, packed.data(), packed.size()) != size) return packed;
  return samples;
}

int64_t packed_noise_bytes(int64_t size_bytes, double deviation_steps) {
  const double variance = deviation_steps * deviation_steps + 1.0 / 12;
  const double entropy_bits = std::log2(2 * std::numbers::pi * std::numbers::e * variance) / 2;
  return std::llround(static_cast<double>(size_bytes) * (entropy_bits + kHuffmanExcessBits) / 8);
}

}  // namespace chirpgrid
