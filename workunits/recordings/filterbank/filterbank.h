// What SIGPROC and HDF5 filterbanks have in common, which is all but how they store it.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "workunits/recordings/filterbank/stored_powers.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::recordings {

inline constexpr int64_t kMaxSpectrumChannels = int64_t{1} << 36;
inline constexpr int64_t kMaxIfs = 64;

struct Filterbank {
  // Its name, files, format and source. make_filterbank_recording fills in the rest.
  RecordingDescription description;

  std::optional<double> first_channel_mhz;  // fch1
  std::optional<double> channel_step_mhz;   // foff
  std::optional<double> spectrum_s;         // tsamp
  std::optional<double> start_mjd;          // tstart
  std::optional<double> fine_channels;      // nfpc

  int64_t spectra = 0;
  int64_t ifs = 0;
  int64_t channels = 0;
  SampleType type;
  std::unique_ptr<StoredPowers> powers;
};

// Each reads its header, and throws InputError without the file's name.
Filterbank sigproc_filterbank(const std::filesystem::path& path);
Filterbank hdf5_filterbank(const std::filesystem::path& path);

// Checks the header's values, and applies the options.
std::unique_ptr<Recording> make_filterbank_recording(Filterbank file,
                                                     const RecordingOptions& options);

// If its values are plainly decibels, it gives powers from then on, and tells the user.
void convert_any_decibels(Filterbank& file);

// How many IFs, counted from the first, are powers that add up to the total. It tells the user.
int64_t choose_power_ifs(Filterbank& file, const RecordingOptions& options);

// A hash of up to a million values.
std::string probe_spectra(const SpectraSource& source, const SpectraShape& shape);

}  // namespace chirpgrid::recordings
