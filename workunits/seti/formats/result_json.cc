
#include "common/json.h"
#include "workunits/formats/sky_position.h"
#include "workunits/seti/formats/result_file.h"

namespace chirpgrid {
namespace {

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

Json detection_json(const v1::Unit& unit, const v1::SetiRecord& signal) {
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

}  // namespace

std::string format_result_json(const v1::Unit& unit, const v1::Result& result) {
  const auto list = [&](const auto& signals) {
    Json json = Json::array();
    for (const v1::SetiRecord& signal : signals) json.push_back(detection_json(unit, signal));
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

}  // namespace chirpgrid
