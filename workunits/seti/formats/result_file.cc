#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/json.h"
#include "common/text.h"
#include "workunits/formats/sky_position.h"
#include "workunits/seti/formats/files.h"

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

constexpr int kResultJsonVersion = 1;

void add_fields_of_type(const v1::SetiRecord& signal, Json& json) {
  const std::vector<uint8_t> profile(signal.profile().begin(), signal.profile().end());
  if (signal.type() == v1::Detection::AUTOCORRELATION) {
    json["delay_s"] = signal.delay_s();
  } else if (signal.type() == v1::Detection::GAUSSIAN) {
    json["sigma"] = signal.sigma();
    json["chi_square"] = signal.chi_square();
    json["null_chi_square"] = signal.null_chi_square();
    json["max_power"] = signal.max_power();
    json["profile"] = profile;
  } else if (signal.type() == v1::Detection::PULSE) {
    json["period_s"] = signal.period_s();
    json["snr"] = signal.snr();
    json["snr_threshold"] = signal.snr_threshold();
    json["fold"] = {{"base_folds", signal.fold().base_folds()},
                    {"period_steps", signal.fold().period_steps()},
                    {"level", signal.fold().level()}};
    json["profile_length"] = signal.profile_length();
    json["profile"] = profile;
  } else if (signal.type() == v1::Detection::TRIPLET) {
    json["period_s"] = signal.period_s();
    json["triplet"] = {{"first", signal.triplet().first()},
                       {"middle", signal.triplet().middle()},
                       {"last", signal.triplet().last()}};
  }
}

Json record_json(const v1::Unit& unit, const v1::SetiRecord& signal) {
  const v1::Pointing pointing = pointing_at(unit, signal.time_s());
  const auto if_pointed = [&](double value) {
    return unit.pointings().empty() ? Json() : Json(value);
  };
  Json json;
  json["type"] = detection_type_name(signal.type());
  json["peak_power"] = signal.peak_power();
  json["mean_power"] = signal.mean_power();
  json["score"] = signal.score();
  json["time_s"] = signal.time_s();
  json["julian_date"] = pointing.julian_date();
  json["right_ascension_hours"] = if_pointed(pointing.right_ascension_hours());
  json["declination_degrees"] = if_pointed(pointing.declination_degrees());
  json["start_frequency_hz"] = signal.start_frequency_hz();
  json["detection_frequency_hz"] = signal.detection_frequency_hz();
  json["chirp_rate_hz_per_s"] = signal.chirp_rate_hz_per_s();
  json["fft_length"] = signal.fft_length();
  json["pair"] = signal.pair();
  json["bin"] = signal.bin();
  json["position"] = signal.position();
  add_fields_of_type(signal, json);
  return json;
}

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

std::string record_table(const Detections& signals) {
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

std::string format_result_sah(const v1::Unit& unit, const v1::Result& result) {
  std::string text = "<result>\n";
  text += unit.imported_header().empty() ? "<workunit_header>\n</workunit_header>"
                                         : unit.imported_header();
  text += '\n';
  for (const v1::SetiRecord& signal : result.detections()) {
    text += sah_record("", signal, pointing_at(unit, signal.time_s()));
  }
  if (result.overflow()) return text;  // SETI@home's file just ends there.
  return text + sah_best_records(unit, result) +
         "<setiathome_version>8.00</setiathome_version>\n</result>\n";
}

std::string format_result_json(const v1::Unit& unit, const v1::Result& result) {
  const auto list = [&](const auto& signals) {
    Json json = Json::array();
    for (const v1::SetiRecord& signal : signals) json.push_back(record_json(unit, signal));
    return json;
  };
  Json json;
  json["format_version"] = kResultJsonVersion;
  json["unit"] = unit.name();
  json["overflow"] = result.overflow();
  json["pairs_searched"] = result.trace().size();
  json["detections"] = list(result.detections());
  json["best"] = list(result.best());
  return json.dump(2) + '\n';
}

std::string format_result_table(const v1::Result& result) {
  std::string text = "No detections.\n";
  if (!result.detections().empty()) {
    text = fmt::format("Detections: {}\n\n{}", counts_by_type(result.detections()),
                       record_table(result.detections()));
  }
  if (result.overflow()) text += "\nThe search stopped early, at the unit's limit of detections.\n";
  if (!result.best().empty()) {
    text += "\nThe best of each type, over its threshold or not:\n\n" + record_table(result.best());
  }
  return text;
}

}  // namespace chirpgrid
