#include <fmt/core.h>
#include <prometheus/text_serializer.h>

#include "common/net/metric_list.h"
#include "server/web/answers.h"

namespace chirpgrid::server::web {
namespace {

void add_project_metrics(MetricList& metrics, const v1::SiteProject& project) {
  const MetricList::Labels labels{{"project", project.name()}};
  const auto add_units = [&](const char* state, double units) {
    metrics.add("units", "Units in each state.", units,
                {{"project", project.name()}, {"state", state}});
  };
  add_units("queued", project.units().queued());
  add_units("leased", project.units().leased());
  add_units("checking", project.units().checking());
  add_units("done", project.units().done());
  add_units("parked", project.units().parked());
  metrics.add("credit", "Credit granted, less reversals.", project.credit(), labels);
  metrics.add("project_paused", "1 while it is paused.", project.paused() ? 1 : 0, labels);
}

void add_error_metrics(MetricList& metrics, const v1::DeviceErrors& errors) {
  const auto add = [&](const char* outcome, double leases) {
    metrics.add("recent_leases", "How the latest 20,000 leases ended.", leases,
                {{"model", errors.model()}, {"driver", errors.driver()}, {"outcome", outcome}});
  };
  add("accepted", errors.accepted());
  add("rejected", errors.rejected());
  add("withdrawn", errors.withdrawn());
  add("failed", errors.failed());
}

void add_fleet_metrics(MetricList& metrics, const v1::Overview& overview) {
  metrics.add("volunteers", "Accounts that have credit.", overview.volunteers());
  std::map<std::string, double> devices{{"cpu", 0}, {"cuda", 0}, {"opencl", 0}};
  for (const v1::ActiveDevices& group : overview.active_kinds()) {
    devices[group.kind()] = group.devices();
  }
  for (const auto& [kind, count] : devices) {
    metrics.add("active_devices", "Seen in the last hour.", count, {{"kind", kind}});
  }
}

}  // namespace

std::string metrics_text(const Visit& visit) {
  const v1::SiteStatus status = answer_status(visit);
  MetricList metrics("chirpgrid_server_");
  metrics.add("build_info", "Always 1.", 1, {{"version", status.server_version()}});
  metrics.add("start_time_seconds", "Since the Unix epoch.", status.started_unix_s());
  for (const v1::SiteProject& project : status.projects()) add_project_metrics(metrics, project);
  metrics.add("unchecked_results", "The checking backlog.", status.unchecked_results());
  metrics.add("oldest_unchecked_seconds", "How long the oldest has waited.",
              status.oldest_unchecked_s());
  metrics.add("open_replicas", "Second runs that wait for a device.", status.open_replicas());
  for (const v1::DeviceErrors& errors : status.device_errors()) add_error_metrics(metrics, errors);
  add_fleet_metrics(metrics, answer_overview(visit));
  metrics.add("disk_size_bytes", "Of the data folder's file system.", status.disk_bytes());
  metrics.add("disk_free_bytes", "Of the data folder's file system.", status.disk_free_bytes());
  metrics.add("database_bytes", "With its log.", status.database_bytes());
  for (const size_t digit : {2, 4, 5}) {
    metrics.add("http_responses_total", "The site's responses. A 304 counts as 2xx.",
                visit.site.responses_sent.at(digit), {{"code", fmt::format("{}xx", digit)}});
  }
  return prometheus::TextSerializer().Serialize(metrics.families());
}

}  // namespace chirpgrid::server::web
