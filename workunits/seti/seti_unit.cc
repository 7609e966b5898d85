#include "workunits/seti/seti_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workunits/seti/check/audit.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/exact/detection.h"
#include "workunits/seti/follow_up/follow_up.h"
#include "workunits/seti/formats/files.h"

namespace chirpgrid {

uint32_t SetiUnit::trials_done(const std::string& checkpoint) const {
  return parse_message<v1::Checkpoint>(checkpoint).partial().trace().size();
}

RecheckedResult SetiUnit::recheck(const std::string& upload) const {
  const std::optional<v1::Result> result = parse_untrusted_result(unit_.plan, upload);
  if (!result) return {"it is malformed or too large"};
  auto [fault, exact] = recheck_result(unit_, *result);
  if (fault) return {fault};
  follow_up_leads(unit_, exact);
  // The pair in which a search overflows was searched too, if only in part.
  const uint32_t pairs = exact.overflow() ? exact.detections().rbegin()->pair() + 1 : trials();
  return {std::nullopt, exact.SerializeAsString(), unit_.plan.operations(PairRange{0, pairs})};
}

std::optional<std::string> SetiUnit::audit(const std::string& result, uint64_t seed,
                                           std::optional<double> search_seconds) const {
  // A pair costs the CPU some 20 ms, so one for each second of searching is 2% of a core.
  const auto pairs = static_cast<uint32_t>(
      std::clamp<double>(std::ceil(search_seconds.value_or(kAuditedPairs)), 1, kAuditedPairs));
  return audit_result(unit_, parse_message<v1::Result>(result), seed, pairs);
}

ResultComparison SetiUnit::compare(const std::string& suspect, const std::string& witness) const {
  const auto own = parse_message<v1::Result>(suspect);
  const auto other = parse_message<v1::Result>(witness);
  const Omission omission = find_omission(unit_, own, other);
  return {omission.proven, omission.undecided,
          own.overflow() && !other.detections().empty() &&
              found_before(*own.detections().rbegin(), *other.detections().rbegin())};
}

ResultSummary SetiUnit::summarize(const std::string& result) const {
  auto found = parse_message<v1::Result>(result);
  if (!found.holds_leads()) follow_up_leads(unit_, found);
  // Noise gives a few leads in every unit, which are no news to a rig's owner.
  ResultSummary summary{static_cast<uint32_t>(final_detections(found).size())};
  if (found.overflow()) {
    summary.early_stop = fmt::format(
        "result_overflow: stopped at the unit's limit of {} detections, in pair {} of {}",
        unit_.plan.max_signals, found.trace().size() + 1, trials());
  }
  return summary;
}

std::string SetiUnit::format_result(const std::string& result, std::string_view format) const {
  const auto found = parse_message<v1::Result>(result);
  if (format == "table") return format_result_table(found);
  return (format == "sah" ? format_result_sah : format_result_json)(unit_.settings, found);
}

}  // namespace chirpgrid
