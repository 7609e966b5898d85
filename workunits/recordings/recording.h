// Recordings as users bring them: SigMF, IQ WAV, .sdriq, headerless IQ and GUPPI RAW.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/utc.h"
#include "workunits/recordings/observatory.h"
#include "workunits/recordings/spectra.h"
#include "workunits/recordings/stream.h"

namespace chirpgrid {

// What a user says of a file. Each of these wins over what the file says.
struct RecordingOptions {
  std::string format;  // "sigmf", "wav", "sdriq", "guppi", or a sample type.
  std::optional<double> sample_rate_hz;
  std::optional<double> center_frequency_hz;
  std::optional<UtcTime> start;
  std::optional<int> polarisations;  // For GUPPI RAW, whose NPOL = 2 has two readings.
  bool swap_iq = false;
  bool trust_format = false;     // The samples are not checked, and `format` beats a header.
  bool verify_checksum = false;  // Even of a file so large that it takes long.
};

struct RecordingDescription {
  std::string name;
  std::vector<std::filesystem::path> files;  // All that it is read from; the first opens it again.
  std::string format;                        // Such as "sigmf", "wav" or "cu8".
  std::string sample_type;                   // In SigMF's words, such as "ci16_le".

  double sample_rate_hz = 0;                  // Of each channel, at the start.
  std::optional<double> center_frequency_hz;  // Of all channels together, at the start.
  std::optional<UtcTime> start;
  int64_t samples = 0;       // Stored for one polarisation of one channel, over all segments.
  int64_t lost_samples = 0;  // Likewise, those missing within segments. They are read as masked.
  int channels = 1;
  int polarisations = 1;
  int64_t first_sample_index = 0;  // What the file calls its first sample: SigMF's core:offset.

  std::string source_name;
  std::optional<double> right_ascension_hours;  // J2000
  std::optional<double> declination_degrees;
  std::optional<Observatory> observatory;
  bool is_barycentric = false;  // Its header says that the Earth's motion has been taken out.

  std::optional<SpectraShape> spectra;  // Of a filterbank, which has one stream.

  std::vector<Stream> streams;        // By channel, then polarisation, then segment.
  std::vector<std::string> inferred;  // Each says what was not in a header, and where it came from.
  std::vector<std::string> warnings;

  // From its first sample to the end of its last, with the gaps.
  [[nodiscard]] double duration_s() const {
    return streams.back().start_s + streams.back().duration_s();
  }
};

// A recording and its readers are for one thread at a time.
class Recording {
 public:
  virtual ~Recording() = default;

  [[nodiscard]] virtual const RecordingDescription& description() const = 0;

  // Reads a range within one of the description's streams, in a few MiB of memory. The reader must
  // not outlive the recording. Streams are read fastest one after another, in order.
  [[nodiscard]] virtual std::unique_ptr<StreamReader> read(size_t stream, SampleRange range) = 0;
  // A filterbank is read through this instead. It is null for voltages.
  [[nodiscard]] virtual const SpectraSource* spectra() const { return nullptr; }

  // A hash of all its stored samples, and of their type. It is the same whatever its centre, start
  // and rate, wherever gaps cut it, and with I and Q swapped. The first call reads the whole file.
  [[nodiscard]] virtual const std::string& samples_digest() = 0;
};

// The recordings in a file: one, except in a SigMF archive. It reads headers, and hardly any
// samples. Throws InputError, which names the file and the cause.
std::vector<std::unique_ptr<Recording>> open_recordings(const std::filesystem::path& path,
                                                        const RecordingOptions& options = {});

// Whether the name is like that of a recording, for finding those in a folder. With a format in the
// options, that includes .bin, .dat and .iq.
bool is_named_like_recording(const std::filesystem::path& path, const RecordingOptions& options);

// Whether it is so named, or is a plain file that starts as a recording does, even of a kind that
// is refused.
bool seems_to_be_recording(const std::filesystem::path& path, const RecordingOptions& options);

bool is_recording_format(const std::string& name);

// A hash of the streams and of up to four million samples, spread evenly over them. It is quick,
// but an edited copy may have the same one, and only samples_digest tells the two apart.
std::string fingerprint(Recording& recording);

// The two steps of a fingerprint, for trying one set of samples under several tunings.
std::vector<std::string> probe_streams(Recording& recording);
std::string fingerprint(const std::vector<std::string>& probes, const std::vector<Stream>& streams,
                        std::optional<UtcTime> start);

}  // namespace chirpgrid
