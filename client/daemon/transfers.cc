#include "client/daemon/transfers.h"

#include <spdlog/spdlog.h>

#include <stdexcept>

#include "client/daemon/rules.h"
#include "common/durations.h"

namespace chirpgrid {
namespace {

std::optional<std::string> samples_from_mirror(SharedState& shared, Mirrors* mirrors,
                                               const v1::Lease& lease,
                                               const std::stop_token& stop) {
  if (mirrors == nullptr || lease.samples_urls().empty()) return std::nullopt;
  const FetchBudget budget{.traffic = shared.traffic.today(instant_now()),
                           .server_is_local = shared.surroundings.server->is_local()};
  if (!may_use_mirrors(shared.preferences.get(), budget)) return std::nullopt;
  Mirrors::Download download = mirrors->fetch(lease, instant_now(), stop);
  shared.traffic.add(download.traffic_bytes, download.local_bytes, instant_now(),
                     shared.surroundings.date());
  return std::move(download.samples);
}

std::string samples_from_server(SharedState& shared, const v1::Lease& lease,
                                const std::stop_token& stop) {
  v1::GetSamplesRequest request;
  request.set_lease_id(lease.id());
  request.set_sha256(lease.samples_sha256());
  request.set_takes_packed(true);
  auto response = metered_call(
      shared, {shared.store.identity().host_token(), stop, lease.samples_size_bytes()}, request);
  if (!are_samples_of(lease, response.data())) {
    shared.queue.download_was_bad(lease.id());
    throw std::runtime_error("a unit's samples arrived damaged");
  }
  return std::move(*response.mutable_data());
}

}  // namespace

bool download_samples(SharedState& shared, Mirrors* mirrors, const std::stop_token& stop) {
  const auto task = shared.queue.oldest(v1::Task::NEEDS_SAMPLES);
  if (!task) return false;
  const v1::Lease& lease = task->lease();
  try {
    const auto mirrored = samples_from_mirror(shared, mirrors, lease, stop);
    shared.samples.write(lease.id(),
                         mirrored ? *mirrored : samples_from_server(shared, lease, stop));
    shared.queue.downloaded(lease.id());
  } catch (const ServerError& error) {
    if (error.kind() != ServerError::Kind::kBadRequest) throw;
    shared.queue.give_up(lease.id(), v1::ReturnedLease::UNIT_ERROR, error.what());
  }
  return true;
}

bool upload_result(SharedState& shared, const std::stop_token& stop) {
  auto task = shared.queue.oldest(v1::Task::NEEDS_REPORT);
  if (!task) return false;
  task->mutable_report()->set_receipt(task->lease().receipt());
  v1::Verdict verdict;
  try {
    verdict = metered_call(shared, {shared.store.identity().host_token(), stop}, task->report())
                  .verdict();
  } catch (const ServerError& error) {
    if (error.kind() != ServerError::Kind::kBadRequest) throw;
    verdict.set_state(v1::Verdict::UNKNOWN);
    verdict.set_reason(error.what());
  }
  verdict.set_lease_id(task->lease().id());
  settle(shared, verdict);
  shared.queue.reported(task->lease().id());
  ++shared.reports;
  shared.wakeup.note_change();
  return true;
}

void settle(SharedState& shared, const v1::Verdict& verdict) {
  if (verdict.state() == v1::Verdict::PENDING) return;
  const auto task = shared.queue.remove(verdict.lease_id());
  if (!task) return;
  const std::string work = fmt::format(
      "unit {}: {} detection{} in {} on {}", task->lease().unit().name(), task->detections(),
      task->detections() == 1 ? "" : "s", duration_text(Duration(task->report().compute_s())),
      task->report().device().model());
  if (verdict.state() == v1::Verdict::ACCEPTED) {
    ++shared.accepted;
    spdlog::info("{}; accepted, credit {:.4g}", work, verdict.credit());
  } else if (verdict.state() == v1::Verdict::REJECTED) {
    ++shared.rejected;
    shared.troubles.remember(fmt::format("a result of {} was rejected: {}",
                                         task->report().device().model(), verdict.reason()));
    spdlog::warn("{}; rejected: {}", work, verdict.reason());
  } else {
    spdlog::warn("{}; not credited: {}", work, verdict.reason());
  }
}

}  // namespace chirpgrid
