// Random recordings with known samples, ways to damage them, and what must hold of any file that a
// reader takes. The property tests and the fuzzers share them.

#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/temp_folder.h"

namespace chirpgrid {

enum class Container : uint8_t { kWav, kSigmf, kSigmfArchive, kGuppi, kDada, kVdif, kSigproc };

using StreamSamples = std::vector<std::vector<std::complex<float>>>;

struct RandomRecording {
  std::string bytes;  // For kSigmf, the metadata, a zero byte and the data.
  StreamSamples streams;
};

RandomRecording random_recording(Container container, std::mt19937& random);

// A tar file whose data is a few samples, and then a hole up to this size.
std::string sparse_sigmf_archive(int64_t data_bytes);

// Puts an extreme value in place of a number in the text, or of some bytes of the first header.
void damage_header(std::string& bytes, std::mt19937& random);

// Writes the file or files, and returns the path to open.
std::filesystem::path write_recording(TempFolder& folder, Container container,
                                      std::string_view bytes);

// Reads the file's streams, up to 65,536 samples in all. A filterbank's powers are the real parts
// of one stream. Throws InputError if the file is refused, and std::logic_error if the reader
// breaks a promise of recording.h or stream.h.
StreamSamples read_and_check(const std::filesystem::path& path);

}  // namespace chirpgrid
