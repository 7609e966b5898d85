#include "workunits/seti/check/recheck.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "workunits/detection_types.h"
#include "workunits/seti/check/selection.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

using Fault = std::optional<std::string>;

constexpr size_t kMaxBytesOfRecordFields = 256;
constexpr uint32_t kFieldsBesideDetections = 64;  // With room for fields still to be defined.

struct ValueTolerance {
  std::string_view name;
  double (v1::SetiRecord::*value)() const;
  double relative;
  double absolute;
};

// Normalised powers are around 1 or more, so below that they are compared absolutely.
constexpr std::array<ValueTolerance, 14> kTolerances{{
    {"chirp rate", &v1::SetiRecord::chirp_rate_hz_per_s, 1e-12, 0},
    {"time", &v1::SetiRecord::time_s, 1e-12, 0},
    {"start frequency", &v1::SetiRecord::start_frequency_hz, 1e-15, 1e-8},
    {"detection frequency", &v1::SetiRecord::detection_frequency_hz, 1e-15, 1e-8},
    {"delay", &v1::SetiRecord::delay_s, 1e-12, 0},
    {"period", &v1::SetiRecord::period_s, 1e-12, 0},
    {"peak power", &v1::SetiRecord::peak_power, kRecheckSlack, kRecheckSlack},
    {"mean power", &v1::SetiRecord::mean_power, kRecheckSlack, 0},
    {"max power", &v1::SetiRecord::max_power, kRecheckSlack, 0},
    {"sigma", &v1::SetiRecord::sigma, kRecheckSlack, 0},
    {"signal-to-noise ratio", &v1::SetiRecord::snr, kRecheckSlack, kRecheckSlack},
    {"threshold", &v1::SetiRecord::snr_threshold, kRecheckSlack, 0},
    // These hold roundings to float32, which the last bit of an input can tip.
    {"chi-square", &v1::SetiRecord::chi_square, 1e-5, 0},
    {"null chi-square", &v1::SetiRecord::null_chi_square, 1e-5, 0},
}};

bool profiles_agree(const std::string& a, const std::string& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) {
    return std::abs(static_cast<uint8_t>(x) - static_cast<uint8_t>(y)) <= 1;
  });
}

// The name of a field that differs.
std::optional<std::string_view> wrong_field(const v1::SetiRecord& claim,
                                            const v1::SetiRecord& exact) {
  for (const auto& [name, value, relative, absolute] : kTolerances) {
    const double truth = (exact.*value)();
    // Written so that a NaN fails.
    if (!(std::abs((claim.*value)() - truth) <= relative * std::abs(truth) + absolute)) return name;
  }
  if (!std::isfinite(claim.score()) || clearly_beats(exact.type(), claim.score(), exact.score()) ||
      clearly_beats(exact.type(), exact.score(), claim.score())) {
    return "score";
  }
  if (claim.fft_length() != exact.fft_length()) return "FFT length";
  if (claim.has_triplet() != exact.has_triplet() || claim.has_fold() != exact.has_fold()) {
    return "kind of coordinates";
  }
  if (claim.profile_length() != exact.profile_length() ||
      !profiles_agree(claim.profile(), exact.profile())) {
    return "profile";
  }
  return std::nullopt;
}

// What can be told without the samples.
Fault shape_fault(const Plan& plan, const v1::Result& result) {
  if (result.format_version() != kResultFormatVersion) {
    return fmt::format("its format version is {}", result.format_version());
  }
  const auto& detections = result.detections();
  const auto count = static_cast<uint32_t>(detections.size());
  if (count > plan.most_detections() || result.overflow() != plan.overflows_with(count)) {
    return fmt::format("it has {} detections and {} overflow, where the limit is {}", count,
                       result.overflow() ? "an" : "no", plan.most_detections());
  }
  const uint32_t pairs = result.overflow() ? detections.rbegin()->pair() : plan.pair_count();
  if (result.trace().size() != pairs) {
    return fmt::format("its trace covers {} pairs, not {}", result.trace().size(), pairs);
  }
  if (result.overflow() && result.best_size() > 0) return "it has best signals after an overflow";
  for (int i = 1; i < result.best_size(); ++i) {
    if (result.best(i - 1).type() >= result.best(i).type()) return "its best signals are mixed up";
  }
  for (int i = 1; i < detections.size(); ++i) {
    if (found_before(detections[i], detections[i - 1])) {
      return describe_record(detections[i]) + " is out of order";
    }
  }
  return std::nullopt;
}

Fault match_into(std::optional<v1::SetiRecord> recomputed, const v1::SetiRecord& claim,
                 v1::SetiRecord& exact) {
  if (!recomputed) return describe_record(claim) + " is not there";
  if (const auto field = wrong_field(claim, *recomputed)) {
    return fmt::format("{} has the wrong {}", describe_record(claim), *field);
  }
  exact = *std::move(recomputed);
  return std::nullopt;
}

std::optional<v1::SetiRecord> recompute_best(RecordChecker& checker, const v1::SetiRecord& claim,
                                             const v1::Result& exact) {
  for (const v1::SetiRecord& record : exact.detections()) {
    if (record_key(record) == record_key(claim)) return record;
  }
  return checker.recompute(claim);
}

// A chunk's best pulse need not be the fold that it reports.
bool reports_place_of(const v1::Result& result, const v1::SetiRecord& best) {
  const auto& detections = result.detections();
  return std::any_of(detections.begin(), detections.end(), [&](const v1::SetiRecord& record) {
    if (best.type() != v1::Detection::PULSE) return record_key(record) == record_key(best);
    return record.type() == best.type() && record.pair() == best.pair() &&
           record.bin() == best.bin() && record.position() == best.position();
  });
}

Fault best_fault(const Plan& plan, const RecordSelection& selection, RecordChecker& checker,
                 const v1::SetiRecord& best, const v1::Result& exact) {
  const v1::Detection::Type type = best.type();
  const bool reported = reports_place_of(exact, best);
  if (clearly_beats(type, best_score(plan, {}, type), best.score()) ||
      (type == v1::Detection::GAUSSIAN && !reported && !checker.may_be_eligible(best, exact))) {
    return describe_record(best) + " cannot be a best signal";
  }
  if (!reported && !selection.may_hide(best) &&
      (type == v1::Detection::TRIPLET || checker.standing(best) == Standing::kYes)) {
    return describe_record(best) + " is a best signal, but is not reported";
  }
  return std::nullopt;
}

Fault recheck_records(const PreparedUnit& unit, const v1::Result& result, v1::Result& exact) {
  RecordChecker checker(unit);
  for (const v1::SetiRecord& claim : result.detections()) {
    v1::SetiRecord& record = *exact.add_detections();
    if (Fault fault = match_into(checker.recompute(claim), claim, record)) return fault;
    if (!checker.may_be_reported(record)) return describe_record(claim) + " is no detection";
  }
  const auto selection = RecordSelection::of(unit.plan, exact);
  if (Fault fault = selection->surplus()) return fault;
  for (const v1::SetiRecord& claim : result.best()) {
    v1::SetiRecord& best = *exact.add_best();
    if (Fault fault = match_into(recompute_best(checker, claim, exact), claim, best)) return fault;
    if (Fault fault = best_fault(unit.plan, *selection, checker, best, exact)) return fault;
  }
  if (result.overflow()) return std::nullopt;
  for (const v1::SetiRecord& record : exact.detections()) {
    if (clearly_beats(record.type(), record.score(), best_score(unit.plan, exact, record.type()))) {
      return describe_record(record) + " beats the best signal";
    }
  }
  return std::nullopt;
}

Standing lacks_best(const Plan& plan, const v1::Result& suspect, const v1::SetiRecord& best,
                    RecordChecker& checker) {
  // The best triplet follows from the reported ones.
  if (suspect.overflow() || best.type() == v1::Detection::TRIPLET ||
      !clearly_beats(best.type(), best.score(), best_score(plan, suspect, best.type()))) {
    return Standing::kNo;
  }
  if (best.type() != v1::Detection::GAUSSIAN) return Standing::kYes;
  return checker.eligibility(best, suspect);
}

}  // namespace

Recheck recheck_result(const PreparedUnit& unit, const v1::Result& result) {
  Recheck recheck;
  recheck.fault = shape_fault(unit.plan, result);
  if (recheck.fault) return recheck;
  recheck.exact.set_format_version(result.format_version());
  recheck.exact.set_overflow(result.overflow());
  recheck.fault = recheck_records(unit, result, recheck.exact);
  return recheck;
}

size_t max_result_bytes(const Plan& plan) {
  uint32_t profile_bytes = plan.gaussians.series_length;
  for (const LengthPlan& length : plan.lengths) {
    if (!length.pulses) continue;
    const uint32_t longest = length.chunks.length / kMinBaseFolds;
    profile_bytes = std::max(profile_bytes, std::min(longest, plan.pulses.max_profile_length));
  }
  return plan.pair_count() + (plan.most_detections() + kFieldsBesideDetections) *
                                 (kMaxBytesOfRecordFields + profile_bytes);
}

std::optional<v1::Result> parse_untrusted_result(const Plan& plan, std::string_view bytes) {
  if (bytes.size() > max_result_bytes(plan)) return std::nullopt;
  const size_t max_fields = plan.most_detections() + kFieldsBesideDetections;
  const auto size = static_cast<int>(bytes.size());
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               size);
  size_t fields = 0;
  while (const uint32_t tag = input.ReadTag()) {
    if (++fields > max_fields ||
        !google::protobuf::internal::WireFormatLite::SkipField(&input, tag)) {
      return std::nullopt;
    }
  }
  v1::Result result;
  if (!result.ParseFromArray(bytes.data(), size)) return std::nullopt;
  return result;
}

std::string describe_record(const v1::SetiRecord& record) {
  const std::string type = detection_type_name(record.type());
  return fmt::format("the {} at pair {}, bin {}, position {}", type.empty() ? "record" : type,
                     record.pair(), record.bin(), record.position());
}

Omission find_omission(const PreparedUnit& unit, const v1::Result& suspect,
                       const v1::Result& witness) {
  const auto selection = RecordSelection::of(unit.plan, suspect);
  RecordChecker checker(unit);
  bool undecided = false;
  for (const v1::SetiRecord& record : witness.detections()) {
    const Standing standing = selection->lacks(record, checker);
    if (standing == Standing::kYes) return {"it leaves out " + describe_record(record)};
    undecided |= standing == Standing::kUnknown;
  }
  for (const v1::SetiRecord& best : witness.best()) {
    const Standing standing = lacks_best(unit.plan, suspect, best, checker);
    if (standing == Standing::kYes) return {describe_record(best) + " beats its best signal"};
    undecided |= standing == Standing::kUnknown;
  }
  return {std::nullopt, undecided};
}

}  // namespace chirpgrid
