// Gathers spectra into a panel. A pixel takes the strongest of its channels, and not their mean,
// which would lose a narrow line among thousands of channels of noise.

#pragma once

#include <span>
#include <vector>

#include "chirpgrid/v1/overview.pb.h"
#include "workunits/signals/coverage/patches.h"

namespace chirpgrid::overview {

inline constexpr int kColumns = 1000;
inline constexpr int kRows = 256;

// Powers from the lowest frequency up. One that is not finite is missing.
struct Channels {
  double low_hz = 0;  // The lower edge of the first.
  double channel_hz = 0;
  std::span<const float> powers;
};

// For one thread at a time.
class Canvas {
 public:
  explicit Canvas(const Patch& box);

  // The mean spectrum of a stretch of time, for the waterfall.
  void add_row(double first_s, double last_s, const Channels& channels);
  // The mean spectrum of all a stream's time in the box, which is that long.
  void add_mean(double duration_s, const Channels& channels);
  void add(const Canvas& other);

  // Its panel has no spectra if nothing was added.
  [[nodiscard]] v1::RecordingOverview::Picture picture() const;

 private:
  struct Column {
    double weighted_sum = 0;
    double weight = 0;
    float peak = 0;
  };

  // Those that reach into the column.
  [[nodiscard]] std::span<const float> channels_in(int column, const Channels& channels) const;
  void add_spectra(double lift, double reference, v1::OverviewPanel& panel) const;

  Patch box_;
  std::vector<float> pixels_;  // Row by row. Where nothing was recorded, they are minus infinity.
  std::vector<Column> columns_;
};

}  // namespace chirpgrid::overview
