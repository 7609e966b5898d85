#include "workunits/tones/filterbank/strong/dc_spikes.h"

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int64_t kLeastFineChannels = 8;
constexpr double kSpikeSigmas = 5;
constexpr double kMostNeighbourShare = 0.6;  // A window before the FFT leaves up to half there.
constexpr int kMostTriedRows = 32;
constexpr size_t kMostTriedSpikes = 16;

// A median, so that a tone which passes by does not count.
double steady_sigmas(const Meter& meter, int bin) {
  std::vector<float> sigmas;
  const int rows = meter.powers().rows();
  const int group = (rows + kMostTriedRows - 1) / kMostTriedRows;
  for (int first = 0; first < rows; first += group) {
    Excess excess;
    for (int row = first; row < std::min(first + group, rows); ++row) {
      excess.add(meter.excess({row, static_cast<double>(bin)}));
    }
    sigmas.push_back(static_cast<float>(excess.sigmas()));
  }
  return clean::median_of(sigmas) * std::sqrt(sigmas.size());
}

bool is_spike(const Meter& meter, int bin) {
  const double own = steady_sigmas(meter, bin);
  if (own < kSpikeSigmas) return false;
  const double below = steady_sigmas(meter, bin - 1);
  const double above = steady_sigmas(meter, bin + 1);
  return std::max(below, above) < kMostNeighbourShare * own &&
         std::abs(below - above) < 0.03 * own + 2 * kSpikeSigmas;
}

// The spike is in channel N/2 of N as they were made. Counted from the other end, that is N/2 - 1.
std::vector<int> middles_of(int64_t fine_channels, int64_t middle, int64_t first_channel,
                            int bins) {
  std::vector<int> middles;
  for (int64_t bin = ((middle - first_channel) % fine_channels + fine_channels) % fine_channels;
       bin < bins; bin += fine_channels) {
    middles.push_back(static_cast<int>(bin));
  }
  return middles;
}

bool are_spikes(const Meter& meter, const std::vector<int>& bins) {
  const size_t tried = std::min(bins.size(), kMostTriedSpikes);
  size_t misses = 0;
  for (size_t i = 0; i < tried; ++i) {
    // An odd step keeps the sample from holding only the spikes of a wider coarse channel.
    const int bin = bins[i * ((bins.size() / tried - 1) | 1) % bins.size()];
    misses += is_spike(meter, bin) ? 0 : 1;
    if (4 * misses > tried) return false;
  }
  return tried > 0;
}

std::vector<int64_t> possible_widths(int64_t number) {
  std::vector<int64_t> divisors;
  for (int64_t small = 1; small * small <= number; ++small) {
    if (number % small != 0) continue;
    for (const int64_t divisor : {small, number / small}) {
      if (divisor >= kLeastFineChannels) divisors.push_back(divisor);
    }
  }
  std::ranges::sort(divisors);
  return divisors;
}

std::vector<int> find_dc_bins(const Meter& meter, const SpectraShape& shape,
                              int64_t first_channel) {
  const int bins = meter.powers().bins();
  if (shape.fine_channels && *shape.fine_channels >= kLeastFineChannels) {
    const int64_t fine = *shape.fine_channels;
    const int64_t middle = shape.stored_falling ? shape.channels - 1 - fine / 2 : fine / 2;
    std::vector<int> middles = middles_of(fine, middle, first_channel, bins);
    // A file that was cut or turned round may still have the old header.
    if (std::ranges::any_of(middles,
                            [&](int bin) { return steady_sigmas(meter, bin) > kSpikeSigmas; })) {
      return middles;
    }
  }
  for (const int64_t fine : possible_widths(shape.channels)) {
    for (const int64_t middle : {(fine - 1) / 2, fine / 2}) {
      std::vector<int> middles = middles_of(fine, middle, first_channel, bins);
      if (are_spikes(meter, middles)) return middles;
    }
  }
  return {};
}

}  // namespace

void remove_dc_spikes(const SpectraShape& shape, int64_t first_channel, Window& window) {
  const Meter meter = window.meter();
  const int rows = window.powers.rows();
  for (const int bin : find_dc_bins(meter, shape, first_channel)) {
    const double own = steady_sigmas(meter, bin);
    Finding spike{.stretches = {}, .width = 1, .excess = {}, .is_dc = true};
    BinRange bins{bin, bin + 1};
    const auto is_raised = [&](int other) {
      const double sigmas = steady_sigmas(meter, other);
      return sigmas > kSpikeSigmas / 2 && sigmas < own;
    };
    while (bins.count() < 5 && is_raised(bins.first - 1) && is_raised(bins.end)) {
      bins = {bins.first - 1, bins.end + 1};
    }
    for (int row = 0; row < rows; ++row) {
      spike.excess.add(meter.excess({row, bins.middle(), static_cast<double>(bins.count())}));
      window.powers.blank(row, bins);
    }
    if (power_of(spike.excess, window.noise) < window.least_power) continue;
    const Course course{(rows - 1) / 2.0, static_cast<double>(bin), 0, 0.1, 0.2 / rows};
    const double power =
        spike.excess.sum / spike.excess.bins * bins.count() * window.noise.levels[bin];
    spike.stretches.push_back({course, 0, rows, power});
    window.findings.push_back(std::move(spike));
  }
}

}  // namespace chirpgrid::tones::filterbank
