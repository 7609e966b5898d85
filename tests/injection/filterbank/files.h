// Writes a scene as the files that observatories publish.

#pragma once

#include <filesystem>
#include <vector>

#include "tests/injection/filterbank/scene.h"

namespace chirpgrid {

// Each path gets the same floats: as SIGPROC, or with the extension .h5 as Breakthrough Listen's
// HDF5 with bitshuffle and LZ4. The scene must be stored falling.
void write_filterbanks(const SpectraScene& scene, const std::vector<std::filesystem::path>& paths);

}  // namespace chirpgrid
