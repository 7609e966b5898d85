// One record of somebody else's result, recomputed in float64 from its coordinates alone.

#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "workunits/seti/exact/findings.h"
#include "workunits/seti/exact/gaussians.h"
#include "workunits/seti/exact/peaks.h"
#include "workunits/seti/exact/pulses.h"

namespace chirpgrid {

// Honest searches differ by rounding. Within this share of a threshold, or of a rival for the same
// place, a record is right whether it is there or not.
inline constexpr double kRecheckSlack = 1e-7;

// Whether a correct search reports a record.
enum class Standing : uint8_t {
  kNo,
  kBorderline,
  kUnknown,  // It would take much of the search to tell.
  kYes,
};

// All of a record's coordinates, to compare and sort by.
using RecordKey = std::tuple<int, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t>;
RecordKey record_key(const v1::SetiRecord& record);

// The share by which honest searches may differ in a score.
double score_slack(v1::Detection::Type type);

// Whether `score` is over `rival` by more than honest searches differ.
bool clearly_beats(v1::Detection::Type type, double score, double rival);

// It keeps what the last record needed, so take records in order. For one thread.
class RecordChecker {
 public:
  explicit RecordChecker(const PreparedUnit& unit) : unit_(unit) {}

  // The coordinates may be anything. There is no record where nothing is searched for.
  std::optional<v1::SetiRecord> recompute(const v1::SetiRecord& claim);

  // The rest take what recompute gave. A pulse is judged by its own fold alone.
  bool may_be_reported(const v1::SetiRecord& record);
  Standing standing(const v1::SetiRecord& record);

  // Whether a Gaussian competes for best signal in a search that reported these detections.
  bool may_be_eligible(const v1::SetiRecord& gaussian, const v1::Result& result);
  Standing eligibility(const v1::SetiRecord& gaussian, const v1::Result& result);

 private:
  using SeriesPlace = std::pair<uint32_t, uint32_t>;  // Pair and bin.

  PairPowers& powers(uint32_t pair);
  const SpectrumPeaks& peaks(const v1::SetiRecord& record);
  const Chunk& chunk(const v1::SetiRecord& record);
  const GaussianSeries& series(const v1::SetiRecord& record);
  std::optional<FoldPeak> fold(const v1::SetiRecord& record);

  [[nodiscard]] bool is_surely_strongest(const v1::SetiRecord& spike) const;
  bool is_fitted_as_usual(const v1::SetiRecord& gaussian);
  Standing fitted(const v1::SetiRecord& gaussian);
  SeriesPlace first_fitted_series();
  const PreparedUnit& with_shifted_screens(double slack);

  const PreparedUnit& unit_;
  std::optional<PairPowers> powers_;
  std::optional<SpectrumPeaks> peaks_;
  std::tuple<int, uint32_t, uint32_t> peaks_place_;
  std::optional<Chunk> chunk_;
  std::optional<GaussianSeries> series_;
  SeriesPlace series_place_;
  PulseFolder folder_;
  std::optional<PreparedUnit> shifted_;
  std::optional<SeriesPlace> first_fitted_;
};

}  // namespace chirpgrid
