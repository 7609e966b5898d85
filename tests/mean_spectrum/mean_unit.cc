#include "tests/mean_spectrum/mean_unit.h"

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace chirpgrid::mean {

MeanUnit::MeanUnit(v1::Unit unit) : unit_(std::move(unit)), search_(settings_of(unit_)) {
  std::ignore = analysis_of(unit_).cost(unit_);
  analysis_of(unit_).check_samples(unit_);
  samples_.swap(*unit_.mutable_samples()->mutable_data());
}

void MeanUnit::confirm(uint32_t channel, Result& result) const {
  const auto power = channel_power<double>(samples(), trials(), channel);
  if (power <= threshold()) return;
  Result::Peak& peak = *result.add_peaks();
  peak.set_channel(channel);
  peak.set_power(power);
  const double rate_hz = unit_.band().sample_rate_hz();
  const double bands_above_base = 1.0 * channel / trials();
  const bool wraps = bands_above_base >= 1 - 0.5 / unit_.band().edge_divisor();
  peak.set_frequency_hz(unit_.band().base_frequency_hz() +
                        (bands_above_base - (wraps ? 1 : 0)) * rate_hz);
  peak.set_time_s(unit_.samples().count() / rate_hz / 2);
}

Result MeanUnit::search_exactly() const {
  Result result;
  for (uint32_t channel = 0; channel < trials(); ++channel) {
    confirm(channel, result);
    result.add_searched_channels(channel);
  }
  return result;
}

uint32_t MeanUnit::trials_done(const std::string& checkpoint) const {
  return parse_message<Result>(checkpoint).searched_channels_size();
}

RecheckedResult MeanUnit::recheck(const std::string& upload) const {
  Result result;
  if (!result.ParseFromString(upload) || trials_done(upload) != trials()) {
    return {"it is malformed"};
  }
  Result exact;
  *exact.mutable_searched_channels() = result.searched_channels();
  uint32_t next_channel = 0;
  for (const Result::Peak& peak : result.peaks()) {
    if (peak.channel() < next_channel || peak.channel() >= trials()) return {"it is out of order"};
    next_channel = peak.channel() + 1;
    const int index = exact.peaks_size();
    confirm(peak.channel(), exact);
    const bool is_true = exact.peaks_size() > index &&
                         std::abs(peak.power() / exact.peaks(index).power() - 1) < 1e-9;
    if (!is_true) return {fmt::format("channel {} has another power", peak.channel())};
  }
  return {std::nullopt, exact.SerializeAsString(), analysis_of(unit_).cost(unit_).operations};
}

// The search is so small that the sample is all of it.
std::optional<std::string> MeanUnit::audit(const std::string& result, uint64_t /*seed*/,
                                           std::optional<double> /*search_seconds*/) const {
  return compare(result, search_exactly().SerializeAsString()).omission;
}

ResultComparison MeanUnit::compare(const std::string& suspect, const std::string& witness) const {
  const auto own = parse_message<Result>(suspect);
  const auto other = parse_message<Result>(witness);
  for (const Result::Peak& peak : other.peaks()) {
    if (std::ranges::count(own.peaks(), peak.channel(), &Result::Peak::channel) > 0) continue;
    return {fmt::format("it lacks the peak in channel {}", peak.channel())};
  }
  return {};
}

ResultSummary MeanUnit::summarize(const std::string& result) const {
  return {static_cast<uint32_t>(parse_message<Result>(result).peaks_size())};
}

std::string MeanUnit::format_result(const std::string& result, std::string_view format) const {
  const auto found = parse_message<Result>(result);
  if (format == "table") return found.DebugString();
  std::string json;
  std::ignore = google::protobuf::util::MessageToJsonString(found, &json);
  return json;
}

}  // namespace chirpgrid::mean
