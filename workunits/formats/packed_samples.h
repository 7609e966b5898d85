// Samples as they are stored and sent. They are noise of a few steps, so Huffman coding packs them
// to about their entropy, and unlike a fixed number of bits it clips no burst. Hashes are always of
// the samples themselves, which no version of the packer changes.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace chirpgrid {

// One Zstandard frame, or the samples as they are if that would save next to nothing.
std::string pack_samples(std::string_view samples);

// Anything but a whole frame that holds at most `most_bytes` is given back as it is. So the caller
// must check the hash.
std::string unpack_samples(std::string packed, size_t most_bytes);

// What so many bytes pack to, if they are normal noise with this standard deviation.
int64_t packed_noise_bytes(int64_t size_bytes, double deviation_steps);

}  // namespace chirpgrid
