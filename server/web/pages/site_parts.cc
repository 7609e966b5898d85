#include "server/web/pages/site_parts.h"

#include <algorithm>

#include "common/durations.h"
#include "common/utc.h"
#include "pages/charts.h"

namespace chirpgrid::server::web {
namespace {

constexpr double kSecondsInDay = 86'400;

Axis history_axis(const v1::GetHistoryResponse& history) {
  const bool is_daily = history.step_s() >= kSecondsInDay;
  const int steps_per_tick = std::max(history.points_size() / 4, 1);
  Axis axis;
  axis.from = history.points(0).start_unix_s();
  axis.to = axis.from + history.points_size() * history.step_s();
  for (int i = history.points_size() - 1; i >= 0; i -= steps_per_tick) {
    const double start = history.points(i).start_unix_s();
    axis.ticks.push_back(
        {start + history.step_s() / 2, utc_text(start, is_daily ? "%-d %b" : "%a %H:%M")});
  }
  return axis;
}

class SiteLinks final : public Links {
 public:
  std::string signal(uint64_t id) const override { return fmt::format("/signals/{}", id); }
  std::string signal_json(uint64_t id) const override { return "/api/v1" + signal(id); }
  std::string signal_waterfall(uint64_t id) const override {
    return signal_json(id) + "/waterfall.png";
  }
  std::string recording(uint64_t id) const override { return fmt::format("/recordings/{}", id); }
  std::string recording_json(uint64_t id) const override { return "/api/v1" + recording(id); }
  std::string recording_waterfall(uint64_t id, int panel, bool narrow) const override {
    return fmt::format("{}/waterfall.png?panel={}&narrow={}", recording_json(id), panel, narrow);
  }
  std::string event(uint64_t id) const override { return fmt::format("/events/{}", id); }
  std::string event_json(uint64_t id) const override { return "/api/v1" + event(id); }
  std::string event_waterfall(uint64_t id, int panel) const override {
    return fmt::format("{}/waterfall.png?panel={}", event_json(id), panel);
  }
  std::string signals_of(uint64_t recording_id) const override {
    return fmt::format("/signals?recording_id={}", recording_id);
  }
  std::string cadence(const std::string& name) const override {
    return url_with("/events", {{"cadence", name}});
  }
  std::string project(const std::string& name) const override {
    return url_with("/signals", {{"project", name}});
  }
};

}  // namespace

const Links& site_links() {
  static const SiteLinks kLinks;
  return kLinks;
}

Html operator_note(store::Audience audience) {
  if (audience != store::Audience::kOperator) return {};
  return note("You came by the operator's link, so this includes the private projects.");
}

Html profile_link(std::string_view kind, uint64_t id, std::string_view text) {
  return id == 0 ? as_text(text) : link_to(fmt::format("/{}s/{}", kind, id), text);
}

Html time_ago(double unix_s, Time now) {
  const double age_s = now.time_since_epoch().count() - unix_s;
  return Html(R"(<time datetime="{0}" title="{0}">{1}</time>)", utc_text(unix_s),
              age_s < 100 ? "just now" : duration_text(age_s) + " ago");
}

Html rank_mark(uint32_t rank) {
  if (rank > 3) return as_text(grouped(rank));
  return Html(R"(<span class="place-{0}">{0}</span>)", rank);
}

Html kind_badge(std::string_view device_kind) {
  if (device_kind == "cuda") return badge("CUDA", "good");
  if (device_kind == "opencl") return badge("OpenCL", "good");
  return badge(device_kind == "cpu" ? "CPU" : "Other");
}

Html meter(const std::vector<MeterPart>& parts) {
  Html bars;
  double left = 0;
  for (const MeterPart& part : parts) {
    if (!(part.share > 0)) continue;
    const double width = 100 * std::min(part.share, 1.0);
    bars += Html(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" height="100%"/>)", part.style,
                 left, width);
    left += width;
  }
  return Html(R"(<svg class="meter" aria-hidden="true">{}</svg>)", bars);
}

Html progress_meter(const v1::UnitCounts& units) {
  const auto total = static_cast<double>(std::max<uint64_t>(units.total(), 1));
  return meter({{units.done() / total, "full"},
                {(units.leased() + units.checking()) / total, "under-way"},
                {units.parked() / total, "bad"}});
}

std::string parameter_or_empty(const Parameters& parameters, std::string_view name) {
  const auto found = parameters.find(std::string(name));
  return found == parameters.end() ? "" : found->second;
}

Html select_field(std::string_view label, std::string_view name, const Choices& choices,
                  const Parameters& chosen) {
  Html options;
  for (const auto& [value, text] : choices) {
    options += Html(R"(<option value="{}"{}>{}</option>)", value,
                    value == parameter_or_empty(chosen, name) ? " selected" : "", text);
  }
  return Html(R"(<label>{}<select name="{}">{}</select></label>)", label, name, options);
}

Html input_field(std::string_view label, std::string_view name, std::string_view placeholder,
                 const Parameters& chosen) {
  return Html(R"(<label>{}<input name="{}" value="{}" placeholder="{}" maxlength="64"></label>)",
              label, name, parameter_or_empty(chosen, name), placeholder);
}

Html pager(const Request& request, int64_t offset, int64_t page_rows, int64_t total) {
  if (offset == 0 && total <= page_rows) return {};
  const auto step = [&](std::string_view relation, std::string_view label, int64_t to) {
    const Parameters changes{{"offset", to > 0 ? std::to_string(to) : ""}, {"around_id", ""}};
    return Html(R"(<a class="button quiet" rel="{}" href="{}">{}</a>)", relation,
                url_with(request.path, request.parameters, changes), label);
  };
  const int64_t end = std::min(offset + page_rows, total);
  return Html(R"(<nav class="pager" aria-label="Pages"><span>{} to {} of {}</span>{}{}</nav>)",
              grouped(offset + 1), grouped(end), grouped(total),
              offset > 0 ? step("prev", "Previous", offset - page_rows) : Html(),
              end < total ? step("next", "Next", end) : Html());
}

Html history_chart(const v1::GetHistoryResponse& history, Plotted plotted) {
  const auto value_of = [&](const v1::GetHistoryResponse::Point& point) {
    return plotted == Plotted::kUnits ? static_cast<double>(point.units()) : point.credit();
  };
  double most = 0;
  for (const auto& point : history.points()) most = std::max(most, value_of(point));
  const bool is_daily = history.step_s() >= kSecondsInDay;
  const std::string span = count_text(history.points_size(), is_daily ? "day" : "hour");
  if (most <= 0) {
    return empty_state("Nothing in the last " + span,
                       Html("The chart fills as results pass their checks."));
  }
  const std::string title = fmt::format("{} {}", plotted == Plotted::kUnits ? "Units" : "Credit",
                                        is_daily ? "a day" : "an hour");
  if (plotted == Plotted::kUnits) most = std::max(most, 4.0);  // No ticks at parts of a unit.
  Chart chart(history_axis(history), axis_from_zero(most, title));
  for (const auto& point : history.points()) {
    const double start = point.start_unix_s();
    chart.add_bar(
        start, start + history.step_s(), value_of(point),
        fmt::format("{}: {}, {} credit", utc_text(start, is_daily ? "%-d %b" : "%-d %b %H:%M"),
                    count_text(point.units(), "unit"), amount_text(point.credit())));
  }
  return chart.draw(fmt::format("{} over the last {}", title, span), "history");
}

}  // namespace chirpgrid::server::web
