// From one band's samples to its own bins, as a unit holds them. Each row is moved in frequency,
// transformed, levelled to its noise and rounded. A later polarisation then loses what it shares
// with the earlier ones.
//
// Clients repeat this and must get the server's bytes, on any processor. So it is all in float64,
// whose differences change a rounding in about one unit of ten million.

#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chirpgrid/v1/tones.pb.h"
#include "workunits/dsp/fftw_plan.h"
#include "workunits/recordings/stream.h"

namespace chirpgrid::tones {

using BandRecipe = v1::ToneRecipe::Band;

struct BandSpectra {
  std::string bytes;          // Two for each of the band's bins, in each of its spectra.
  std::vector<bool> is_made;  // For each spectrum.
};

// For one thread at a time.
class RowTransform {
 public:
  // Gives a piece's samples, or nothing if its source is not at hand.
  using PieceReader = std::function<std::optional<std::string>(const v1::ToneRecipe::Piece&)>;

  explicit RowTransform(int64_t row_frames);

  [[nodiscard]] int64_t row_frames() const { return std::ssize(series_); }
  // The recipe's pieces and bins must fit a row.
  BandSpectra transform(const BandRecipe& band, int64_t polarisations, const PieceReader& read);

 private:
  void make_phasors(double turns_per_frame);
  // Says whether all its pieces were at hand.
  bool transform_row(const v1::ToneRecipe::Spectrum& spectrum, const PieceReader& read,
                     std::span<char> bytes);

  std::optional<FftwPlan<double>> plan_;  // Unless the length is a power of two.
  std::vector<std::complex<double>> phasors_;
  std::vector<std::complex<double>> series_;
  std::vector<std::complex<double>> bins_;
};

// Polarised noise and crosstalk are the same in both polarisations, and would count twice in a sum.
// This takes from one finished row what it clearly shares with another's.
void decorrelate(std::span<const char> other, std::span<char> row);

// Those of a unit's bins that the band gives. The count is 0 if there are none.
SampleRange bins_in_unit(const BandRecipe& band, int64_t unit_bins);
void copy_to_unit(const BandRecipe& band, const BandSpectra& spectra, int64_t unit_bins,
                  std::string& samples);

}  // namespace chirpgrid::tones
