#pragma once

#include <complex>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/dsp/samples.h"
#include "workunits/formats/unit_samples.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// A unit ready to be searched or checked. It does not change, so threads may share it.
struct PreparedUnit {
  v1::Unit settings;  // The unit without its samples' data.
  Plan plan;
  ExactSamples samples;  // With the baseline smoothed.
};

// Plans, decodes and smooths. Throws InputError.
PreparedUnit prepare_unit(v1::Unit unit);

// Flattens the spectrum of each block of the samples, in place.
void smooth_baseline(const v1::NarrowbandSearch& search,
                     std::vector<std::complex<double>>& samples);

}  // namespace chirpgrid
