#pragma once

#include <memory>

#include "workunits/recordings/filterbank/filterbank.h"
#include "workunits/recordings/filterbank/hdf5_library.h"

namespace chirpgrid::recordings {

// Reads a dataset whose shape and type `file` already has. Plain and bitshuffled values of the
// usual types are read by many threads at once, and all others by the library, one thread at a
// time.
std::unique_ptr<StoredPowers> hdf5_powers(std::shared_ptr<Bytes> bytes, Hdf5Id dataset,
                                          const Filterbank& file);

}  // namespace chirpgrid::recordings
