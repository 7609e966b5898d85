// Made-up units, for tests, the benchmark and the demo.

#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chirpgrid/v1/seti.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// A signal, in the terms in which the search should report it. By type, it is:
//   spike            a tone that lasts one spectrum
//   autocorrelation  an echo that lasts one spectrum; frequency and chirp rate are not used
//   Gaussian         a tone that rises and falls as the beam passes over it
//   triplet          three bursts, each one spectrum long
//   pulse            a train of such bursts, which lasts one and a half chunks
struct PlantedSignal {
  v1::Detection::Type type = v1::Detection::SPIKE;
  uint32_t fft_length = 0;  // One of the unit's.
  double start_frequency_hz = 0;
  double chirp_rate_hz_per_s = 0;
  double time_s = 0;    // Of its middle.
  double period_s = 0;  // For an autocorrelation, the delay.
  double power = 0;     // At its peak, over the noise in one bin.
};

// `samples` hold noise of power 1, of which quantising will keep the share `efficiency`. The signal
// is made stronger to make up for that.
void add_signal(const Plan& plan, const PlantedSignal& signal, double efficiency,
                std::span<std::complex<double>> samples);

// The strongest of the result's detections that have the signal's type, FFT length, frequency, time
// and period, as nearly as that FFT length can tell.
std::optional<v1::SetiRecord> find_planted(const Plan& plan, const PlantedSignal& signal,
                                           const v1::Result& result);

enum class TelescopeMotion { kDrifting, kTracking };

// Every made-up unit lasts 107 s, as Arecibo's did, so one with fewer samples is a narrower band of
// the same observation. Its FFT lengths run from 8 to an eighth of its samples. The defaults give
// about 200 pairs, which a CPU searches in a fraction of a second.
struct UnitRecipe {
  std::string name = "made-up";
  uint64_t seed = 1;
  uint32_t sample_count = 1 << 15;  // A power of two, from 4096.
  v1::Samples::Encoding encoding = v1::Samples::COMPLEX_INT8;
  TelescopeMotion motion = TelescopeMotion::kDrifting;
  double max_chirp_hz_per_s = 0.1;  // Each Hz/s adds about 2000 pairs.
  // A strong signal is found many times over, at neighbouring rates and lengths.
  uint32_t max_signals = 2000;
  // The production limit of 1.42 turns away some strong Gaussians, by the luck of the noise.
  double gaussian_chi_square_threshold = 2.2;
  uint32_t cells_across_band = 0;  // If not 0, the unit is searched by the strongest rule.
};

// Full size, with the settings of SETI@home's last years.
UnitRecipe production_recipe(TelescopeMotion motion);

// The unit without its samples' data.
v1::Unit made_up_settings(const UnitRecipe& recipe);

// Noise and these signals. The same arguments give the same unit.
v1::Unit make_up_unit(const UnitRecipe& recipe, const std::vector<PlantedSignal>& signals = {});

// One signal of each type that the unit is searched for (a tracking unit has no Gaussians), well
// over its threshold. Under 65536 samples, coarse encodings may clip a pulse or triplet too much.
std::vector<PlantedSignal> one_signal_of_each_type(const UnitRecipe& recipe);

}  // namespace chirpgrid
