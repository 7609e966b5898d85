#include "pages/signal_cards.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"
#include "server/web/signal_answers.h"

namespace chirpgrid::server::web {
namespace {

Html finder_card(const v1::SignalReport& report, Time now) {
  Html finders;
  for (const v1::SignalReport::Finder& finder : report.finders()) {
    const Html when = time_ago(finder.reported_unix_s(), now);
    finders +=
        finder.user_id() == 0
            ? Html("<li><i>An unlisted volunteer</i><small>{}</small></li>", when)
            : Html("<li>{}<small>{}{}</small></li>",
                   profile_link("user", finder.user_id(), finder.name()),
                   finder.model().empty() ? Html() : Html("{} · ", as_text(finder.model())), when);
  }
  return card("Found by", Html(R"(<ul class="finders">{}</ul>)", finders));
}

}  // namespace

Html signal_page(const Visit& visit) {
  const v1::SignalReport report = answer_signal(visit);
  const v1::SiteSignal& signal = report.signal();
  const v1::SignalPlots plots = plots_or_excuse(visit, visible_signal(visit).row);
  const std::string title = signal_title(signal);
  const Html waterfall = waterfall_card(signal, plots, site_links());
  const Html beside(R"(<div class="stack">{}{}</div>)", signal_facts(signal, site_links()),
                    finder_card(report, visit.now));
  const Html content = page_heading(fmt::format("Signal {}", signal.id()), title, Html()) +
                       signal_tiles(signal) + side_by_side(waterfall, beside, "uneven") +
                       curve_cards(plots);
  return whole_page(title, "/signals", content);
}

}  // namespace chirpgrid::server::web
