// A unit that has been searched, and what an analysis says that its result means.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/cleaning.pb.h"
#include "chirpgrid/v1/plots.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/detection_types.h"
#include "workunits/signals/events/unit_row.h"
#include "workunits/signals/hit.h"

namespace chirpgrid {

// How deep the search of a unit goes.
struct SearchDepth {
  double max_drift_hz_per_s = 0;  // The fastest that any FFT length is searched to, either way.
  uint32_t longest_fft_length = 0;
  double longest_fft_s = 0;
  std::map<v1::Detection::Type, double> thresholds{};  // For each type that is sought.
  // The tone that is found half of the time if it lasts for the unit, over the noise in 1 Hz. It is
  // absent if no tones are sought.
  std::optional<double> weakest_cn0_db_hz{};
  // For a search that sums spectra along paths: how long a sum lasts, and the power that passes.
  std::optional<double> summed_s{};
  std::optional<double> sum_threshold{};
};

struct SearchedUnit {
  UnitFrame frame;
  v1::Unit settings;
  std::string records{};    // Its result as rechecked. Only its analysis reads these.
  v1::Cleaning cleaning{};  // What the split took out before the search.
};

inline bool holds_spectra(const v1::Unit& unit) {
  return unit.samples().encoding() == v1::Samples::SPECTRA_COMPLEX_INT8 ||
         unit.samples().encoding() == v1::Samples::SPECTRA_POWER_UINT8;
}

// What the pictures of a signal are drawn from.
struct SignalToDraw {
  Signal signal;
  // It has its samples' data only if that shows the recording, or all of it that was not cleaned.
  SearchedUnit unit;
  uint32_t detection = 0;  // The index of the one that gives the signal its type.
  bool was_cleaned = false;
  std::string recorded_samples{};  // If it was cleaned. These and the unit's may be gone.
};

// Without samples there is no waterfall and no spectrum, but there may still be a shape.
struct SignalPictures {
  v1::SignalPlots plots;
  std::string png;  // The waterfall.
};

// Analysis::result_reader gives it. It has no state, so any thread may call it.
class ResultReader {
 public:
  virtual ~ResultReader() = default;

  [[nodiscard]] virtual std::vector<v1::Detection> candidates(const std::string& records) const = 0;
  // Sorts the candidates into signals, each with its most evident hit first. Unless an analysis
  // knows better, each candidate is a signal.
  [[nodiscard]] virtual std::vector<Hits> merge_candidates(const SearchedUnit& unit) const;
  [[nodiscard]] virtual SignalPictures draw(const SignalToDraw& source) const;

  // The rows of a unit that holds a filterbank's powers. With `recorded`, as they were before
  // cleaning. Throws InputError if the samples are damaged.
  [[nodiscard]] virtual std::vector<UnitRow> power_rows(const SearchedUnit& /*unit*/,
                                                        const std::string& /*recorded*/) const {
    return {};
  }
  [[nodiscard]] virtual SearchDepth depth(const v1::Unit& /*settings*/) const { return {}; }
  // How many polarisations a recording's unit holds, from that of its own stream up.
  [[nodiscard]] virtual int polarisations(const v1::Unit& /*settings*/) const { return 1; }
  // Whether the result had no room for more candidates, so that weaker ones may be missing.
  [[nodiscard]] virtual bool is_full(const SearchedUnit& /*unit*/) const { return false; }
};

// The result's candidates and then the cleaning's strong signals, which is what Hit::index counts.
std::vector<v1::Detection> detections_of(const ResultReader& reader, const SearchedUnit& unit);

// The fields that any detection has. The others are those of a tone that lasts for one spectrum.
Hit hit_of(const v1::Detection& detection, uint32_t index, const SearchedUnit& unit);

// The unit's piece of each signal. Signals that lie wholly outside its frame are left out, since
// they are a neighbour's or lie in made-up noise.
std::vector<Hits> pieces_of(const ResultReader& reader, const SearchedUnit& unit);

}  // namespace chirpgrid
