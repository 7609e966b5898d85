// The fields of a .sigmf-meta file that say how to read its samples.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/utc.h"
#include "workunits/recordings/bytes.h"
#include "workunits/recordings/observatory.h"
#include "workunits/recordings/sample_type.h"

namespace chirpgrid::recordings {

struct SigmfCapture {
  int64_t sample_start = 0;  // From the data file's first sample.
  int64_t header_bytes = 0;
  std::optional<int64_t> samples_lost_so_far;  // core:global_index less core:sample_start.
  std::optional<double> frequency_hz;
  std::optional<double> sample_rate_hz;  // No core field, but SDRangel and others write one.
  std::optional<UtcTime> time;
};

struct SigmfMetadata {
  SampleType type;
  int channels = 1;
  std::optional<double> sample_rate_hz;  // Of the captures that give none.
  std::string dataset;  // A plain file name, if the data is not in a .sigmf-data file.
  int64_t offset = 0;   // The index of the data file's first sample.
  int64_t trailing_bytes = 0;
  std::string sha512;
  std::vector<SigmfCapture> captures;  // In order, and at least one.
  std::optional<Observatory> observatory;
  bool has_bad_geolocation = false;

  // SigMF has no fields for these, so a cut-out gives them in our own.
  std::string source_name;
  std::optional<double> right_ascension_hours;
  std::optional<double> declination_degrees;
  bool channels_are_polarisations = false;
};

SigmfMetadata read_sigmf_metadata(Bytes& bytes);

}  // namespace chirpgrid::recordings
