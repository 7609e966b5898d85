#include "common/durations.h"
#include "common/text.h"
#include "pages/figures.h"
#include "server/web/answers.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"

namespace chirpgrid::server::web {
namespace {

constexpr double kWorryingErrorRate = 0.02;
constexpr double kWorryingDiskShare = 0.9;

Html queue_card(const v1::SiteStatus& status) {
  Table table("Queues", {{"Project", "name"},
                         {"Progress", "share minor"},
                         {"Queued", "num"},
                         {"Leased", "num"},
                         {"Checking", "num minor"},
                         {"Done", "num"},
                         {"Parked", "num minor"}});
  for (const v1::SiteProject& project : status.projects()) {
    const v1::UnitCounts& units = project.units();
    table.add_row(
        Html("{} {}", project.name(), project.paused() ? badge("Paused", "warn") : Html()),
        progress_meter(units), grouped(units.queued()), grouped(units.leased()),
        grouped(units.checking()), grouped(units.done()), grouped(units.parked()));
  }
  return card("Queues", table.draw());
}

Html backlog_card(const v1::SiteStatus& status) {
  const uint64_t waiting = status.unchecked_results();
  Html verdict = badge("Keeping up", "good");
  if (waiting >= status.backlog_to_slow()) verdict = badge("Leasing is slowed", "warn");
  if (waiting >= status.backlog_to_stop()) verdict = badge("Leasing is stopped", "bad");
  const Html oldest = waiting > 0 ? as_text(duration_text(status.oldest_unchecked_s())) : Html();
  return card("Checking backlog",
              meter({{1.0 * waiting / status.backlog_to_stop(),
                      waiting < status.backlog_to_slow() ? "full" : "bad"}}) +
                  fact_list({{"Unchecked results", as_text(grouped(waiting))},
                             {"Longest wait", oldest},
                             {"Leasing slows at", as_text(grouped(status.backlog_to_slow()))},
                             {"Second runs wanted", as_text(grouped(status.open_replicas()))}}),
              verdict);
}

Html disk_card(const v1::SiteStatus& status) {
  const double used =
      1 - 1.0 * status.disk_free_bytes() / std::max<uint64_t>(status.disk_bytes(), 1);
  const bool is_fine = used < kWorryingDiskShare;
  return card("Disk",
              meter({{used, is_fine ? "full" : "bad"}}) +
                  fact_list({{"Free", as_text(bytes_text(status.disk_free_bytes()))},
                             {"Size", as_text(bytes_text(status.disk_bytes()))},
                             {"Database", as_text(bytes_text(status.database_bytes()))}}),
              badge(percent_text(used) + " used", is_fine ? "good" : "bad"));
}

Html error_card(const v1::SiteStatus& status) {
  constexpr std::string_view kTitle = "Errors by device and driver";
  if (status.device_errors().empty()) {
    return card(kTitle, empty_state("No results yet",
                                    Html("Each model and driver gets a row with its first.")));
  }
  Table table(std::string(kTitle), {{"Model", "name"},
                                    {"Driver", "name"},
                                    {"Accepted", "num minor"},
                                    {"Rejected", "num minor"},
                                    {"Failed", "num minor"},
                                    {"Withdrawn", "num minor"},
                                    {"Error rate", "num"}});
  for (const v1::DeviceErrors& errors : status.device_errors()) {
    table.add_row(errors.model().empty() ? Html("<i>Unlisted hosts</i>") : as_text(errors.model()),
                  as_text(errors.driver()), grouped(errors.accepted()), grouped(errors.rejected()),
                  grouped(errors.failed()), grouped(errors.withdrawn()),
                  badge(percent_text(errors.error_rate()),
                        errors.error_rate() < kWorryingErrorRate ? "good" : "bad"));
  }
  return card(kTitle,
              table.draw() + note("Over the latest 20,000 leases. Errors are results that were "
                                  "rejected, and searches that crashed or hung on the device."));
}

}  // namespace

Html status_page(const Visit& visit) {
  const v1::SiteStatus status = answer_status(visit);
  const Html lead("Serving for {}. The same figures are at {}.",
                  duration_text((visit.now - visit.site.started_at).count()),
                  link_to("/metrics", "/metrics"));
  return whole_page("Status", "/status",
                    page_heading("", "Status", lead) + queue_card(status) +
                        side_by_side(backlog_card(status), disk_card(status)) + error_card(status));
}

}  // namespace chirpgrid::server::web
