#include <fmt/core.h>

#include <map>

#include "common/text.h"
#include "workunits/seti/formats/result_file.h"

namespace chirpgrid {
namespace {

using Detections = google::protobuf::RepeatedPtrField<v1::SetiRecord>;

std::string details_of(const v1::SetiRecord& signal) {
  switch (signal.type()) {
    case v1::Detection::AUTOCORRELATION:
      return fmt::format("delay {:.4f} s", signal.delay_s());
    case v1::Detection::GAUSSIAN:
      return fmt::format("chi2 {:.2f}, null {:.2f}", signal.chi_square(), signal.null_chi_square());
    case v1::Detection::PULSE:
      return fmt::format("period {:.4f} s, SNR {:.1f}", signal.period_s(), signal.snr());
    case v1::Detection::TRIPLET:
      return fmt::format("period {:.4f} s", signal.period_s());
    default:
      return "";
  }
}

std::string signal_table(const Detections& signals) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"Type"},
                   {"Frequency Hz", kRight},
                   {"Drift Hz/s", kRight},
                   {"Time s", kRight},
                   {"FFT", kRight},
                   {"Power", kRight},
                   {""}});
  for (const v1::SetiRecord& signal : signals) {
    table.add_row({detection_type_name(signal.type()),
                   fmt::format("{:.2f}", signal.detection_frequency_hz()),
                   fmt::format("{:.4f}", signal.chirp_rate_hz_per_s()),
                   fmt::format("{:.2f}", signal.time_s()), std::to_string(signal.fft_length()),
                   fmt::format("{:.2f}", signal.peak_power()), details_of(signal)});
  }
  return table.str();
}

std::string counts_by_type(const Detections& signals) {
  std::map<v1::Detection::Type, int> counts;
  for (const v1::SetiRecord& signal : signals) ++counts[signal.type()];
  std::string text;
  for (const auto& [type, count] : counts) {
    text += fmt::format("{}{} {}{}", text.empty() ? "" : ", ", count, detection_type_name(type),
                        count == 1 ? "" : "s");
  }
  return text;
}

}  // namespace

std::string format_result_table(const v1::Result& result) {
  std::string text = "No detections.\n";
  if (!result.detections().empty()) {
    text = fmt::format("Detections: {}\n\n{}", counts_by_type(result.detections()),
                       signal_table(result.detections()));
  }
  if (result.overflow()) text += "\nThe search stopped early, at the unit's limit of detections.\n";
  if (!result.best().empty()) {
    text += "\nThe best of each type, over its threshold or not:\n\n" + signal_table(result.best());
  }
  return text;
}

}  // namespace chirpgrid
