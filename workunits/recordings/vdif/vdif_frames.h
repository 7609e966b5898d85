// The frames of a VDIF file. Each has a header of 32-bit words, and then one thread's samples.
//
//   word 0: invalid (1 bit), legacy (1), seconds from the epoch (30)
//        1: unused (2), epoch in half-years from 2000 (6), frame within the second (24)
//        2: version (3), log2 of the channels (5), the frame's length in 8 bytes (24)
//        3: complex (1), bits - 1 (5), thread (10), station (16)
//   4 to 7: unless legacy, the extended data's version, EDV (8), and what that defines

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "workunits/recordings/bytes.h"
#include "workunits/recordings/layout.h"

namespace chirpgrid::recordings {

class VdifHeader {
 public:
  VdifHeader() = default;
  // Missing bytes count as zero.
  explicit VdifHeader(std::string_view bytes);

  [[nodiscard]] int field(int word, int lowest_bit, int bits) const {
    return static_cast<int>(words_[word] >> lowest_bit & ((1U << bits) - 1));
  }

  [[nodiscard]] bool is_invalid() const { return field(0, 31, 1) != 0; }
  [[nodiscard]] int64_t header_bytes() const { return field(0, 30, 1) != 0 ? 16 : 32; }
  // From the start of 2000, with leap seconds.
  [[nodiscard]] int64_t second() const;
  [[nodiscard]] int frame_number() const { return field(1, 0, 24); }
  [[nodiscard]] int64_t channels() const { return int64_t{1} << field(2, 24, 5); }
  [[nodiscard]] int64_t frame_bytes() const { return int64_t{8} * field(2, 0, 24); }
  [[nodiscard]] bool is_complex() const { return field(3, 31, 1) != 0; }
  [[nodiscard]] int bits() const { return field(3, 26, 5) + 1; }
  [[nodiscard]] int thread() const { return field(3, 16, 10); }
  [[nodiscard]] int station() const { return field(3, 0, 16); }
  [[nodiscard]] int edv() const { return header_bytes() == 16 ? 0 : field(4, 24, 8); }

  // For one instant of one channel.
  [[nodiscard]] int sample_bits() const { return bits() * (is_complex() ? 2 : 1); }
  // No sample lies across two words. It holds for up to 16 bits.
  [[nodiscard]] int64_t samples_in_frame() const {
    return (frame_bytes() - header_bytes()) / 4 * (32 / sample_bits()) / channels();
  }
  // Whether it differs only in its time, thread and validity.
  [[nodiscard]] bool is_like(const VdifHeader& other) const;

 private:
  std::array<uint32_t, 8> words_{};
};

std::optional<UtcTime> vdif_utc(int64_t second, double more_s);

// Frames of one thread that follow each other in time, and lie evenly spaced in the file.
struct VdifRun {
  int64_t first = 0;  // A second and a frame's number, until the frames in a second are known.
  int64_t offset = 0;
  int32_t frames = 0;
  int32_t step_bytes = 0;

  [[nodiscard]] int64_t end() const { return first + frames; }
};

// VdifRun::first is at first the second times this, plus the frame's number.
inline constexpr int64_t kVdifFrameNumbers = 1 << 24;

struct VdifThread {
  VdifHeader header;  // Of its first frame.
  std::vector<VdifRun> runs;
  int64_t frames = 0;
};

// Reads every header, and leaves out invalid frames. After damage, it finds the next frame.
std::map<int, VdifThread> read_vdif_threads(Bytes& bytes, std::vector<std::string>& warnings);

// Where a stream's samples are.
struct VdifPlace {
  size_t thread = 0;
  int64_t channel = 0;
};

// The runs count frames from the recording's start, and are in order and apart. `places` are by
// channel and then polarisation.
std::shared_ptr<SampleDecoder> vdif_decoder(std::shared_ptr<Bytes> bytes,
                                            std::vector<VdifThread> threads,
                                            std::vector<std::vector<VdifPlace>> places);

}  // namespace chirpgrid::recordings
