#pragma once

#include <cstdint>
#include <string_view>

namespace chirpgrid {

namespace v1 {
class Unit;
}

inline constexpr std::string_view kNarrowbandName = "narrowband";
inline constexpr uint32_t kUnitFormatVersion = 1;
inline constexpr uint32_t kResultFormatVersion = 1;
inline constexpr uint32_t kNarrowbandSearchVersion = 1;
inline constexpr uint32_t kStrongestSearchVersion = 2;  // It adds the strongest rule.

inline constexpr uint32_t kMinSamples = 1U << 12;
inline constexpr uint32_t kMaxSamples = 1U << 20;
inline constexpr uint32_t kMinFftLength = 8;
inline constexpr uint32_t kMaxPairs = 2'000'000;
inline constexpr uint32_t kMaxSignals = 100'000;
inline constexpr uint32_t kMaxCellsAcrossBand = 4096;
inline constexpr uint32_t kMaxCellsInTime = 64;
inline constexpr uint32_t kMaxGaussianSeriesLength = 256;
inline constexpr uint32_t kMinPulseChunkLength = 8;
inline constexpr uint32_t kMaxPulseChunkLength = 65'000;  // Folds must fit half precision's range.
inline constexpr uint32_t kMaxChunksOverOneSpectrum = 8;
inline constexpr double kMaxOperations = 1e15;  // About 30 real units.

// Throws InputError, naming the setting, unless each of the unit's settings makes sense on its own.
// It does not look at the samples' data. make_plan calls it, and checks the limits that depend on
// several settings.
void check_settings(const v1::Unit& unit);

}  // namespace chirpgrid
