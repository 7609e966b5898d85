// From a unit's result to its hits.

#pragma once

#include "chirpgrid/v1/cleaning.pb.h"
#include "chirpgrid/v1/result.pb.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/signals/hit.h"

namespace chirpgrid::server {

// The signals of one unit, as merge_hits gives them. Those that lie wholly outside the frame are
// left out: they are a neighbour's, or are made up.
std::vector<Hits> merge_result(const Plan& plan, const UnitFrame& frame, const v1::Result& result,
                               const v1::Cleaning& cleaning);

}  // namespace chirpgrid::server
