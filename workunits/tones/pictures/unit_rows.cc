#include "workunits/tones/pictures/unit_rows.h"

#include <bit>

#include "workunits/dsp/fft.h"
#include "workunits/input_error.h"
#include "workunits/tones/filterbank/recorded_powers.h"
#include "workunits/tones/plan/chirp.h"

namespace chirpgrid::tones {
namespace {

// A drift cannot be taken out of powers. Their mean over its smear shows a tone best.
class PowerRows final : public UnitRows {
 public:
  PowerRows(const Plan& plan, const SignalToDraw& source)
      : plan_(plan),
        sigmas_(decode_recorded_powers(source.unit.settings.samples().data(),
                                       source.recorded_samples)) {}

  [[nodiscard]] std::vector<double> powers(const RowRequest& request) const override {
    const double width = smear(request.bins_a_row);
    const double low = request.middle_bin - request.reach - width / 2 + 0.5;
    const auto first = static_cast<int64_t>(std::floor(low));
    std::vector<double> sums(2 * request.reach + static_cast<size_t>(width) + 4);
    for (size_t i = 1; i < sums.size(); ++i) {
      const int64_t bin = first + static_cast<int64_t>(i) - 1;
      const bool is_held = bin >= 0 && bin < plan_.bins();
      sums[i] = sums[i - 1] + (is_held ? sigmas_[int64_t{request.row} * plan_.bins() + bin] : 0);
    }
    const auto sum_to = [&](double edge) {
      const auto whole = static_cast<size_t>(edge);
      return std::lerp(sums[whole], sums[whole + 1], edge - std::floor(edge));
    };
    std::vector<double> powers(2 * request.reach + 1);
    for (int i = 0; i < std::ssize(powers); ++i) {
      const double edge = low - std::floor(low) + i;
      powers[i] = std::max(1 + scatter() * (sum_to(edge + width) - sum_to(edge)) / width, 0.0);
    }
    return powers;
  }

  [[nodiscard]] double smear(double bins_a_row) const override {
    return std::clamp<double>(std::abs(bins_a_row), 1, plan_.bins());
  }
  [[nodiscard]] double scatter() const override {
    return std::sqrt(2 / plan_.search().powers().degrees_of_freedom());
  }

 private:
  const Plan& plan_;
  std::vector<float> sigmas_;
};

// It takes a tile of bins back to time, de-chirps that, and transforms it again.
class VoltageRows final : public UnitRows {
 public:
  VoltageRows(const Plan& plan, std::string_view samples) : plan_(plan), samples_(samples) {}

  [[nodiscard]] std::vector<double> powers(const RowRequest& request) const override {
    const auto chirp_bins = static_cast<int32_t>(std::lround(request.bins_a_row));
    const auto length =
        static_cast<int32_t>(std::bit_ceil(2U * (request.reach + chirp_reach_bins(chirp_bins))));
    const double middle = std::floor(request.middle_bin);
    const auto phasors =
        chirp_phasors<float>(length, chirp_bins, request.middle_bin - middle, false);
    std::vector<std::complex<float>> bins(length);
    std::vector<std::complex<float>> times(length);
    std::vector<double> powers(2 * request.reach + 1);
    const double noise = double{kVoltageNoise} * length * length * plan_.polarisations();
    for (int polarisation = 0; polarisation < plan_.polarisations(); ++polarisation) {
      for (int32_t i = -length / 2; i < length / 2; ++i) {
        bins[i & (length - 1)] = bin_of(request.row, polarisation, std::llround(middle) + i);
      }
      fourier_transform(bins, ExponentSign::kPositive, times);
      std::ranges::transform(times, phasors, times.begin(), std::multiplies());
      fourier_transform(times, ExponentSign::kNegative, bins);
      for (int i = -request.reach; i <= request.reach; ++i) {
        powers[i + request.reach] += std::norm(bins[i & (length - 1)]) / noise;
      }
    }
    for (int i = -request.reach; i <= request.reach; ++i) {
      if (middle + i < 0 || middle + i >= plan_.bins()) powers[i + request.reach] = 1;
    }
    return powers;
  }

  [[nodiscard]] double smear(double /*bins_a_row*/) const override { return 1; }
  [[nodiscard]] double scatter() const override { return 1 / std::sqrt(plan_.polarisations()); }

 private:
  [[nodiscard]] std::complex<float> bin_of(int row, int polarisation, int64_t bin) const {
    if (bin < 0 || bin >= plan_.bins()) return 0;
    const int64_t at =
        2 * ((int64_t{row} * plan_.polarisations() + polarisation) * plan_.bins() + bin);
    const auto* parts = reinterpret_cast<const int8_t*>(&samples_[at]);
    return {static_cast<float>(parts[0]), static_cast<float>(parts[1])};
  }

  const Plan& plan_;
  std::string_view samples_;
};

}  // namespace

std::unique_ptr<UnitRows> rows_of(const Plan& plan, const SignalToDraw& source) {
  const std::string& samples = source.unit.settings.samples().data();
  if (samples.size() != plan.sample_bytes()) throw InputError("the unit's samples are damaged");
  if (plan.of_voltages()) return std::make_unique<VoltageRows>(plan, samples);
  return std::make_unique<PowerRows>(plan, source);
}

}  // namespace chirpgrid::tones
