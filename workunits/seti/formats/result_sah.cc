#include <fmt/format.h>

#include <algorithm>

#include "workunits/formats/sky_position.h"
#include "workunits/seti/formats/result_file.h"

namespace chirpgrid {
namespace {

std::string sah_field(std::string_view tag, double value) {
  return fmt::format("  <{0}>{1:.14g}</{0}>\n", tag, value);
}

std::string sah_profile(const std::string& profile) {
  constexpr size_t kValuesInLine = 18;
  if (profile.empty()) return "";
  std::string text;
  for (size_t i = 0; i < profile.size(); ++i) {
    if (i > 0) text += ',';
    if (i % kValuesInLine == 0) text += "\n    ";
    text += std::to_string(static_cast<uint8_t>(profile[i]));
  }
  text += "\n  ";
  return fmt::format("  <pot length={} encoding=\"x-csv\">{}</pot>\n", text.size(), text);
}

std::string sah_fields_of_type(const v1::SetiRecord& signal) {
  switch (signal.type()) {
    case v1::Detection::GAUSSIAN:
      return sah_field("sigma", signal.sigma()) + sah_field("chisqr", signal.chi_square()) +
             sah_field("null_chisqr", signal.null_chi_square()) + sah_field("score", 0) +
             sah_field("max_power", signal.max_power()) + sah_profile(signal.profile());
    case v1::Detection::PULSE:
      return sah_field("period", signal.period_s()) + sah_field("snr", signal.snr()) +
             sah_field("thresh", signal.snr_threshold()) + sah_field("score", 0) +
             sah_field("len_prof", signal.profile_length()) + sah_profile(signal.profile());
    case v1::Detection::TRIPLET:
      return sah_field("period", signal.period_s());
    default:
      return "";
  }
}

std::string sah_record(std::string_view prefix, const v1::SetiRecord& signal,
                       const v1::Pointing& pointing) {
  const bool autocorrelation = signal.type() == v1::Detection::AUTOCORRELATION;
  const std::string fields =
      sah_field("peak_power", signal.peak_power()) + sah_field("mean_power", signal.mean_power()) +
      sah_field("time", pointing.julian_date()) +
      sah_field("ra", pointing.right_ascension_hours()) +
      sah_field("decl", pointing.declination_degrees()) + sah_field("q_pix", 0) +
      (autocorrelation ? sah_field("delay", signal.delay_s()) : "") +
      sah_field("freq", signal.start_frequency_hz()) +
      sah_field("detection_freq", signal.detection_frequency_hz()) +
      sah_field("barycentric_freq", 0) + sah_field("fft_len", signal.fft_length()) +
      sah_field("chirp_rate", signal.chirp_rate_hz_per_s()) + sah_field("rfi_checked", 0) +
      sah_field("rfi_found", 0) + sah_field("reserved", 0) + sah_fields_of_type(signal);
  return fmt::format("<{0}{1}>\n{2}</{0}{1}>\n", prefix,
                     autocorrelation ? "autocorr" : detection_type_name(signal.type()), fields);
}

std::string sah_best_records(const v1::Unit& unit, const v1::Result& result) {
  std::string text;
  for (const auto type : {v1::Detection::SPIKE, v1::Detection::AUTOCORRELATION,
                          v1::Detection::GAUSSIAN, v1::Detection::PULSE, v1::Detection::TRIPLET}) {
    const auto best = std::find_if(result.best().begin(), result.best().end(),
                                   [&](const auto& signal) { return signal.type() == type; });
    if (best != result.best().end()) {
      text += sah_record("best_", *best, pointing_at(unit, best->time_s()));
    } else if (type == v1::Detection::GAUSSIAN) {
      // SETI@home writes this one even where there is none, with every field 0.
      v1::SetiRecord none;
      none.set_type(type);
      text += sah_record("best_", none, v1::Pointing());
    }
  }
  return text;
}

}  // namespace

std::string format_result_sah(const v1::Unit& unit, const v1::Result& result) {
  std::string text = "<result>\n";
  text += unit.sah_header().empty() ? "<workunit_header>\n</workunit_header>" : unit.sah_header();
  text += '\n';
  for (const v1::SetiRecord& signal : result.detections()) {
    text += sah_record("", signal, pointing_at(unit, signal.time_s()));
  }
  if (result.overflow()) return text;  // SETI@home's file just ends there.
  return text + sah_best_records(unit, result) +
         "<setiathome_version>8.00</setiathome_version>\n</result>\n";
}

}  // namespace chirpgrid
