#include "client/service/metrics.h"

#include <microhttpd.h>
#include <prometheus/text_serializer.h>
#include <spdlog/spdlog.h>

#include <stdexcept>

#include "common/net/listening_socket.h"
#include "common/net/metric_list.h"

namespace chirpgrid {
namespace {

void add_device_metrics(MetricList& metrics, const v1::DeviceStatus& device) {
  const MetricList::Labels labels{{"uuid", device.uuid()},
                                  {"name", device.name()},
                                  {"vendor", device.vendor()},
                                  {"back_end", device.back_end()},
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

std::string metrics_page(const v1::ClientStatus& status) {
  MetricList metrics("chirpgrid_client_");
  metrics.add("paused", "1 while the daemon is paused.", status.state() == "paused" ? 1 : 0);
  metrics.add("waits", "Troubles and limits that hold it up.", status.waits_size());
  metrics.add("account_credit", "The account's credit.", status.credit());
  metrics.add("host_credit", "This host's credit.", status.host_credit());
  metrics.add("queued_units", "Units held and not yet searched.", status.queued_units());
  metrics.add("unsent_results", "Results that the server has yet to get.", status.unsent_results());
  metrics.add("accepted_results_total", "Results credited.", status.accepted_results());
  metrics.add("rejected_results_total", "Results shown to be wrong.", status.rejected_results());
  metrics.add("disk_bytes", "Taken by the queue.", status.disk_bytes());
  metrics.add("traffic_today_bytes", "Towards the daily limit.", status.traffic_today_bytes());
  for (const v1::DeviceStatus& device : status.devices()) add_device_metrics(metrics, device);
  return prometheus::TextSerializer().Serialize(metrics.families());
}

MHD_Result answer_scrape(void* status, MHD_Connection* connection, const char* path,
                         const char* /*method*/, const char* /*version*/, const char* /*body*/,
                         size_t* /*body_size*/, void** /*state*/) {
  const bool found = std::string_view(path) == "/metrics";
  std::string page =
      found ? metrics_page((*static_cast<std::function<v1::ClientStatus()>*>(status))())
            : "There is only /metrics.\n";
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_buffer(page.size(), page.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  MHD_add_response_header(response.get(), "Content-Type",
                          "text/plain; version=0.0.4; charset=utf-8");
  return MHD_queue_response(connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response.get());
}

}  // namespace

MetricsServer::MetricsServer(const std::string& address, std::function<v1::ClientStatus()> status)
    : status_(std::move(status)), http_(nullptr, MHD_stop_daemon) {
  constexpr unsigned kMaxConnections = 64;
  constexpr unsigned kIdleTimeoutS = 10;
  const size_t port_alone = address.starts_with(':') ? 1 : 0;
  const bool has_host = address.find(':', port_alone) != std::string::npos;
  ListeningSockets listening =
      listen_on(has_host ? address : "127.0.0.1:" + address.substr(port_alone));
  http_.reset(MHD_start_daemon(
      MHD_USE_AUTO_INTERNAL_THREAD, 0, nullptr, nullptr, answer_scrape, &status_,
      MHD_OPTION_LISTEN_SOCKET, listening.sockets.front().release(), MHD_OPTION_CONNECTION_LIMIT,
      kMaxConnections, MHD_OPTION_CONNECTION_TIMEOUT, kIdleTimeoutS, MHD_OPTION_END));
  if (!http_) throw std::runtime_error("cannot start the server for metrics on " + address);
  spdlog::info("metrics are at http://{}:{}/metrics", listening.host, listening.port);
}

}  // namespace chirpgrid
