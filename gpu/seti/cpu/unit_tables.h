// What is computed once for a unit, and then read by all threads.

#pragma once

#include <complex>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "gpu/cpu/rows.h"
#include "gpu/cpu/twiddles.h"
#include "gpu/seti/spectrum_means.h"
#include "workunits/dsp/fftw_plan.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid::cpu {

// The up to base_folds - 1 trial periods that have one profile length. They read nearly the same
// samples, and have the same thresholds.
struct PeriodFamily {
  uint32_t base_folds = 0;
  uint32_t profile_length = 0;
  uint32_t first_steps = 0;
  uint32_t last_steps = 0;
};

// All folds of a chunk of one length.
struct FoldTable {
  uint32_t levels = 0;
  std::vector<PeriodFamily> families;
  std::vector<double> thresholds;  // By family, then by level.
};

FoldTable make_fold_table(double pulse_threshold, uint32_t chunk_length);

// From here on a transform has enough lines to fill a Row, and two passes beat FFTW.
inline constexpr uint32_t kMinLongLength = kLineLength * kRowLanes;

// Short spectra are computed together, in blocks of this many samples.
inline constexpr uint32_t kMinBlockLength = 2048;

struct BeamTables {
  std::vector<float> weights;  // At the distance i - series_length, with a Row of zeros after them.
  std::vector<float>
      baseline_shares;  // By position: 1 / the points in its baseline, or 0 for none.
};

struct LengthTables {
  SpectrumMeans means;

  uint32_t block_length = 0;
  // A transform has twiddles if it is long, and otherwise a plan.
  std::optional<TransformTwiddles> twiddles;
  std::optional<FftwPlan<float>> block_transform;
  std::optional<CosineTwiddles> cosine_twiddles;
  std::optional<FftwPlan<float>> cosine_transform;

  BeamTables beam;
  FoldTable folds;
};

class UnitTables {
 public:
  // The plan must outlive this.
  UnitTables(const Plan& plan, std::span<const std::complex<double>> samples);

  [[nodiscard]] const Plan& plan() const { return *plan_; }

  // The columns 16 * index...16 * index + 15 of every line.
  [[nodiscard]] const ComplexRow* strip(uint32_t index) const {
    return &strips_[index * strip_stride_];
  }

  // Bit i % 32 of word i / 32 is set if the trace's term i is negative.
  [[nodiscard]] const uint32_t* trace_signs() const { return trace_signs_.data(); }

  // The first thread to ask makes them, so that the lengths are prepared in parallel.
  [[nodiscard]] const LengthTables& length(uint32_t length_index) const;

 private:
  struct Lazy {
    std::once_flag made;
    LengthTables tables;
  };

  const Plan* plan_;
  size_t strip_stride_;
  LargeVector<ComplexRow> strips_;
  std::vector<uint32_t> trace_signs_;
  mutable std::vector<Lazy> lengths_;
};

}  // namespace chirpgrid::cpu
