// No result may crash the checker, and none that passes may hold a false detection.

#include <cstdint>
#include <cstdlib>
#include <set>

#include "tests/server/planted_unit.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/check/recheck_record.h"

namespace chirpgrid::server {
namespace {

// Random bytes seldom get past the first check, so most inputs are a change to one true record:
// the first byte picks it, and the rest are fields that replace its own. With the second byte odd,
// its values are then made true for its new coordinates.
std::optional<v1::Result> fuzzed_result(std::string_view input) {
  const auto& [unit, prepared, honest] = planted_unit();
  if (input.size() < 2 || input[0] == 0) {
    return parse_untrusted_result(prepared.plan, input.substr(input.empty() ? 0 : 1));
  }
  v1::Result result = honest;
  const int index =
      static_cast<uint8_t>(input[0]) % (honest.detections_size() + honest.best_size());
  v1::SetiRecord& record = index < honest.best_size()
                               ? *result.mutable_best(index)
                               : *result.mutable_detections(index - honest.best_size());
  if (!record.MergeFromString(std::string(input.substr(2)))) return std::nullopt;
  if (input[1] % 2 != 0) record = RecordChecker(prepared).recompute(record).value_or(record);
  return result;
}

void check_fuzzed(std::string_view input) {
  const auto& [unit, prepared, honest] = planted_unit();
  const std::optional<v1::Result> result = fuzzed_result(input);
  if (!result) return;
  audit_result(prepared, *result, input.size(), 1);
  const Recheck recheck = recheck_result(prepared, *result);
  if (recheck.fault) return;
  if (find_omission(prepared, honest, recheck.exact).proven) std::abort();
  find_omission(prepared, recheck.exact, honest);

  std::set<RecordKey> real;
  for (const v1::SetiRecord& record : honest.detections()) real.insert(record_key(record));
  for (const v1::SetiRecord& record : recheck.exact.detections()) {
    // A pulse may be a weaker fold than its chunk's strongest, and still a true one.
    const bool true_pulse = record.type() == v1::Detection::PULSE && record.score() > 1;
    if (!true_pulse && !real.contains(record_key(record))) std::abort();
  }
}

}  // namespace
}  // namespace chirpgrid::server

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chirpgrid::server::check_fuzzed({reinterpret_cast<const char*>(data), size});
  return 0;
}
