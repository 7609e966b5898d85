// The bytes of a cut-out's files. Each says all that its format can of the signal's origin, so that
// a search of it gives the same row.

#pragma once

#include <optional>
#include <string>

#include "workunits/cutouts/cut.h"

namespace chirpgrid {

struct SigmfFiles {
  std::string metadata;
  std::string data;
};

SigmfFiles sigmf_files(const CutVoltages& cut, const SignalRow& row,
                       const std::optional<Observatory>& observatory);
// `name` has no extension.
std::string sigmf_archive(const SigmfFiles& files, const std::string& name);

std::string sigproc_file(const CutSpectra& cut, const SignalRow& row,
                         const std::optional<Observatory>& observatory);

}  // namespace chirpgrid
