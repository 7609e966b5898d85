// Finding the samples that hold a signal: in its recording's file, or else in a unit.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/store/folder/data_folder.h"
#include "workunits/cutouts/cut.h"

namespace chirpgrid::server {

// Exactly one of `recording`, `unit_voltages` and `unit_powers` is there.
struct SignalSamples {
  std::unique_ptr<Recording> recording;
  size_t stream = 0;  // That in which the signal is strongest.
  std::optional<Cutout> unit_voltages;
  std::vector<UnitRow> unit_powers;
  std::string why_not_the_file;  // If a recording's unit has to serve.
};

// `file` says where the recording is now, if it has moved. Throws std::runtime_error, which says
// what has become of both.
SignalSamples samples_of_signal(sqlite::Database& db, const store::DataFolder& folder,
                                const SignalRow& row, const std::optional<std::string>& file);

}  // namespace chirpgrid::server
