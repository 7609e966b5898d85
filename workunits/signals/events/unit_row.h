// One spectrum of a scan, or a stretch of it, in a form that voltages and filterbanks share.

#pragma once

#include <vector>

namespace chirpgrid {

struct UnitRow {
  double start_s = 0;  // From the start of the recording.
  double length_s = 0;
  double low_hz = 0;  // The centre of the first bin.
  double bin_hz = 0;
  int polarisation = 0;
  // Of a filterbank's noise. It is 0 for voltages.
  double degrees_of_freedom = 0;
  double bin_correlation = 0;  // Summed over all distances, to one side.
  // A filterbank's powers are standard deviations over the noise's mean. A bin of voltages is a
  // real and an imaginary part, whose noise has a standard deviation of 1.
  std::vector<float> values{};

  [[nodiscard]] bool of_voltages() const { return degrees_of_freedom == 0; }
  [[nodiscard]] int values_a_bin() const { return of_voltages() ? 2 : 1; }
  [[nodiscard]] int bins() const { return static_cast<int>(values.size()) / values_a_bin(); }
  [[nodiscard]] double middle_s() const { return start_s + length_s / 2; }
  [[nodiscard]] double high_hz() const { return low_hz + (bins() - 1) * bin_hz; }
  [[nodiscard]] double bin_at(double hz) const { return (hz - low_hz) / bin_hz; }
};

}  // namespace chirpgrid
