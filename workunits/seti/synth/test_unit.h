// A test unit is a real unit with weak signals added to its samples. All else stays as it was, and
// the signals pass their thresholds by a few percent, so only a search shows the difference.

#pragma once

#include <complex>
#include <cstdint>
#include <random>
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

// Adds weak signals to samples that are quantised already, as if they had been there before.
//
// A signal is far smaller than a step, so adding it to a level and rounding would lose it. So each
// part of each sample first gets a value that it may have had before it was quantised. That value
// takes the signal, and falls into a level again. The histogram of levels stays as it was, and
// where nothing is added no byte changes.
class DitheredSamples {
 public:
  DitheredSamples(const v1::Samples& samples, std::mt19937_64& random);

  // The samples' data with `signal` added, which is in units of their root mean square.
  [[nodiscard]] std::string with(std::span<const std::complex<float>> signal) const;

 private:
  void undo_rounding(const std::vector<uint8_t>& levels, std::mt19937_64& random);
  void undo_coarse_levels(const std::vector<uint8_t>& levels, std::mt19937_64& random);

  v1::Samples::Encoding encoding_;
  std::vector<float> parts_;       // Real, imaginary, real...
  std::vector<float> thresholds_;  // Between SETI@home's levels.
  float gain_ = 1;                 // From a signal's units to those of the parts.
};

}  // namespace chirpgrid
