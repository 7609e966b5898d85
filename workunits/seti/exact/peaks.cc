#include "workunits/seti/exact/peaks.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "workunits/dsp/fft.h"

namespace chirpgrid {
namespace {

// SETI@home's autocorrelation measures one phase only: it is the cosine transform of the powers.
std::vector<double> lag_powers(const std::vector<double>& spectrum) {
  std::vector<double> lags = cosine_transform(spectrum);
  for (double& lag : lags) lag *= lag;
  return lags;
}

}  // namespace

SpectrumPeaks::SpectrumPeaks(PairPowers& powers, v1::Detection::Type type, uint32_t spectrum)
    : plan_(powers.plan()),
      type_(type),
      pair_(powers.pair()),
      spectrum_(spectrum),
      powers_(powers.spectrum(spectrum)) {
  if (type == v1::Detection::AUTOCORRELATION) powers_ = lag_powers(powers_);
  // The lags are half as many as the bins, yet SETI@home divides their sum by the bins too.
  const double total = std::reduce(powers_.begin(), powers_.end());
  const double scale = total > 0 ? powers.length().fft_length / total : 0;
  for (double& power : powers_) power *= scale;
}

SpectrumPeaks::SpectrumPeaks(PairPowers& powers, uint32_t spectrum, std::span<const uint32_t> bins)
    : plan_(powers.plan()),
      type_(v1::Detection::SPIKE),
      pair_(powers.pair()),
      spectrum_(spectrum),
      powers_(std::ranges::max(bins) + 1) {
  const double mean = powers.spectrum_mean(spectrum);
  for (const uint32_t bin : bins) powers_[bin] = mean > 0 ? powers.power(spectrum, bin) / mean : 0;
}

const PeakPlan& SpectrumPeaks::settings() const {
  return type_ == v1::Detection::SPIKE ? plan_.spikes : plan_.autocorrelations;
}

std::vector<uint32_t> SpectrumPeaks::candidates() const {
  const size_t wanted = settings().per_spectrum;
  std::map<double, uint32_t, std::greater<>> largest;
  double to_beat = 0;
  for (uint32_t bin = 1; bin < powers_.size(); ++bin) {
    if (powers_[bin] <= to_beat) continue;
    largest.try_emplace(powers_[bin], bin);
    if (largest.size() > wanted) largest.erase(std::prev(largest.end()));
    if (largest.size() == wanted) to_beat = largest.rbegin()->first;
  }
  std::vector<uint32_t> bins;
  bins.reserve(largest.size());
  for (const auto& [power, bin] : largest) bins.push_back(bin);
  return bins;
}

v1::SetiRecord SpectrumPeaks::detection(uint32_t bin) const {
  v1::SetiRecord detection = locate_detection(plan_, type_, {pair_, bin, spectrum_},
                                              spectrum_time_s(plan_, pair_, spectrum_));
  detection.set_peak_power(powers_[bin]);
  detection.set_mean_power(1);
  detection.set_score(powers_[bin]);
  if (type_ == v1::Detection::AUTOCORRELATION) {
    detection.set_delay_s(bin / plan_.band.sample_rate_hz);
  }
  return detection;
}

}  // namespace chirpgrid
