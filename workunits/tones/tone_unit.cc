#include "workunits/tones/tone_unit.h"

#include <fmt/core.h>

#include <cmath>

#include "common/json.h"
#include "common/text.h"
#include "workunits/tones/check/check.h"
#include "workunits/tones/exact/tones.h"
#include "workunits/tones/result_reader.h"

namespace chirpgrid::tones {
namespace {

std::string tones_table(const Hits& hits) {
  if (hits.empty()) return "No tones\n";
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"Frequency, Hz", kRight},
                   {"Drift, Hz/s", kRight},
                   {"Time, s", kRight},
                   {"Lasts, s", kRight},
                   {"Power", kRight},
                   {"C/N0, dB-Hz", kRight}});
  for (const Hit& hit : hits) {
    table.add_row({fmt::format("{:.3f}", hit.frequency_hz),
                   fmt::format("{:.4f}", hit.drift_hz_per_s), fmt::format("{:.1f}", hit.time_s),
                   fmt::format("{:.1f}", hit.span_s), fmt::format("{:.1f}", hit.power),
                   fmt::format("{:.1f}", 10 * std::log10(hit.cn0_hz))});
  }
  return table.str();
}

std::string tones_json(const v1::Unit& unit, const Hits& hits) {
  Json tones = Json::array();
  for (const Hit& hit : hits) {
    tones.push_back({{"frequency_hz", hit.frequency_hz},
                     {"drift_hz_per_s", hit.drift_hz_per_s},
                     {"time_s", hit.time_s},
                     {"span_s", hit.span_s},
                     {"power", hit.power},
                     {"cn0_db_hz", 10 * std::log10(hit.cn0_hz)}});
  }
  return dump_json({{"unit", unit.name()}, {"tones", tones}}, 2) + '\n';
}

}  // namespace

void check_sample_size(const Plan& plan, const v1::Unit& unit) {
  if (unit.samples().data().size() == plan.sample_bytes()) return;
  throw InputError(fmt::format("the unit has {} bytes of spectra, but its tone search needs {}",
                               unit.samples().data().size(), plan.sample_bytes()));
}

ToneUnit::ToneUnit(v1::Unit unit) : unit_(std::move(unit)), plan_(unit_) {
  check_sample_size(plan_, unit_);
  samples_.swap(*unit_.mutable_samples()->mutable_data());
}

v1::ToneResult ToneUnit::parse_checkpoint(const std::string& checkpoint) const {
  auto result = parse_message<v1::ToneResult>(checkpoint);
  if (const auto fault = fault_of_form(plan_, result))
    throw InputError("the checkpoint does not fit the unit: " + *fault);
  return result;
}

RecheckedResult ToneUnit::recheck(const std::string& upload) const {
  v1::ToneResult result;
  if (!result.ParseFromString(upload)) return {"it is no result of a tone search"};
  result.DiscardUnknownFields();
  PathMeter meter(plan_, samples_);
  if (auto fault = recheck_paths(plan_, meter, result)) return {std::move(fault)};
  find_tones(plan_, meter, result);
  return {std::nullopt, result.SerializeAsString(), plan_.operations()};
}

std::optional<std::string> ToneUnit::audit(const std::string& result, uint64_t seed,
                                           std::optional<double> search_seconds) const {
  return audit_stripes(plan_, samples_, parse_checkpoint(result), seed, search_seconds);
}

ResultComparison ToneUnit::compare(const std::string& suspect, const std::string& witness) const {
  v1::ToneResult other;
  if (!other.ParseFromString(witness) || fault_of_form(plan_, other)) return {};
  PathMeter meter(plan_, samples_);
  return compare_paths(plan_, meter, parse_checkpoint(suspect),
                       {other.paths().begin(), other.paths().end()});
}

v1::ToneResult ToneUnit::with_tones(const std::string& result) const {
  v1::ToneResult parsed = parse_checkpoint(result);
  PathMeter meter(plan_, samples_);
  find_tones(plan_, meter, parsed);
  return parsed;
}

ResultSummary ToneUnit::summarize(const std::string& result) const {
  return {static_cast<uint32_t>(with_tones(result).tones_size())};
}

std::string ToneUnit::format_result(const std::string& result, std::string_view format) const {
  const Hits hits = hits_of_tones({{}, unit_, with_tones(result).SerializeAsString()});
  return format == "table" ? tones_table(hits) : tones_json(unit_, hits);
}

}  // namespace chirpgrid::tones
