// The parts of SigMF metadata that exports and cut-outs share.

#pragma once

#include <vector>

#include "common/json.h"
#include "workunits/recordings/stream.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {

Json sigmf_global(double sample_rate_hz);
Json sigmf_annotation(const SignalRow& row, const std::vector<Stream>& segments,
                      int64_t first_sample_index);

}  // namespace chirpgrid
