// What all five types of detection share.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <tuple>

#include "chirpgrid/v1/seti.pb.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

struct Place {
  uint32_t pair = 0;
  uint32_t bin = 0;
  uint32_t position = 0;
};

inline Place place_of(const v1::SetiRecord& record) {
  return {record.pair(), record.bin(), record.position()};
}

static_assert(Nomination::kSpike == v1::Detection::SPIKE &&
              Nomination::kAutocorrelation == v1::Detection::AUTOCORRELATION &&
              Nomination::kGaussian == v1::Detection::GAUSSIAN &&
              Nomination::kPulse == v1::Detection::PULSE &&
              Nomination::kTriplet == v1::Detection::TRIPLET);

// The record's coordinates, with no value.
Nomination nomination_at(const v1::SetiRecord& record);

// The plan must have cells, and must search the record's place.
uint32_t cell_of(const Plan& plan, const v1::SetiRecord& record);

// A detection with its coordinates, FFT length, chirp rate, time and frequencies filled in.
v1::SetiRecord locate_detection(const Plan& plan, v1::Detection::Type type, Place place,
                                double time_s);

// The time of the middle of a spectrum, which may lie between two.
double spectrum_time_s(const Plan& plan, uint32_t pair, double spectrum);

// Names the spectrum, series or chunk that is judged as one. These sort into the search's order.
std::tuple<uint32_t, int, uint32_t, uint32_t, bool> piece_key(const Nomination& place);

// Whether the search comes to `a` before `b`, by their coordinates. Within one spectrum, the
// stronger of two spikes or autocorrelations comes first.
bool found_before(const v1::SetiRecord& a, const v1::SetiRecord& b);

// Whether the plan searches for this type at this place, so that it is safe to compute there.
bool is_searched(const Plan& plan, v1::Detection::Type type, Place place);

// What float64 holds a device's nominations to.

// A screening cannot have come from a sound device.
class WrongScreening : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Whether the range has this place, so that it is safe to compute there.
bool is_in_plan(const Plan& plan, PairRange range, const Nomination& nomination);

// Throws WrongScreening unless the true value lies where the nomination says.
void check_value(const Nomination& nomination, double value);

}  // namespace chirpgrid
