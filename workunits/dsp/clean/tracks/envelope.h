// A model of a carrier's envelope: polynomials, end to end.
//
//   amplitude |  ____        ___---___
//             | |    |      |         --__|      pieces:  |----|------|----|---|--|
//             |_|    |______|             |__
//
// Pieces end at the carrier's edges, and are halved further while that fits enough more power. So a
// pure carrier takes one coefficient, and hides nothing beside it. One that fades, wanders or is
// keyed takes as much of the band as it really has.

#pragma once

#include <array>
#include <complex>
#include <random>
#include <vector>

#include "workunits/dsp/clean/tracks/baseband.h"

namespace chirpgrid::clean {

inline constexpr size_t kEnvelopeTerms = 16;
inline constexpr double kLeastSamplesATerm = 6;

struct EnvelopePiece {
  double first = 0;
  double end = 0;
  size_t terms = 0;
  // Of Legendre's polynomials, scaled to a mean square of 1 over the piece.
  std::array<std::complex<double>, kEnvelopeTerms> coefficients{};

  [[nodiscard]] double power() const;
};

struct EnvelopeLimits {
  double shortest_piece = 0;  // To which a stretch between edges may be halved.
  double samples_a_term = 0;  // At least. It limits how far from the carrier the fit reaches.
  double least_power = 0;     // That a term must have, besides standing out from the noise.
};

class Envelope {
 public:
  Envelope() = default;
  Envelope(const Baseband& baseband, const SampleRanges& edges, const EnvelopeLimits& limits);

  [[nodiscard]] const std::vector<EnvelopePiece>& pieces() const { return pieces_; }
  [[nodiscard]] double energy() const;
  // While it is on.
  [[nodiscard]] double usual_power() const;
  // For the samples from `first` on.
  void evaluate(int64_t first, std::span<Sample> values) const;

  // Each term took the noise's share with it. This gives as much made-up noise in the same shapes.
  [[nodiscard]] Envelope lost_noise(const Path& path, const NoiseMap& noise,
                                    std::mt19937_64& random) const;

 private:
  std::vector<EnvelopePiece> pieces_;  // In order. Between them the envelope is 0.
};

}  // namespace chirpgrid::clean
