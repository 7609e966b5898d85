// How one stream's bands are cut into rows, and the rows into sums. None of this needs the samples.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/split/layout.h"
#include "workunits/tones/settings.h"

namespace chirpgrid::tones {

// Bins count from the stream's centre frequency.
struct RowLayout {
  // `streams` are the indices of the polarisations that are added, all of which `layout` describes.
  RowLayout(const StreamLayout& layout, std::vector<size_t> streams, const Settings& settings);

  StreamLayout bands;
  std::vector<size_t> polarisations;
  int64_t row_frames = 0;
  int64_t rows = 0;  // The last may be only partly recorded.
  int64_t rows_a_sum = 0;
  int64_t sums = 0;  // They overlap, so that each is as long as it may be.
  int64_t margin_bins = 0;
  int bands_a_group = 1;  // A unit holds one sum of one group of neighbouring bands.

  [[nodiscard]] int groups() const { return (bands.bands + bands_a_group - 1) / bands_a_group; }
  // The group after the last starts at the end of the bands.
  [[nodiscard]] int first_band(int group) const {
    return std::min(group * bands_a_group, bands.bands);
  }
  // Without at least two spectra there is nothing to sum.
  [[nodiscard]] int64_t units() const {
    return rows_a_sum * std::ssize(polarisations) > 1 ? sums * groups() : 0;
  }
  [[nodiscard]] double bin_hz() const {
    return bands.band_rate_hz() / static_cast<double>(row_frames);
  }
  [[nodiscard]] double bin_frequency_hz(int64_t bin) const {
    return bands.stream.center_frequency_hz + static_cast<double>(bin) * bin_hz();
  }
  // Those that are taken from the band, which do not overlap its neighbours'.
  [[nodiscard]] SampleRange own_bins(int band) const;
  [[nodiscard]] SampleRange unit_bins(int group) const;
  [[nodiscard]] SampleRange frames_of_sum(int64_t sum) const;
  // Slots overlap. This is the one that holds the frame furthest from its ends,
  [[nodiscard]] int64_t slot_for(int64_t frame) const;
  // and this the first frame for which a later one is better.
  [[nodiscard]] int64_t end_of_slot(int64_t slot) const;
  [[nodiscard]] SampleRange slots_of_sum(int64_t sum) const;

  // These two are a recipe's.
  [[nodiscard]] double turns_per_frame(int band) const;
  [[nodiscard]] double phase_turns(int band, int64_t first_frame) const;

  [[nodiscard]] UnitPlace place(int group, int64_t sum) const;
  // Of a row with so many frames that are not masked. It is 0 for one that would add mostly noise.
  [[nodiscard]] float recorded_share(int64_t frames) const;
  // For each row and polarisation of the last sum, if nothing is masked.
  [[nodiscard]] std::vector<float> usual_shares() const;
  [[nodiscard]] v1::ToneSearch search(int group, std::span<const float> recorded_shares) const;

 private:
  [[nodiscard]] int64_t first_own_bin(int band) const;
  [[nodiscard]] SampleRange group_bins(int group) const;
};

}  // namespace chirpgrid::tones
