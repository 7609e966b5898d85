// The launches of the tone search. Their twins are in workunits/tones/screen/.

#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "workunits/tones/plan/paths.h"

namespace chirpgrid::cuda {

// The planes of some fans, one after the other, sheared as for their trial. A filterbank's fans
// share one, of floats. The many planes of voltages have 16 bits a value (short_powers.cuh).
struct PlaneView {
  void* values = nullptr;
  int32_t stride = 0;  // From row to row. It is even.
  tones::Shear shear;
};

struct PowerPlaneJob {
  PlaneView plane;
  int32_t width = 0;
  const uint8_t* samples = nullptr;
  int32_t bins = 0;
  const float* weights = nullptr;  // 2 * reach + 1 for each point of a group.
  int32_t reach = 0;
  int32_t group_bins = 1;
  int32_t points_a_group = 1;
};
void make_power_plane(const PowerPlaneJob& job, cudaStream_t stream);

// Some of a unit's spectra on their way to tiles. Each is `length` values of `work`, and its bin 0
// lies `pad_bins` in. Every transform here has a positive exponent, so a series in time is kept as
// its conjugate, whose transform is the conjugate of the bins.
struct CoarseJob {
  float2* work = nullptr;
  int32_t length = 0;
  int32_t pad_bins = 0;
  int32_t first_spectrum = 0;
  int32_t spectra = 0;
};
// A transform follows each of these two.
void unpack_spectra(const CoarseJob& job, const char2* samples, int32_t bins, int32_t all_spectra,
                    cudaStream_t stream);
void dechirp_series(const float2* series, const CoarseJob& job, int32_t chirp_bins,
                    cudaStream_t stream);

struct TileView {
  float2* series = nullptr;  // By spectrum, then by tile.
  int32_t tiles_a_row = 0;
  int32_t polarisations = 1;
};
void cut_tiles(const CoarseJob& job, const TileView& tiles, tones::Shear shear,
               cudaStream_t stream);

// `phasors` are tones::tile_phasors from the first fan's on.
void make_voltage_planes(const TileView& tiles, const float2* phasors, int32_t fans,
                         const PlaneView& planes, cudaStream_t stream);

// A block of the sums takes this many points,
inline constexpr int32_t kSumBlockPoints = 512;
// and this many values of each row, which may reach past the row's last. A cell's paths part by at
// most 1.5 points a drift.
inline constexpr int32_t kSumBlockValues = kSumBlockPoints + 2 * tones::kCellDrifts;

struct PathSumJob {
  PlaneView planes{};
  bool of_voltages = false;
  const tones::Fan* all_fans = nullptr;
  int32_t first_fan = 0;
  int32_t fans = 0;
  int32_t most_drifts = 0;
  int32_t points = 0;
  int32_t stripe_points = 0;  // A multiple of kSumBlockPoints.
  float least_nominated = 0;
  float* trace = nullptr;  // Of the trial's stripes. It must start at 0.
  tones::Nomination* nominations = nullptr;
  uint32_t* count = nullptr;  // It goes on rising once there is no more room.
  uint32_t room = 0;
};
void sum_paths(const PathSumJob& job, cudaStream_t stream);

}  // namespace chirpgrid::cuda
