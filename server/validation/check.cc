#include "server/validation/check.h"

#include "server/base/refusal.h"
#include "server/signals/stored_messages.h"
#include "server/store/folder/upload_spool.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/check/recheck_dispute.h"
#include "workunits/seti/exact/detection.h"

namespace chirpgrid::server {
namespace {

CheckOutcome failed_check(CheckOutcome::Kind kind, std::string reason) {
  CheckOutcome outcome;
  outcome.kind = kind;
  outcome.reason = std::move(reason);
  return outcome;
}

// The pair in which a search overflows was searched too, if only in part.
double covered_operations(const Plan& plan, const v1::Result& result) {
  if (!result.overflow()) return plan.total_operations();
  return plan.operations(PairRange{0, result.detections().rbegin()->pair() + 1});
}

void compare_with_peer(const PreparedUnit& unit, const v1::Result& exact,
                       const CheckJob::Peer& peer, CheckOutcome& outcome) {
  const auto theirs = parse_stored<v1::Result>(peer.records);
  const Omission own = find_omission(unit, exact, theirs);
  const Omission other = find_omission(unit, theirs, exact);
  if (own.proven) {
    outcome.kind = CheckOutcome::Kind::kWrong;
    outcome.reason = *own.proven;
  }
  outcome.comparisons.push_back({peer.id, other.proven, own.undecided || other.undecided});
}

CheckOutcome check_upload(const PreparedUnit& unit, const std::string& upload, const CheckJob& job,
                          uint64_t audit_seed) {
  const std::optional<v1::Result> result = parse_untrusted_result(unit.plan, upload);
  if (!result) return failed_check(CheckOutcome::Kind::kWrong, "it is malformed or too large");
  const Recheck recheck = recheck_result(unit, *result);
  if (recheck.fault) return failed_check(CheckOutcome::Kind::kWrong, *recheck.fault);
  if (const auto fault = audit_result(unit, *result, audit_seed)) {
    return failed_check(CheckOutcome::Kind::kWrong, *fault);
  }
  const auto planted = parse_stored<v1::Result>(job.planted);
  if (const auto missed = find_omission(unit, recheck.exact, planted).proven) {
    return failed_check(CheckOutcome::Kind::kWrong, *missed + ", which the server had planted");
  }
  CheckOutcome outcome;
  outcome.kind = CheckOutcome::Kind::kCorrect;
  outcome.is_void_test =
      result->overflow() && !planted.detections().empty() &&
      found_before(*recheck.exact.detections().rbegin(), *planted.detections().rbegin());
  outcome.records = recheck.exact.SerializeAsString();
  outcome.operations = covered_operations(unit.plan, recheck.exact);
  for (const CheckJob::Peer& peer : job.peers)
    compare_with_peer(unit, recheck.exact, peer, outcome);
  return outcome;
}

}  // namespace

CheckOutcome run_check(const store::DataFolder& folder, const CheckJob& job, uint64_t audit_seed) {
  try {
    const auto upload = store::read_upload(folder.uploads(), job.waiting.upload);
    if (!upload) return failed_check(CheckOutcome::Kind::kUploadLost, "the server lost the upload");
    auto unit = parse_stored<v1::Unit>(job.unit.settings);
    unit.mutable_samples()->set_data(folder.load_samples(job.unit.samples_sha256));
    return check_upload(prepare_unit(std::move(unit)), *upload, job, audit_seed);
  } catch (const Refusal& loss) {
    // A unit's samples can be mended, but a test's cannot.
    const bool is_test = job.waiting.test != TestId{};
    return failed_check(is_test ? CheckOutcome::Kind::kUploadLost : CheckOutcome::Kind::kPostponed,
                        loss.what());
  } catch (const std::exception& error) {
    return failed_check(CheckOutcome::Kind::kPostponed, error.what());
  }
}

}  // namespace chirpgrid::server
