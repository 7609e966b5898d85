// usage: make_units_for_tests FOLDER COUNT [FIRST_NUMBER]
// Writes small units, all different, for the tests that are not written in C++.

#include <cstdio>
#include <filesystem>
#include <string>

#include "workunits/formats/unit_file.h"
#include "workunits/seti/synth/made_up_unit.h"

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::fputs("usage: make_units_for_tests FOLDER COUNT [FIRST_NUMBER]\n", stderr);
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const uint64_t first = argc == 4 ? std::stoull(argv[3]) : 1;
  std::filesystem::create_directories(folder);
  for (uint64_t number = first; number < first + std::stoull(argv[2]); ++number) {
    const chirpgrid::UnitRecipe recipe{.name = "small-" + std::to_string(number),
                                       .seed = number,
                                       .sample_count = 4096,
                                       .max_chirp_hz_per_s = 0.005};
    chirpgrid::write_unit_file(folder / (recipe.name + ".unit"),
                               make_up_unit(recipe, one_signal_of_each_type(recipe)));
  }
}
