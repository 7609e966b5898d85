// What `gpuclient bench` times of the files that it is given.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/intake/request.h"

namespace chirpgrid {

struct BenchUnit {
  v1::Unit unit;
  // Its analysis has as much work in the whole recording as in this many such units. It is 0 for a
  // unit that came alone.
  double units_in_recording = 0;
};

// Each unit file, and one unit of each analysis that searches each recording. Throws
// CLI::RuntimeError after it has said which files are unfit.
std::vector<BenchUnit> read_bench_units(const std::vector<std::string>& paths,
                                        const RecordingRequest& request);

}  // namespace chirpgrid
