#include <algorithm>

#include "pages/drift_chart.h"
#include "pages/signal_text.h"
#include "server/store/site/site_projects.h"
#include "server/store/work/projects.h"
#include "server/web/messages.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"
#include "server/web/signal_answers.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/labels.h"
#include "workunits/signals/signal.h"

namespace chirpgrid::server::web {
namespace {

constexpr uint32_t kSignalPageRows = 50;
constexpr uint32_t kSignalsPlotted = 500;

struct ProjectNames {
  Choices open{{"", "All projects"}};
  std::vector<std::string> closed;
};

ProjectNames project_names(const Visit& visit) {
  const std::vector<ProjectId> open = store::visible_projects(visit.db, visit.audience);
  ProjectNames names;
  for (const Project& project : store::all_projects(visit.db)) {
    if (std::ranges::count(open, project.id) > 0) {
      names.open.emplace_back(project.name, project.name);
    } else {
      names.closed.push_back(project.name);
    }
  }
  return names;
}

Html signal_form(const Parameters& chosen, const Choices& projects) {
  Choices types{{"", "All types"}};
  for (const v1::Detection::Type type : detection_types())
    types.emplace_back(detection_type_name(type), detection_type_name(type));
  Choices labels{{"", "Any or none"}};
  for (const Label label : kLabels) labels.emplace_back(label_name(label), label_name(label));
  Html fields =
      select_field("Project", "project", projects, chosen) +
      select_field("Type", "type", types, chosen) +
      select_field("Interference", "unflagged", {{"", "Show"}, {"true", "Hide"}}, chosen) +
      select_field("Label", "label", labels, chosen) +
      input_field("Least power", "min_power", "any", chosen) +
      input_field("Frequency from (Hz)", "min_frequency_hz", "such as 1420e6", chosen) +
      input_field("Frequency to (Hz)", "max_frequency_hz", "any", chosen) +
      input_field("Drift from (Hz/s)", "min_drift_hz_per_s", "any", chosen) +
      input_field("Drift to (Hz/s)", "max_drift_hz_per_s", "any", chosen);
  for (const std::string_view kept : {"sort", "ascending", "recording_id"}) {
    fields += Html(R"(<input type="hidden" name="{}" value="{}">)", kept,
                   parameter_or_empty(chosen, kept));
  }
  return Html(R"(<form class="filters many">{}<div class="actions"><button>Filter</button>)"
              R"(<a class="button quiet" href="/signals">Reset</a></div></form>)",
              fields);
}

Html signal_plot(const v1::SignalList& list) {
  const std::string shown = list.signals_size() == kSignalsPlotted
                                ? fmt::format("The {} strongest", kSignalsPlotted)
                                : count_text(list.signals_size(), "signal");
  return drift_chart(list, shown, site_links());
}

std::vector<Table::Column> signal_columns(const Request& request, const v1::SignalFilter& filter) {
  const std::string current =
      filter.sort() == 0 ? "power" : parameter_or_empty(request.parameters, "sort");
  const auto sortable = [&](std::string heading, std::string style, const std::string& key) {
    const bool ascending = key == current ? !filter.ascending() : key != "power";
    const Parameters changes{{"sort", key}, {"ascending", ascending ? "true" : ""}, {"offset", ""}};
    const std::string_view sorted = filter.ascending() ? "ascending" : "descending";
    return Table::Column{std::move(heading), std::move(style),
                         url_with(request.path, request.parameters, changes) + "#list",
                         key == current ? sorted : ""};
  };
  return {sortable("Frequency (Hz)", "", "frequency"),
          sortable("Drift (Hz/s)", "num", "drift"),
          sortable("Power", "num", "power"),
          sortable("Time (s)", "num minor", "time"),
          sortable("Noise chance", "num minor", "chance"),
          {"Type", "minor"},
          {"From", "name minor"}};
}

Html label_and_note(const v1::SiteSignal& signal) {
  if (!signal.has_label()) return {};
  return Html(R"(<small class="verdict">{} {}</small>)", label_badge(signal),
              as_text(signal.note()));
}

Html signal_table(const Request& request, const v1::SignalFilter& filter,
                  const v1::SignalList& list) {
  Table table("Signals", signal_columns(request, filter));
  for (const v1::SiteSignal& signal : list.signals()) {
    table.add_row(
        link_to(fmt::format("/signals/{}", signal.id()), signal_frequency_text(signal)) +
            Html(R"(<small class="narrow">{} {}</small>)", signal.type(), flag_badges(signal)) +
            label_and_note(signal),
        signed_text(signal.drift_hz_per_s(), 3), amount_text(signal.power()),
        grouped(signal.time_s(), 1), chance_text(signal.noise_chance()),
        Html(R"(<span class="key {0}">{0}</span> {1})", signal.type(), flag_badges(signal)),
        signal.recording_id() == 0 ? as_text(signal.unit()) : recording_link(signal, site_links()));
  }
  const Html cut = list.total_rows() == kMaxSignalsCounted
                       ? note("The list stops at 10,000. A filter reaches the rest.")
                       : Html();
  return Html(R"(<section class="card" id="list">{}{}{}{}</section>)", table.draw(),
              pager(request, filter.offset(), filter.limit(), list.total_rows()), cut,
              note("Frequencies are as recorded, at the time given; one with a sign is an offset "
                   "from an unknown centre. Power is over the mean of the noise."));
}

Html what_is_lacking(const WorkTally& work) {
  Html lines;
  for (const std::string& caveat : caveats(work)) lines += Html("<p>{}.</p>", as_text(caveat));
  return lines.empty() ? lines : card("What this list may lack", lines);
}

Html no_signals(const Visit& visit, const v1::SignalFilter& filter, const ProjectNames& names) {
  if (names.open.size() == 1 || std::ranges::count(names.closed, filter.project()) > 0) {
    return empty_state("These signals are private",
                       Html("The operator has not published them. Credit counts all the same."));
  }
  if (!visit.request.parameters.empty()) {
    return empty_state("No signal matches", link_to("/signals", "See all signals"));
  }
  return empty_state("No signals yet", Html("They appear as results pass their checks. {}",
                                            link_to("/", "Join the search")));
}

}  // namespace

Html signals_page(const Visit& visit) {
  auto filter =
      from_parameters<v1::SignalFilter>(visit.request.parameters, UnknownParameters::kIgnore);
  if (filter.limit() == 0) filter.set_limit(kSignalPageRows);
  const auto [list, strongest] = signals_and_strongest(visit, filter, kSignalsPlotted);
  const ProjectNames names = project_names(visit);

  Html content = page_heading("", "Signals",
                              Html("What stood out from the noise. Most are made on Earth or in "
                                   "orbit, and some by chance."));
  content += operator_note(visit.audience);
  if (!list.signals().empty() || !visit.request.parameters.empty()) {
    content += Html(R"(<section class="card">{}</section>)",
                    signal_form(visit.request.parameters, names.open));
  }
  content += what_is_lacking(work_behind(visit, filter));
  if (list.signals().empty()) {
    content += Html(R"(<section class="card">{}</section>)", no_signals(visit, filter, names));
  } else {
    content += signal_plot(strongest) + signal_table(visit.request, filter, list);
  }
  return whole_page("Signals", "/signals", content);
}

}  // namespace chirpgrid::server::web
