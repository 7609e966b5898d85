// A unit file is read, planned and prepared, or refused with an InputError.

#include <cstdint>

#include "workunits/formats/unit_file.h"
#include "workunits/input_error.h"
#include "workunits/seti/exact/prepared_unit.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chirpgrid::prepare_unit(
        chirpgrid::parse_unit_file({reinterpret_cast<const char*>(data), size}));
  } catch (const chirpgrid::InputError&) {
    return 0;
  }
  return 0;
}
