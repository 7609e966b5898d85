// How a recording is cut into units. None of this needs the samples.

#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/dsp/clean/settings.h"
#include "workunits/recordings/stream.h"

namespace chirpgrid {

// To the standard deviation of each part of a unit's noise. Rounding adds a twelfth of a step
// squared, which costs 0.058 dB, and a part then packs to 3.4 bits.
inline constexpr float kUnitNoiseSteps = 2.5;

// What a layout needs to know of the search that its units are for.
struct LayoutSettings {
  double max_drift_hz_per_s = 10;  // Either way.
  // No FFT lasts longer. Without it, 14 s, or less in a short recording. The work goes with its
  // square, and the weakest tone that can be found with its inverse.
  std::optional<double> longest_fft_s;
};

// On the sky, as Stream::center_frequency_hz is.
struct FrequencyRange {
  double low_hz = -std::numeric_limits<double>::infinity();
  double high_hz = std::numeric_limits<double>::infinity();
};

struct UnitShape {
  double rate_hz = 0;
  uint32_t samples = 0;
  uint32_t longest_fft = 0;
  double max_sweep_hz = 0;  // An FFT is not searched at drifts that sweep further while it lasts.

  friend auto operator<=>(const UnitShape&, const UnitShape&) = default;
};

struct UnitPlace {
  int band = 0;           // From the lowest frequency up.
  int64_t slot = 0;       // From the earliest time on.
  double start_s = 0;     // Of the unit's sample 0, from the recording's first sample.
  double duration_s = 0;  // Of the recorded samples. Made-up noise may follow them.
  // Outside it the unit fades into made-up noise, and detections are to be dropped. Those of
  // neighbouring bands overlap.
  FrequencyRange usable;
};

// One stream's units: each of its bands, in each of its slots of time.
struct StreamLayout {
  Stream stream;
  FrequencyRange selected;  // Within the stream's band.

  // Channel k of the filter bank is centred k / channels of the stream's rate above its centre.
  // Both numbers are 1 for a stream that passes through.
  int channels = 1;
  int decimation = 1;
  int first_channel = 0;  // That of band 0.
  int bands = 0;

  int64_t frames = 0;  // Samples of each band.
  uint32_t unit_samples = 0;
  int64_t slots = 0;

  UnitShape shape;

  // The analysis adds its own settings to these two.
  clean::CleaningSettings cleaning;  // But for the centre, which is each band's.
  v1::Unit unit;

  [[nodiscard]] bool passes_through() const { return decimation == 1; }
  [[nodiscard]] double band_rate_hz() const { return stream.sample_rate_hz / decimation; }
  [[nodiscard]] double band_center_hz(int band) const;
  [[nodiscard]] int64_t first_frame(int64_t slot) const;
  [[nodiscard]] int64_t units() const { return bands * slots; }
  [[nodiscard]] UnitPlace place(int band, int64_t slot) const;
  // Without its name, date, pointings and the samples' data.
  [[nodiscard]] v1::Unit blank_unit(int band) const;
};

struct RecordingLayout {
  // One for each stream. It has no units if it is outside the range, or too short for any FFT.
  std::vector<StreamLayout> streams;
  int64_t units = 0;
  int64_t size_bytes = 0;     // Of all units, before they are packed.
  int64_t scratch_bytes = 0;  // Of disk, needed besides while splitting.
  double operations = 0;      // The analysis counts these.
};

// To select a range of time, give it shortened streams. Throws InputError for rates past the
// limits.
RecordingLayout lay_out_units(std::span<const Stream> streams, const LayoutSettings& settings,
                              FrequencyRange range);

// A unit without its samples' data. Its bin 0 is the band's lower edge.
v1::Unit make_blank_unit(const UnitShape& shape, double center_hz, v1::Unit settings = {});

}  // namespace chirpgrid
