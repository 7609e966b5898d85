// The analysis "mean", whose trials are the channels of a unit's mean spectrum.

#pragma once

#include <complex>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "mean.pb.h"
#include "workunits/analysis.h"

namespace chirpgrid::mean {

inline constexpr std::string_view kName = "mean";

// A channel's mean power, over that of all channels. `parts` are COMPLEX_INT8 samples. Devices
// screen with float, and double judges.
template <class Real>
Real channel_power(std::span<const std::byte> parts, uint32_t channels, uint32_t channel) {
  Real in_channel = 0;
  Real in_all = 0;
  std::complex<Real> sum;
  for (size_t n = 0; n < parts.size() / 2; ++n) {
    const std::complex<Real> sample(static_cast<int8_t>(parts[2 * n]),
                                    static_cast<int8_t>(parts[2 * n + 1]));
    const Real turns = static_cast<Real>(n * channel % channels) / static_cast<Real>(channels);
    sum += sample * std::polar<Real>(1, 2 * std::numbers::pi_v<Real> * turns);
    in_all += std::norm(sample);
    if ((n + 1) % channels == 0) in_channel += std::norm(std::exchange(sum, {}));
  }
  return in_all > 0 ? in_channel / in_all : 0;
}

inline Settings settings_of(const v1::Unit& unit) {
  return parse_message<Settings>(unit.settings().value());
}

class MeanUnit final : public LoadedUnit {
 public:
  explicit MeanUnit(v1::Unit unit);

  [[nodiscard]] std::span<const std::byte> samples() const {
    return std::as_bytes(std::span(samples_));
  }
  [[nodiscard]] double threshold() const { return search_.threshold(); }
  // Adds the channel's peak to the result, if it has one.
  void confirm(uint32_t channel, Result& result) const;
  [[nodiscard]] Result search_exactly() const;

  [[nodiscard]] const v1::Unit& settings() const override { return unit_; }
  [[nodiscard]] uint32_t trials() const override { return search_.channels(); }
  [[nodiscard]] uint32_t trials_done(const std::string& checkpoint) const override;
  [[nodiscard]] RecheckedResult recheck(const std::string& upload) const override;
  [[nodiscard]] std::optional<std::string> audit(
      const std::string& result, uint64_t seed,
      std::optional<double> search_seconds) const override;
  [[nodiscard]] ResultComparison compare(const std::string& suspect,
                                         const std::string& witness) const override;
  [[nodiscard]] ResultSummary summarize(const std::string& result) const override;
  [[nodiscard]] std::string format_result(const std::string& result,
                                          std::string_view format) const override;

 private:
  v1::Unit unit_;
  Settings search_;
  std::string samples_;
};

// Noise, with a tone in each of these of its 64 channels. A channel is 100 Hz wide, and channel 0
// is at 1420 MHz.
v1::Unit make_unit(const std::vector<uint32_t>& tone_channels);

}  // namespace chirpgrid::mean
