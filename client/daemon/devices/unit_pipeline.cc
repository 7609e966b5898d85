#include "client/daemon/devices/unit_pipeline.h"

#include <spdlog/spdlog.h>

#include <random>

#include "common/text.h"
#include "common/version.h"

namespace chirpgrid {

v1::Device describe_to_server(const Device& device) {
  v1::Device described;
  described.set_uuid(device.id);
  described.set_kind(device.uses_opencl() ? v1::Device::OPENCL
                     : device.is_gpu()    ? v1::Device::CUDA
                                          : v1::Device::CPU);
  described.set_vendor(printable(device.vendor));
  described.set_model(printable(device.name));
  described.set_driver(printable(device.driver));
  described.set_memory_bytes(device.memory_bytes);
  return described;
}

void UnitPipeline::look_ahead() {
  if (next_.valid() || shared_.mode == Mode::kFinishing) return;
  if (auto claimed = shared_.queue.claim(device_, WorkQueue::Need::kNext)) {
    next_ = std::async(std::launch::async, &UnitPipeline::prepare, this, *std::move(claimed));
  }
}

std::unique_ptr<ReadyUnit> UnitPipeline::take() {
  const bool finishing = shared_.mode == Mode::kFinishing;
  if (finishing) drop_next();
  if (next_.valid()) {
    auto ready = next_.get();
    if (ready && shared_.queue.start(ready->claim)) return ready;
  }
  const auto need = finishing ? WorkQueue::Need::kUnfinished : WorkQueue::Need::kNow;
  while (auto claimed = shared_.queue.claim(device_, need)) {
    if (auto ready = prepare(*std::move(claimed))) return ready;
  }
  return nullptr;
}

void UnitPipeline::drop_next() {
  if (!next_.valid()) return;
  if (const auto ready = next_.get()) shared_.queue.release(ready->claim);
}

std::unique_ptr<ReadyUnit> UnitPipeline::prepare(ClaimedTask claimed) {
  const v1::Lease& lease = claimed.task.lease();
  std::optional<std::string> samples = shared_.samples.read(lease);
  if (!samples) {
    spdlog::warn("unit {}: its samples on disk are missing or damaged, and will be fetched again",
                 lease.unit().name());
    shared_.queue.samples_lost(claimed.claim);
    return nullptr;
  }
  try {
    v1::Unit unit = lease.unit();
    unit.clear_imported_header();
    unit.mutable_samples()->set_data(*std::move(samples));
    return std::make_unique<ReadyUnit>(ReadyUnit{claimed.claim,
                                                 std::move(*claimed.task.mutable_progress()),
                                                 load_for_analysis(std::move(unit))});
  } catch (const std::exception& error) {
    shared_.queue.give_up(lease.id(), v1::ReturnedLease::UNIT_ERROR, error.what());
    return nullptr;
  }
}

void UnitPipeline::begin_audit(std::unique_ptr<ReadyUnit> searched, std::string result) {
  audit_ = std::async(std::launch::async,
                      [this, searched = std::move(searched), result = std::move(result)]() mutable {
                        const auto freed_on_return = std::move(searched);
                        audit(*freed_on_return, result);
                      });
}

bool UnitPipeline::collect_audit(bool wait) {
  if (!audit_.valid()) return false;
  if (!wait && audit_.wait_for(Duration::zero()) != std::future_status::ready) return false;
  audit_.get();
  return true;
}

void UnitPipeline::audit(const ReadyUnit& searched, const std::string& result) {
  const LoadedUnit& unit = *searched.unit;
  if (const auto fault =
          unit.audit(result, std::random_device()(), searched.progress.compute_s())) {
    const std::string reason = "its result failed our own audit: " + *fault;
    shared_.queue.save_progress(searched.claim, {});  // The checkpoint may be as wrong.
    shared_.queue.device_failed(searched.claim, reason);
    throw FailedAudit(reason);
  }
  v1::ReportRequest report;
  report.set_lease_id(searched.claim.lease_id);
  report.set_result(result);
  *report.mutable_device() = describe_to_server(device_);
  report.set_client_version(version());
  report.set_compute_s(searched.progress.compute_s());
  report.set_energy_joules(searched.progress.energy_joules());
  shared_.queue.searched(searched.claim, std::move(report), unit.summarize(result).detections);
}

}  // namespace chirpgrid
