// How a filterbank is cut into units. None of this needs the powers.
//
//        |<-------------------- window: read and cleaned -------------------->|
//                  |<--------------- held: the unit's bins -------------->|
//        | context | margin |<------- own: its signals count ---->| margin | context

#pragma once

#include <cstdint>

#include "workunits/recordings/spectra.h"
#include "workunits/split/layout.h"
#include "workunits/tones/filterbank/rounding.h"
#include "workunits/tones/settings.h"

namespace chirpgrid::tones::filterbank {

struct UnitCut {
  UnitPlace place;
  SampleRange spectra;
  int rows = 0;
  int64_t spectra_a_row = 1;  // The last row also takes any that are left over.
  SampleRange own;            // These three are channels.
  SampleRange held;
  SampleRange window;
};

class SpectraLayout {
 public:
  // `stream` is the recording's, cut to the time that is asked for.
  SpectraLayout(const SpectraShape& shape, const Stream& stream, FrequencyRange range,
                const Settings& settings, const Rounding& rounding = {});

  [[nodiscard]] const SpectraShape& shape() const { return shape_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Rounding& rounding() const { return rounding_; }
  [[nodiscard]] int64_t units() const { return slots_ * bands_; }
  [[nodiscard]] int64_t slots() const { return slots_; }
  [[nodiscard]] int64_t bands() const { return bands_; }
  [[nodiscard]] double row_s() const {
    return static_cast<double>(spectra_a_row_) * shape_.spectrum_s;
  }
  // The channels that the fastest drift crosses during one row.
  [[nodiscard]] double most_smear() const {
    return settings_.max_drift_hz_per_s * row_s() / shape_.channel_hz;
  }
  // What one row would have if it summed plain FFTs of two polarisations, less what rounding costs.
  [[nodiscard]] double nominal_degrees_of_freedom() const;
  [[nodiscard]] v1::ToneSearch::Powers nominal_noise() const;
  [[nodiscard]] double hz_of(double channel) const {
    return shape_.lowest_hz + channel * shape_.channel_hz;
  }

  // Units count slot by slot, and within a slot from the lowest frequency up.
  [[nodiscard]] UnitCut cut(int64_t unit) const;
  [[nodiscard]] UnitCut only_rows(UnitCut cut, int first_row, int end_row) const;
  // Without the samples' data.
  [[nodiscard]] v1::Unit blank_unit(const UnitCut& cut, const v1::ToneSearch::Powers& noise) const;

 private:
  [[nodiscard]] int64_t margin_for(int64_t rows) const;
  [[nodiscard]] int64_t own_channels_for(int64_t rows) const;
  [[nodiscard]] SampleRange widened(SampleRange channels, int64_t by) const;

  SpectraShape shape_;
  Settings settings_;
  Rounding rounding_;
  double end_s_;         // Of the stream, whose length is rounded to whole samples.
  SampleRange spectra_;  // These two are what is asked for.
  SampleRange channels_;
  int64_t spectra_a_row_ = 1;
  int64_t rows_ = 0;  // Of all slots together.
  int64_t slots_ = 0;
  int64_t bands_ = 0;
  int64_t margin_ = 0;
};

}  // namespace chirpgrid::tones::filterbank
