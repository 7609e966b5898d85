// One signal of a test unit. It is no tone added to the noise, but the noise itself made stronger
// in the very bins that one detection is computed from, with their phases kept. That is what a
// false alarm looks like. It shows at few other rates and lengths, and its strength can be set
// exactly.

#pragma once

#include <complex>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// Those that have the search, and room for such a signal.
std::vector<uint32_t> pairs_to_plant_at(const Plan& plan, v1::Detection::Type type);

class TestSignal {
 public:
  // Draws its place and margin. The plan must have a pair for it. It has no strength yet.
  TestSignal(const Plan& plan, v1::Detection::Type type, std::mt19937_64& random);

  [[nodiscard]] v1::Detection::Type type() const { return place_.type(); }
  void raise_margin(double factor) { margin_ *= factor; }

  // `unit` holds the signal as it is now. This changes it by what it lacks or has too much.
  void correct(const PreparedUnit& unit);

  // In units of the samples' root mean square.
  void add_to(std::span<std::complex<float>> sum) const;

  // Nothing unless every correct search of `unit` finds it.
  [[nodiscard]] std::optional<v1::SetiRecord> detection(const PreparedUnit& unit) const;

 private:
  void correct_spike(const PreparedUnit& unit);
  void correct_autocorrelation(const PreparedUnit& unit);
  void correct_gaussian(const PreparedUnit& unit);
  void correct_pulse(const PreparedUnit& unit);
  void correct_triplet(const PreparedUnit& unit);

  // In its bin. A negative power takes some away.
  void add_power(const PreparedUnit& unit, uint32_t spectrum, double power);
  // `change` turns a spectrum's amplitudes into what is to be added to them.
  template <class Change>
  void change_spectrum(const PreparedUnit& unit, uint32_t spectrum, Change change);

  v1::SetiRecord place_;                    // Only its coordinates.
  std::vector<uint32_t> bursts_;            // Of a pulse or triplet: spectra within the chunk.
  double margin_;                           // Its strength over its threshold.
  std::vector<std::complex<float>> added_;  // To each sample of the unit.
};

}  // namespace chirpgrid
