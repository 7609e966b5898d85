#include "workunits/tones/filterbank/read_powers.h"

#include <cmath>
#include <cstring>

#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int64_t kValuesReadAtOnce = 1 << 20;
constexpr int kSampledPowers = 2048;
constexpr double kDeadByChance = 1e-10;  // No likelier run of zeros is taken for a dead channel.
constexpr int kLeastDeadRun = 64;

void read_rows(const SpectraSource& source, const UnitCut& cut, Powers& powers) {
  const auto bins = static_cast<size_t>(powers.bins());
  source.read(cut.spectra, cut.window, {powers[0], bins * powers.rows()});
  if (bins % kCellBins == 0) return;
  for (int row = powers.rows() - 1; row > 0; --row) {
    std::memmove(powers[row], powers[0] + row * bins, bins * sizeof(float));
  }
}

CHIRPGRID_WIDE_VECTORS void add_spectrum(const float* spectrum, std::span<double> sums,
                                         float* counts) {
  for (size_t bin = 0; bin < sums.size(); ++bin) {
    const bool is_finite = std::abs(spectrum[bin]) < INFINITY;
    sums[bin] += is_finite ? spectrum[bin] : 0;
    counts[bin] += is_finite ? 1 : 0;
  }
}

// Returns the share of the spectra that were recorded.
float average_row(const SpectraSource& source, SampleRange spectra, SampleRange channels,
                  std::vector<float>& block, float* row) {
  std::vector<double> sums(channels.count);
  std::vector<float> counts(channels.count);
  const int64_t at_once = std::max<int64_t>(kValuesReadAtOnce / channels.count, 1);
  for (int64_t first = spectra.first; first < spectra.end(); first += at_once) {
    const int64_t count = std::min(at_once, spectra.end() - first);
    block.resize(count * channels.count);
    source.read({first, count}, channels, block);
    for (int64_t i = 0; i < count; ++i) {
      const auto spectrum = std::span(block).subspan(i * channels.count, channels.count);
      const bool is_flagged =
          channels.count >= kLeastDeadRun &&
          std::ranges::equal(spectrum.subspan(1), spectrum.first(channels.count - 1));
      if (!is_flagged) add_spectrum(spectrum.data(), sums, counts.data());
    }
  }
  // A mean of far fewer spectra than its neighbours' would be too noisy for the thresholds.
  const float least = std::max(0.75F * std::ranges::max(counts), 1.0F);
  for (size_t bin = 0; bin < sums.size(); ++bin) {
    row[bin] = counts[bin] < least ? NAN : static_cast<float>(sums[bin] / counts[bin]);
  }
  return std::ranges::max(counts) / static_cast<float>(spectra.count);
}

void average_rows(const SpectraSource& source, const UnitCut& cut, Powers& powers,
                  std::span<float> recorded_shares) {
  std::vector<float> block;
  for (int row = 0; row < cut.rows; ++row) {
    const int64_t first = cut.spectra.first + row * cut.spectra_a_row;
    const int64_t count = row + 1 < cut.rows ? cut.spectra_a_row : cut.spectra.end() - first;
    recorded_shares[row] = average_row(source, {first, count}, cut.window, block, powers[row]);
  }
}

// Powers from all over the window, in rising order.
struct Census {
  std::vector<float> values;  // Those that are finite and not zero.
  int zeros = 0;

  [[nodiscard]] double quantile(double share) const {
    return values[static_cast<size_t>(share * static_cast<double>(values.size()))];
  }
};

Census take_census(const Powers& powers) {
  Census census;
  const int64_t all = int64_t{powers.rows()} * powers.bins();
  const int64_t count = std::min<int64_t>(all, kSampledPowers);
  for (int64_t i = 0; i < count; ++i) {
    // The squares keep it from falling in step with the coarse channels.
    const int64_t place = i * all / count + i * i % (all / count);
    const float value = powers[static_cast<int>(place / powers.bins())][place % powers.bins()];
    census.zeros += value == 0 ? 1 : 0;
    if (std::isfinite(value) && value != 0) census.values.push_back(value);
  }
  std::ranges::sort(census.values);
  return census;
}

bool has_few_values(const Census& census) {
  size_t repeats = 0;
  for (size_t i = 1; i < census.values.size(); ++i) {
    repeats += census.values[i] == census.values[i - 1] ? 1 : 0;
  }
  return 4 * repeats > census.values.size();
}

// Whether noise reaches down to zero, and may land on it.
bool are_zeros_noise(const Census& census) {
  const float lowest = census.values.front();
  const auto next = std::ranges::upper_bound(census.values, lowest);
  const bool is_first_step = next == census.values.end() || lowest <= 2 * (*next - lowest);
  return is_first_step || lowest < 0.35 * census.quantile(0.5);
}

// Where zeros are noise too, only very many in a line are a sign of flagging.
void blank_dead_lines(const Census& census, Powers& powers) {
  const double zero_share =
      std::min((census.zeros + 1.0) / (census.zeros + std::ssize(census.values)), 0.6);
  if (std::pow(zero_share, powers.rows()) < kDeadByChance) {
    for (int bin = 0; bin < powers.bins(); ++bin) {
      int row = 0;
      while (row < powers.rows() && powers[row][bin] == 0) ++row;
      if (row < powers.rows()) continue;
      while (row-- > 0) powers[row][bin] = NAN;
    }
  }
  for (int row = 0; row < powers.rows(); ++row) {
    // Any long enough run holds one of these bins.
    float* const first = powers[row];
    for (int bin = 0; bin < powers.bins(); bin += kLeastDeadRun) {
      BinRange run{bin, bin};
      while (run.end < powers.bins() && first[run.end] == 0) ++run.end;
      while (run.count() > 0 && run.first > 0 && first[run.first - 1] == 0) --run.first;
      if (run.count() >= kLeastDeadRun) std::fill_n(first + run.first, run.count(), NAN);
    }
  }
}

// Powers whose level was subtracted get back one that suits their scatter. Gains then multiply them
// as they do any others.
double offset_for(const Census& census, double nominal_degrees_of_freedom) {
  constexpr double kMostLevelOverScatter = 1000;  // More would cost the floats their precision.
  if (census.quantile(0.01) >= 0) return 0;
  const double scatter = (census.quantile(0.84) - census.quantile(0.16)) / 2;
  const double level =
      scatter * std::min(std::sqrt(nominal_degrees_of_freedom / 2), kMostLevelOverScatter);
  return std::max(level - census.quantile(0.5), -1.5 * census.quantile(0.01));
}

CHIRPGRID_WIDE_VECTORS void rescale(std::span<float> row, float offset, float scale,
                                    float for_zeros) {
  for (float& value : row) value = value == 0 ? for_zeros : (value + offset) * scale;
}

}  // namespace

PowersFacts read_powers(const SpectraSource& source, const UnitCut& cut,
                        double nominal_degrees_of_freedom, Powers& powers, Cells& cells) {
  powers.resize(cut.rows, static_cast<int>(cut.window.count));
  PowersFacts facts{.recorded_shares = std::vector<float>(cut.rows, 1)};
  cut.spectra_a_row == 1 ? read_rows(source, cut, powers)
                         : average_rows(source, cut, powers, facts.recorded_shares);

  Census census = take_census(powers);
  if (census.values.empty()) census.values.push_back(1);
  facts.has_few_values = has_few_values(census);
  const bool zeros_are_noise = facts.has_few_values && are_zeros_noise(census);
  if (zeros_are_noise) blank_dead_lines(census, powers);

  const double offset = offset_for(census, nominal_degrees_of_freedom);
  const double typical = census.quantile(0.5) + offset;
  const bool is_rescaled = offset != 0 || typical < 1e-6 || typical > 1e12;
  const double scale = is_rescaled && typical > 0 ? 1 / typical : 1;
  const DeadPowers dead{!zeros_are_noise && !is_rescaled,
                        zeros_are_noise ? -INFINITY : static_cast<float>(typical * scale)};
  cells.resize(powers);
  for (int row = 0; row < powers.rows(); ++row) {
    std::fill(powers[row] + powers.bins(), powers[row + 1], NAN);
    if (is_rescaled) {
      rescale({powers[row], powers[row + 1]}, static_cast<float>(offset), static_cast<float>(scale),
              zeros_are_noise ? static_cast<float>(offset * scale) : NAN);
    }
    measure_new_row(powers, row, dead, cells);
    if (std::ranges::none_of(std::span(cells.counts[row], powers.cells()),
                             [](float count) { return count > 0; })) {
      facts.recorded_shares[row] = 0;
    }
  }
  return facts;
}

}  // namespace chirpgrid::tones::filterbank
