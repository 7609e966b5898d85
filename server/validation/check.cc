#include "server/validation/check.h"

#include "server/base/refusal.h"
#include "server/store/folder/upload_spool.h"
#include "workunits/analysis.h"

namespace chirpgrid::server {
namespace {

CheckOutcome failed_check(CheckOutcome::Kind kind, std::string reason) {
  CheckOutcome outcome;
  outcome.kind = kind;
  outcome.reason = std::move(reason);
  return outcome;
}

void compare_with_peer(const LoadedUnit& unit, const CheckJob::Peer& peer, CheckOutcome& outcome) {
  const ResultComparison own = unit.compare(outcome.records, peer.records);
  const ResultComparison other = unit.compare(peer.records, outcome.records);
  if (own.omission) {
    outcome.kind = CheckOutcome::Kind::kWrong;
    outcome.reason = *own.omission;
  }
  outcome.comparisons.push_back({peer.id, other.omission, own.undecided || other.undecided});
}

CheckOutcome check_upload(const LoadedUnit& unit, const std::string& upload, const CheckJob& job,
                          uint64_t audit_seed) {
  RecheckedResult result = unit.recheck(upload);
  if (!result.fault) result.fault = unit.audit(upload, audit_seed, std::nullopt);
  if (result.fault) return failed_check(CheckOutcome::Kind::kWrong, *result.fault);
  CheckOutcome outcome;
  if (!job.planted.empty()) {
    const ResultComparison test = unit.compare(result.records, job.planted);
    if (test.omission) {
      return failed_check(CheckOutcome::Kind::kWrong,
                          *test.omission + ", which the server had planted");
    }
    outcome.is_void_test = test.stopped_short;
  }
  outcome.kind = CheckOutcome::Kind::kCorrect;
  outcome.records = std::move(result.records);
  outcome.operations = result.operations;
  for (const CheckJob::Peer& peer : job.peers) compare_with_peer(unit, peer, outcome);
  return outcome;
}

}  // namespace

CheckOutcome run_check(const store::DataFolder& folder, const CheckJob& job, uint64_t audit_seed) {
  try {
    const auto upload = store::read_upload(folder.uploads(), job.waiting.upload);
    if (!upload) return failed_check(CheckOutcome::Kind::kUploadLost, "the server lost the upload");
    auto unit = parse_message<v1::Unit>(job.unit.settings);
    unit.mutable_samples()->set_data(folder.load_samples(job.unit.samples_sha256));
    return check_upload(*load_for_analysis(std::move(unit)), *upload, job, audit_seed);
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
