// A recording in the container CHIRPGRID_FUZZED is read soundly, or refused with an InputError.

#include <cstdint>

#include "tests/workunits/recordings/random_recordings.h"
#include "workunits/input_error.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// It also makes good recordings, so that no corpus need be kept.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using namespace chirpgrid;
  std::mt19937 random(seed);
  const auto choice = random() % 32;
  if (choice >= 12) return LLVMFuzzerMutate(data, size, max_size);
  std::string bytes = choice == 0 ? random_recording(Container::CHIRPGRID_FUZZED, random).bytes
                                  : std::string(data, data + size);
  damage_header(bytes, random);
  return bytes.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chirpgrid;
  static TempFolder folder;
  try {
    read_and_check(write_recording(folder, Container::CHIRPGRID_FUZZED,
                                   {reinterpret_cast<const char*>(data), size}));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
