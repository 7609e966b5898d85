// The triplet search of one chunk, in float64: three evenly spaced high powers with lows between.

#pragma once

#include <cstddef>
#include <vector>

#include "workunits/seti/exact/pair_powers.h"

namespace chirpgrid {

// The first `most` triplets, in the order of reporting.
std::vector<v1::SetiRecord> find_triplets(const Chunk& chunk, size_t most);

// Whether these indices, which may be anything, are a triplet. With a `slack`, a power within that
// fraction of the threshold counts as both high and low; with a negative one, as neither.
bool is_triplet(const Chunk& chunk, const v1::TripletIndices& indices, double slack = 0);

v1::SetiRecord triplet_detection(const Chunk& chunk, const v1::TripletIndices& indices);

}  // namespace chirpgrid
