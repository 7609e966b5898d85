// Cutting the samples around one signal out of its recording, as they were recorded.

#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "workunits/recordings/recording.h"
#include "workunits/signals/catalogue.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

// What a user may ask for in place of the signal's own box with margins.
struct CutChoices {
  std::optional<double> from_s;
  std::optional<double> to_s;
  std::optional<double> bandwidth_hz;
};

struct CutVoltages {
  Stream stream;      // Its start counts from that of the recording.
  RecordedBand flat;  // The part of its band that holds the recording at full strength.
  std::vector<std::vector<std::complex<float>>> polarisations;  // They turn as a SampleBlock's do.

  [[nodiscard]] TimeSpan span() const {
    return {stream.start_s, stream.start_s + stream.duration_s()};
  }
};

struct CutSpectra {
  SpectraShape shape;
  double start_s = 0;
  std::vector<float> powers;  // Spectrum by spectrum, each from the lowest channel up.

  [[nodiscard]] TimeSpan span() const {
    return {start_s, start_s + static_cast<double>(shape.spectra) * shape.spectrum_s};
  }
  [[nodiscard]] RecordedBand band() const {
    const double low_hz = shape.lowest_hz - shape.channel_hz / 2;
    return {low_hz, low_hz + static_cast<double>(shape.channels) * shape.channel_hz};
  }
};

// These throw InputError if the choices leave nothing. A cut that would pass 512 MiB is shortened
// about the signal's strongest moment.

// Of that stream, and of its other polarisation if it has one.
CutVoltages cut_voltages(Recording& recording, size_t stream, const Signal& signal,
                         const CutChoices& choices);
CutSpectra cut_spectra(const Recording& filterbank, const Signal& signal,
                       const CutChoices& choices);

// These two are for when only a unit is left of the recording. Its powers are over their noise.
CutVoltages cut_voltages(const Cutout& unit, const CutChoices& choices);
CutSpectra cut_spectra(const std::vector<UnitRow>& unit, const Signal& signal,
                       const CutChoices& choices);

// Their total power, in the channels that show the signal best.
CutSpectra spectra_of(const CutVoltages& voltages, const Signal& signal);

}  // namespace chirpgrid
