#include "client/service/metrics.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <spdlog/spdlog.h>

#include <stdexcept>
#include <vector>

#include "common/metric_list.h"

namespace chirpgrid {
namespace {

void add_device_metrics(MetricList& metrics, const v1::DeviceStatus& device) {
  const MetricList::Labels labels{{"uuid", device.uuid()},
                                  {"name", device.name()},
                                  {"worker", std::to_string(device.worker())}};
  const auto add = [&](const char* name, const char* help, double value) {
    metrics.add(std::string("device_") + name, help, value, labels);
  };
  add("working", "1 while it searches.", device.state() == "working" ? 1 : 0);
  add("benched", "1 while it is benched.", device.state() == "benched" ? 1 : 0);
  add("progress_ratio", "Of its current unit.", device.progress());
  add("units_total", "Units searched.", device.units_done());
  add("failures_total", "Hangs, crashes and wrong values.", device.failures());
  if (device.has_temperature_c()) add("temperature_celsius", "The card's.", device.temperature_c());
  if (device.has_power_w()) add("power_watts", "The card's.", device.power_w());
}

class StatusMetrics : public prometheus::Collectable {
 public:
  explicit StatusMetrics(std::function<v1::ClientStatus()> status) : status_(std::move(status)) {}

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    const v1::ClientStatus status = status_();
    MetricList metrics("chirpgrid_client_");
    metrics.add("paused", "1 while the daemon is paused.", status.state() == "paused" ? 1 : 0);
    metrics.add("waits", "Troubles and limits that hold it up.", status.waits_size());
    metrics.add("account_credit", "The account's credit.", status.credit());
    metrics.add("host_credit", "This host's credit.", status.host_credit());
    metrics.add("queued_units", "Units held and not yet searched.", status.queued_units());
    metrics.add("unsent_results", "Results that the server has yet to get.",
                status.unsent_results());
    metrics.add("accepted_results_total", "Results credited.", status.accepted_results());
    metrics.add("rejected_results_total", "Results shown to be wrong.", status.rejected_results());
    metrics.add("disk_bytes", "Taken by the queue.", status.disk_bytes());
    metrics.add("traffic_today_bytes", "Towards the daily limit.", status.traffic_today_bytes());
    for (const v1::DeviceStatus& device : status.devices()) add_device_metrics(metrics, device);
    return metrics.families();
  }

 private:
  std::function<v1::ClientStatus()> status_;
};

}  // namespace

MetricsServer::MetricsServer(const std::string& address, std::function<v1::ClientStatus()> status)
    : metrics_(std::make_shared<StatusMetrics>(std::move(status))) {
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address, 1);
  } catch (const std::exception&) {
    throw std::runtime_error("cannot serve metrics on " + address +
                             ": it is in use, or is not a HOST:PORT of this machine");
  }
  exposer_->RegisterCollectable(metrics_);
  spdlog::info("metrics are at http://{}:{}/metrics", address.substr(0, address.rfind(':')),
               exposer_->GetListeningPorts().front());
}

MetricsServer::~MetricsServer() = default;

}  // namespace chirpgrid
