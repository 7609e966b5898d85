// What is computed once for a unit, and then read by all threads.

#pragma once

#include <complex>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "gpu/seti/spectrum_means.h"
#include "workunits/dsp/lanes/rows.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/seti/screen/spectra.h"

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

struct BeamTables {
  std::vector<float> weights;  // At the distance i - series_length, with a Row of zeros after them.
  std::vector<float> root_weights;  // By distance, up to half_width.
  std::vector<float>
      baseline_shares;  // By position: 1 / the points in its baseline, or 0 for none.
};

struct LengthTables {
  SpectrumMeans means;
  std::optional<LengthScreen> screen;
  BeamTables beam;
  FoldTable folds;
};

class UnitTables {
 public:
  // The plan must outlive this.
  UnitTables(const Plan& plan, SampleView samples);

  [[nodiscard]] const Plan& plan() const { return *plan_; }

  // The first thread to ask makes them, so that the lengths are prepared in parallel.
  [[nodiscard]] const LengthTables& length(uint32_t length_index) const;

 private:
  struct Lazy {
    std::once_flag made;
    LengthTables tables;
  };

  const Plan* plan_;
  ScreenSamples samples_;
  mutable std::vector<Lazy> lengths_;
};

}  // namespace chirpgrid::cpu
