#include "client/daemon/transfers.h"

#include <spdlog/spdlog.h>

#include <stdexcept>

#include "client/daemon/rules.h"
#include "common/durations.h"
#include "workunits/analysis.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/intake/recording_splitter.h"
#include "workunits/unit_limits.h"

namespace chirpgrid {
namespace {

constexpr double kKeptShareOfDisk = 0.25;
constexpr std::chrono::hours kLongestKept{2};
constexpr double kDownloadFading = 0.99;  // With each unit.

}  // namespace

bool Downloader::download_next(const std::stop_token& stop) {
  const std::optional<v1::Lease> lease = shared_.queue.next_download();
  if (!lease) return false;
  fetched_bytes_ *= kDownloadFading;
  sample_bytes_ =
      kDownloadFading * sample_bytes_ + static_cast<double>(lease->samples_size_bytes());
  try {
    shared_.samples.write(lease->id(), obtain(*lease, stop));
    shared_.fetched_share = fetched_bytes_ / std::max(sample_bytes_, 1.0);
    shared_.queue.downloaded(lease->id());
  } catch (const ServerError& error) {
    if (error.kind() != ServerError::Kind::kBadRequest) throw;
    shared_.queue.give_up(lease->id(), v1::ReturnedLease::UNIT_ERROR, error.what());
  }
  return true;
}

std::string Downloader::obtain(const v1::Lease& lease, const std::stop_token& stop) {
  if (auto same = shared_.samples.read_kept(lease.samples_sha256())) return *std::move(same);
  if (auto remade = remake(lease)) {
    if (auto samples = complete(*std::move(remade), lease, stop)) return *std::move(samples);
  }
  if (auto mirrored = from_mirror(lease, stop)) return *std::move(mirrored);
  std::string packed = from_server(lease, {}, stop);
  if (are_samples_of(lease, packed)) return packed;
  shared_.queue.download_was_bad(lease.id());
  throw std::runtime_error("a unit's samples arrived damaged");
}

std::optional<RemadeSamples> Downloader::remake(const v1::Lease& lease) {
  if (lease.recipe().empty()) return std::nullopt;
  try {
    const Analysis& analysis = analysis_of(lease.unit());
    std::unique_ptr<SampleRemaker>& remaker = remakers_[&analysis];
    if (!remaker && analysis.splitter() != nullptr) remaker = analysis.splitter()->make_remaker();
    if (!remaker) return std::nullopt;
    return remaker->remake(lease.unit(), lease.recipe(),
                           {{lease.sources_sha256().begin(), lease.sources_sha256().end()},
                            std::bind_front(&SampleFolder::read_kept, &shared_.samples)});
  } catch (const InputError& error) {
    spdlog::info("unit {} is fetched whole: {}", lease.unit().name(), error.what());
    return std::nullopt;
  }
}

std::optional<std::string> Downloader::complete(RemadeSamples remade, const v1::Lease& lease,
                                                const std::stop_token& stop) {
  size_t missing_bytes = 0;
  for (const RemadeSamples::Range& range : remade.missing) missing_bytes += range.size_bytes;
  // Mirrors serve only whole files, and spare the server.
  const size_t most_bytes = remade.data.size() / (lease.samples_urls().empty() ? 1 : 2);
  if (missing_bytes >= most_bytes || std::ssize(remade.missing) > kMaxSampleRanges)
    return std::nullopt;
  if (missing_bytes > 0) {
    std::string parts = unpack_samples(from_server(lease, remade.missing, stop), missing_bytes);
    parts.resize(missing_bytes);  // If that changes it, the hash will tell.
    for (size_t used = 0; const RemadeSamples::Range& range : remade.missing) {
      remade.data.replace(range.first_byte, range.size_bytes, parts, used, range.size_bytes);
      used += range.size_bytes;
    }
  }
  if (are_samples_of(lease, remade.data)) return std::move(remade.data);
  spdlog::info("unit {} is fetched whole: its samples came out differently here",
               lease.unit().name());
  return std::nullopt;
}

std::optional<std::string> Downloader::from_mirror(const v1::Lease& lease,
                                                   const std::stop_token& stop) {
  if (mirrors_ == nullptr || lease.samples_urls().empty()) return std::nullopt;
  const FetchBudget budget{.traffic = shared_.traffic.today(instant_now()),
                           .server_is_local = shared_.surroundings.server->is_local()};
  if (!may_use_mirrors(shared_.preferences.get(), budget)) return std::nullopt;
  Mirrors::Download download = mirrors_->fetch(lease, instant_now(), stop);
  shared_.traffic.add(download.traffic_bytes, download.local_bytes, instant_now(),
                      shared_.surroundings.date());
  fetched_bytes_ += static_cast<double>(download.traffic_bytes);
  return std::move(download.samples);
}

// With no ranges, it asks for all.
std::string Downloader::from_server(const v1::Lease& lease,
                                    std::span<const RemadeSamples::Range> ranges,
                                    const std::stop_token& stop) {
  v1::GetSamplesRequest request;
  request.set_lease_id(lease.id());
  request.set_sha256(lease.samples_sha256());
  request.set_takes_packed(true);
  for (const RemadeSamples::Range& range : ranges) {
    v1::GetSamplesRequest::Range& asked = *request.add_ranges();
    asked.set_first_byte(range.first_byte);
    asked.set_size_bytes(range.size_bytes);
  }
  auto response = metered_call(
      shared_, {shared_.store.identity().host_token(), stop, lease.samples_size_bytes()}, request);
  fetched_bytes_ += static_cast<double>(response.data().size());
  return std::move(*response.mutable_data());
}

void trim_kept_samples(SharedState& shared) {
  const double most_bytes = kKeptShareOfDisk * shared.preferences.get().max_disk_mb * 1e6;
  shared.samples.trim_kept(static_cast<uint64_t>(std::min(most_bytes, 1e18)),
                           instant_now() - kLongestKept);
}

bool upload_result(SharedState& shared, const std::stop_token& stop) {
  auto task = shared.queue.oldest(v1::Task::NEEDS_REPORT);
  if (!task) return false;
  task->mutable_report()->set_receipt(task->lease().receipt());
  // The server may lease a unit that needs them as soon as it has the report.
  if (task->lease().keep_samples()) {
    shared.samples.keep(task->lease(), instant_now());
    trim_kept_samples(shared);
  }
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
