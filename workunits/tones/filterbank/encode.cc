#include "workunits/tones/filterbank/encode.h"

#include <cstring>
#include <random>
#include <utility>

#include "workunits/dsp/vectors.h"
#include "workunits/tones/filterbank/recorded_powers.h"
#include "workunits/tones/plan/paths.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kEncodedAtOnce = 2048;
constexpr double kWidestNarrowbandHz = 60;
constexpr double kWidestNarrowbandBins = 3;
constexpr double kDimmedShare = 0.4;  // Of a weak tone's power.
constexpr double kFastestDriftHzPerS = 1e6;

// What is added before the fraction is dropped.
const std::vector<float>& roundings(bool dither) {
  static const std::vector<float> kHalves(size_t{2} * kEncodedAtOnce, kPowerMean + 0.5F);
  static const std::vector<float> kRandom = [] {
    std::vector<float> values(kHalves.size());
    std::mt19937 random(1);
    // In pairs, so that any run of them has a mean of a half.
    for (size_t i = 0; i < values.size(); i += 2) {
      const float fraction = (static_cast<float>(random() >> 20) + 0.5F) / 4096;
      values[i] = kPowerMean + fraction;
      values[i + 1] = kPowerMean + 1 - fraction;
    }
    return values;
  }();
  return dither ? kRandom : kHalves;
}

// Whole cells of one row. `steps` are the bytes to a share of the level, for each cell.
CHIRPGRID_WIDE_VECTORS void encode_cells(const Window& window, int row, BinRange cells,
                                         const float* steps, const float* rounding, char* bytes) {
  using Bytes [[gnu::vector_size(4 * kLanes)]] = char;
  const Floats* powers = as_vectors(window.powers[row] + cells.first * kCellBins);
  const Floats* inverse_levels = as_vectors(&window.noise.inverse_levels[cells.first * kCellBins]);
  const float inverse_gain = 1 / window.noise.gains[row];
  const float row_steps = 1 / window.noise.row_scatters[row];
  for (int cell = 0; cell < cells.count(); ++cell) {
    Integers halves[2];
    for (int half = 0; half < 2; ++half) {
      const int i = 2 * cell + half;
      Floats value = (powers[i] * inverse_levels[i] * inverse_gain - 1) * (steps[cell] * row_steps);
      value = (value > -INFINITY ? value : 0) + as_vectors(rounding)[i];
      value = value > 0 ? value : 0;
      halves[half] = __builtin_convertvector(value < 255 ? value : 255, Integers);
    }
    const auto lowest = __builtin_shufflevector(Bytes(halves[0]), Bytes(halves[1]), 0, 4, 8, 12, 16,
                                                20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60);
    std::memcpy(bytes + cell * kCellBins, &lowest, kCellBins);
  }
}

double level_along(const Stretch& stretch, const Window& window) {
  double sum = 0;
  for (int row = stretch.first_row; row < stretch.end_row; ++row) {
    sum += window.noise.levels[window.meter().nearest_bin(stretch.course.at(row))];
  }
  return sum / (stretch.end_row - stretch.first_row);
}

// A first level that was too low can make a line of nothing, and this is then not positive.
double power_over_level(const Stretch& stretch, const Window& window) {
  return stretch.power + stretch.bins * (stretch.level - level_along(stretch, window));
}

double final_power_of(const Finding& finding, const Window& window) {
  const Stretch& stretch = finding.stretches.front();
  Excess excess = finding.excess;
  if (stretch.bins > 0) {
    const float scatter =
        window.noise.cell_scatters[window.meter().nearest_bin(stretch.course.bin) / kCellBins];
    excess.sum *= stretch.level * stretch.scatter / (level_along(stretch, window) * scatter);
  }
  return std::max(power_of(excess, window.noise), window.least_power);
}

double cn0_hz_of(const Stretch& stretch, const Window& window) {
  const Noise& noise = window.noise;
  const int cell = window.meter().nearest_bin(stretch.course.bin) / kCellBins;
  const double sigmas =
      power_over_level(stretch, window) / window.ambient_levels[cell] / noise.cell_scatters[cell];
  return std::max(sigmas, 1.0) * std::sqrt(2 / noise.degrees_of_freedom) * window.bin_hz;
}

// Where channels are very wide, bursts of interference line up by chance, and a pulsar's pulse
// sweeps through them. No oscillator drifts so fast.
Finding without_absurd_drift(Finding finding, double drift_a_slope_hz_per_s) {
  for (Stretch& stretch : finding.stretches) {
    Course& course = stretch.course;
    if (std::abs(course.slope) * drift_a_slope_hz_per_s < kFastestDriftHzPerS) continue;
    const double sweep = std::abs(course.slope) * (stretch.end_row - stretch.first_row);
    finding.width = std::max(finding.width, sweep);
    course.slope_error = std::max(course.slope_error, std::abs(std::exchange(course.slope, 0)));
  }
  return finding;
}

void add_signal(const Finding& finding, const Window& window, const SpectraLayout& layout,
                const UnitCut& cut, v1::Cleaning& cleaning) {
  const double bin_hz = window.bin_hz;
  const double row_s = layout.row_s();
  v1::StrongSignal& signal = *cleaning.add_signals();
  signal.set_half_width_hz(finding.width * bin_hz / 2);
  signal.set_dc(finding.is_dc);
  signal.set_broadband(finding.is_broadband || (finding.width > kWidestNarrowbandBins &&
                                                finding.width * bin_hz > kWidestNarrowbandHz));
  for (const Stretch& stretch : finding.stretches) {
    const Course& course = stretch.course;
    const double middle = (stretch.first_row + stretch.end_row - 1) / 2.0;
    v1::StrongSignal::Point& point = *signal.add_points();
    point.set_detection(cleaning.detections_size());
    point.set_span_s((stretch.end_row - stretch.first_row) * row_s);
    // A line within a bin or two keeps the same error in every row.
    point.set_frequency_error_hz(
        std::hypot(course.bin_error, course.slope_error * (middle - course.row), 0.1) * bin_hz);
    point.set_drift_error_hz_per_s(
        (course.slope_error > 0 ? course.slope_error : finding.width + 1) * bin_hz / row_s);
    point.set_cn0_hz(cn0_hz_of(stretch, window));

    v1::Detection& detection = *cleaning.add_detections();
    detection.set_type(v1::Detection::SPIKE);
    detection.set_fft_length(static_cast<uint32_t>(cut.held.count));
    detection.set_chirp_rate_hz_per_s(course.slope * bin_hz / row_s);
    detection.set_time_s((middle + 0.5) * row_s);
    detection.set_detection_frequency_hz(
        layout.hz_of(static_cast<double>(cut.window.first) + course.at(middle)));
    detection.set_peak_power(final_power_of(finding, window));
  }
}

}  // namespace

std::string encode_rows(const Window& window, BinRange bins, bool dither) {
  const Noise& noise = window.noise;
  const int rows = window.powers.rows();
  // The rounding brings the variance up to that of the encoding.
  const float wanted = std::sqrt(kPowerSteps * kPowerSteps - (dither ? 2.0F : 1.0F) / 12);
  std::string data(static_cast<size_t>(rows) * bins.count(), '\0');
  std::array<float, kEncodedAtOnce / kCellBins> steps{};
  std::array<char, kEncodedAtOnce> bytes{};
  std::minstd_rand random(1);
  for (int first = bins.first / kCellBins * kCellBins; first < bins.end; first += kEncodedAtOnce) {
    const BinRange part = bins.within({first, first + kEncodedAtOnce});
    const BinRange cells{first / kCellBins, (part.end + kCellBins - 1) / kCellBins};
    for (int i = 0; i < cells.count(); ++i)
      steps[i] = wanted / noise.cell_scatters[cells.first + i];
    for (int row = 0; row < rows; ++row) {
      encode_cells(window, row, cells, steps.data(), &roundings(dither)[random() % kEncodedAtOnce],
                   bytes.data());
      std::copy_n(&bytes[part.first - first], part.count(),
                  &data[static_cast<size_t>(row) * bins.count() + part.first - bins.first]);
    }
  }
  return data;
}

std::string encode_originals(const Window& window, BinRange bins) {
  std::vector<const OriginalCell*> originals;
  for (const OriginalCell& one : window.powers.originals()) originals.push_back(&one);
  std::ranges::sort(originals, {},
                    [](const OriginalCell* one) { return std::pair(one->row, one->cell); });
  const Noise& noise = window.noise;
  v1::RecordedPowers recorded;
  std::array<float, kCellBins> sigmas{};
  for (const OriginalCell* one : originals) {
    const int first = one->cell * kCellBins;
    const float gain = window.ambient_gains[one->row] * window.ambient_levels[one->cell] /
                       noise.cell_levels[one->cell];
    for (int i = 0; i < kCellBins; ++i) {
      sigmas[i] = (one->powers[i] * noise.inverse_levels[first + i] / gain - 1) /
                  noise.scatter_at(one->row, one->cell);
    }
    const BinRange held = BinRange{first, first + kCellBins}.within(bins);
    if (held.count() == 0) continue;
    add_recorded_powers(one->row * bins.count() + held.first - bins.first,
                        std::span(sigmas).subspan(held.first - first, held.count()), recorded);
  }
  return recorded.SerializeAsString();
}

v1::Cleaning describe_cleaning(const Window& window, const SpectraLayout& layout,
                               const UnitCut& cut) {
  v1::Cleaning cleaning;
  for (const Finding& finding : window.findings) {
    const BinRange near = bins_in_window(finding.is_dc ? cut.own : cut.held, cut);
    const auto is_near = [&](const Stretch& stretch) {
      return power_over_level(stretch, window) > 0 && stretch.course.bin > near.first - 0.5 &&
             stretch.course.bin < near.end - 0.5;
    };
    if (std::ranges::any_of(finding.stretches, is_near))
      add_signal(without_absurd_drift(finding, window.bin_hz / layout.row_s()), window, layout, cut,
                 cleaning);
  }
  for (const BlindBox& box : window.blind.boxes()) {
    v1::BlindRange& range = *cleaning.add_blinded();
    range.set_low_hz(layout.hz_of(static_cast<double>(cut.window.first + box.bins.first) - 0.5));
    range.set_high_hz(layout.hz_of(static_cast<double>(cut.window.first + box.bins.end) - 0.5));
    range.set_first_s(box.first_row * layout.row_s());
    range.set_last_s(box.end_row < cut.rows ? box.end_row * layout.row_s() : cut.place.duration_s);
  }
  BlindAreas harmed = window.blind;
  harmed.add(window.dimmed);
  cleaning.set_blinded_share(std::lerp(window.blind.share(), harmed.share(), kDimmedShare));
  return cleaning;
}

}  // namespace chirpgrid::tones::filterbank
