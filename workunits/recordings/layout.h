// Where a recording's samples lie. Each format only works this out; one reader serves them all.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "workunits/recordings/bytes.h"
#include "workunits/recordings/recording.h"
#include "workunits/recordings/sample_type.h"

namespace chirpgrid::recordings {

inline constexpr double kMinRateHz = 1;
inline constexpr double kMaxRateHz = 1e11;
inline constexpr double kMaxCenterHz = 1e13;
inline constexpr int64_t kMaxChannels = 1 << 16;
inline constexpr int64_t kMaxStreams = 1 << 18;
inline constexpr int64_t kMaxExtents = 1 << 22;
inline constexpr size_t kMaxSourceNameBytes = 200;

// Sample n of polarisation p of channel c starts at
//   offset + c * channel_stride_bytes + n * Layout::stride_bytes + Layout::polarisation_offset(p).
// With a decoder, the offset is the number by which that knows the first sample.
struct Extent {
  Bytes* source = nullptr;  // Null for samples that were lost.
  int64_t offset = 0;
  int64_t samples = 0;
  int64_t channel_stride_bytes = 0;
};

// Samples that follow each other with no retune and no gap.
struct Segment {
  double start_s = 0;
  std::optional<double> center_frequency_hz;
  std::vector<Extent> extents;
  std::optional<double> sample_rate_hz = std::nullopt;  // If not the description's.
};

// For samples that lie in no such pattern. Any number of threads may decode at once.
class SampleDecoder {
 public:
  struct Decoded {
    int64_t samples = 0;  // At least one.
    bool lost = false;    // They are not in the file, and nothing was filled in.
  };

  virtual ~SampleDecoder() = default;

  // Fills the start of `into`.
  virtual Decoded decode(const Stream& stream, int64_t first,
                         std::span<std::complex<float>> into) const = 0;
};

struct AntennaTuning {
  double offset_hz = 0;  // From the centre.
  bool mirrored = false;
};

struct Layout {
  // make_recording fills in its streams, samples, centre and sample type.
  RecordingDescription description;
  std::vector<std::shared_ptr<Bytes>> sources;
  std::vector<Segment> segments;

  SampleType type;
  int64_t stride_bytes = 0;
  std::optional<int64_t> polarisation_stride_bytes;  // If not a sample's size.
  std::shared_ptr<SampleDecoder> decoder;
  int channels_per_antenna = 1;
  std::vector<AntennaTuning> antenna_tunings;  // Empty if all are alike.
  double channel_spacing_hz = 0;
  bool mirrored = false;  // Each channel's band is upside down.
  bool swapped = false;   // Q comes before I.
  float zero_level = 0;   // Taken from both parts, after scaling.

  [[nodiscard]] int64_t polarisation_offset(int polarisation) const {
    return polarisation * polarisation_stride_bytes.value_or(type.size_bytes());
  }
  [[nodiscard]] AntennaTuning tuning_of(int channel) const {
    return antenna_tunings.empty() ? AntennaTuning{}
                                   : antenna_tunings[channel / channels_per_antenna];
  }
};

// Sets the description's rate: the option's if there is one, or else the file's. Without either,
// the error says that the file has no `lack`.
void settle_sample_rate(Layout& layout, std::optional<double> stated_hz, std::string_view lack,
                        const RecordingOptions& options);

// These serve filterbanks too.
std::optional<UtcTime> utc_from_mjd(double days, double more_s = 0);
void settle_start(RecordingDescription& description, const RecordingOptions& options);
void require_center_in_limit(double center_hz);
std::string replaced_center_note(double stated_hz);
// Warns if the file describes itself, and --format says something else.
void note_unused_format(RecordingDescription& description, const RecordingOptions& options);

// Checks the samples, applies the other options, and lists the streams.
std::unique_ptr<Recording> make_recording(Layout layout, const RecordingOptions& options);

// Puts them in order, and joins those that touch.
void join_ranges(std::vector<SampleRange>& ranges);

// The layout must outlive the reader.
std::unique_ptr<StreamReader> make_stream_reader(const Layout& layout, const Stream& stream,
                                                 SampleRange range);

// Holds what a file says of its samples against the samples themselves.

// Reads some 32,000 samples, spread evenly. Throws InputError if they cannot be of the layout's
// type, unless the options' format mends that. Makes the layout real-valued if I and Q hold one
// signal.
void check_samples(Layout& layout, const RecordingOptions& options);

// A start for a recording that is one file, which is its only source.
Layout single_file_layout(const std::filesystem::path& path, std::string format);

}  // namespace chirpgrid::recordings
