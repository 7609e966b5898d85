// A test unit is a real unit with weak signals added to its samples. All else stays as it was, and
// the signals pass their thresholds by a few percent, so only a search shows the difference.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "chirpgrid/v1/seti.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

struct TestSamples {
  std::string data;  // In place of the unit's samples' data.
  // The planted detections, in plan order, as float64 finds them in `data`. So find_omission can
  // hold them against a result as it does a replica's.
  v1::Result planted;
};

// The types of signal that the plan searches for and can hold.
std::vector<v1::Detection::Type> plantable_types(const Plan& plan);

// Plants one signal of each of these types. One that will not take, as in silence, is left out.
// Whoever searches the unit must not know the seed. Throws InputError.
TestSamples make_test_samples(const v1::Unit& unit, std::span<const v1::Detection::Type> types,
                              uint64_t seed);

}  // namespace chirpgrid
